/* What a step shows: bad states, covers and toggles. */

/* With so many hits, a cover or a toggle leaves the loop, and its gates with it. */
enum { ENOUGH_COVER_HITS = 250, ENOUGH_TOGGLES = 32 };
enum { COMMON_EVENT = 8 }; /* in so many lanes at once, it is not worth a snapshot */

static void build_observer(Search *search) {
    const Request *request = search->request;
    Arena *arena = &search->arena;
    int toggles = (int)(search->machine.program->registers + request->toggles);
    int64_t events = request->covers + 2 * toggles;
    build_shelves(search, EVENTS, events);
    search->deferred = NEW(arena, Deferred, events);
    search->open_covers = NEW(arena, int, request->covers);
    search->open_toggles = NEW(arena, int, toggles);
    for (int at = 0; at < request->covers; at++)
        search->open_covers[search->open_cover_count++] = at;
    for (int at = 0; at < toggles; at++) search->open_toggles[search->open_toggle_count++] = at;
    search->shown = NEW(arena, Plane, request->toggles);
    search->hashes = NEW(arena, Plane, request->hashed);
    search->kept = NEW(arena, Trail, 2 * KEPT_SEQUENCES * request->bad_states + request->covers);
    search->witness_failed = NEW(arena, bool, request->covers);
}

/* Counts a cover or a toggle. Returns one of the lanes, a clean one if there is any. */
static int note_event(Search *search, uint32_t bin, Plane lanes, bool from_before) {
    search->request->hits[bin] += count_lanes(lanes);
    bool failed = !any(lanes & ~*search->failed);
    if (!failed) lanes &= ~*search->failed;
    int lane = pick_lane(search, lanes), hits = count_lanes(lanes);
    if (count_hits(&search->shelves[failed][EVENTS], bin, hits, &search->dice) &&
        hits < COMMON_EVENT) {
        if (from_before) take_snapshot(search, EVENTS, bin, lane, search->step);
        else search->deferred[search->deferred_count++] = (Deferred){bin, lane};
    }
    return lane;
}

static void watch_covers(Search *search, Plane legal) {
    int64_t roots = cover_roots(search);
    const uint32_t *literals = search->machine.program->roots + roots;
    const Plane *slots = search->machine.slots;
    int *open = search->open_covers;
    for (int at = search->open_cover_count; at--;) {
        int cover = open[at];
        Plane lanes = (slots[literals[cover] >> 1] ^ -(uint64_t)(literals[cover] & 1)) & legal;
        if (__builtin_expect(!any(lanes), 1)) continue;
        /* Other inputs in the state before it may well hit the cover next to this one. */
        int lane = note_event(search, cover, lanes, one_in(&search->dice, 2));
        Trail trail = trail_of(search, lane, search->step + 1),
              *witness = witnesses(search) + cover;
        bool failed = has_lane(search->failed, lane), *was_failed = search->witness_failed + cover;
        if (!witness->chunk || (failed == *was_failed ? trail.cycles < witness->cycles : !failed)) {
            replace_trail(&search->history, witness, trail);
            *was_failed = failed;
        }
        if (search->request->hits[cover] >= ENOUGH_COVER_HITS) {
            open[at] = open[--search->open_cover_count];
            search->machine.wanted[roots + cover] = false;
            search->roots_changed = true;
        }
    }
}

static void watch_toggles(Search *search, Plane legal) {
    Machine *machine = &search->machine;
    int registers = (int)machine->program->registers;
    for (int at = search->open_toggle_count; at--;) {
        int bit = search->open_toggles[at];
        int64_t root = bit < registers ? bit : toggle_roots(search) + bit - registers;
        Plane value = root_value(machine, root), changed;
        if (bit < registers) {
            changed = (value ^ machine->registers[bit]) & legal;
        } else {
            Plane *shown = &search->shown[bit - registers];
            changed = (value ^ *shown) & legal;
            *shown ^= changed;
            changed &= search->continuing;
        }
        if (!any(changed)) continue;
        uint32_t rises = (uint32_t)search->request->covers + 2 * bit, falls = rises + 1;
        const int64_t *hits = search->request->hits;
        if (hits[rises] < ENOUGH_TOGGLES && any(changed & value))
            note_event(search, rises, changed & value, false);
        if (hits[falls] < ENOUGH_TOGGLES && any(changed & ~value))
            note_event(search, falls, changed & ~value, false);
        if (MIN(hits[rises], hits[falls]) >= ENOUGH_TOGGLES) {
            search->open_toggles[at] = search->open_toggles[--search->open_toggle_count];
            machine->wanted[root] = bit < registers;
            search->roots_changed |= bit >= registers;
        }
    }
    search->continuing |= legal;
}

static void keep_firing(Search *search, int64_t firing, int lane) {
    Trail *kept = search->kept + KEPT_SEQUENCES * firing;
    Trail trail = trail_of(search, lane, search->step + 1);
    search->request->firings[firing]++;
    int at = KEPT_SEQUENCES - 1;
    if (kept[at].chunk && kept[at].cycles <= trail.cycles) return;
    release(&search->history, &kept[at]);
    for (; at && (!kept[at - 1].chunk || kept[at - 1].cycles > trail.cycles); at--)
        kept[at] = kept[at - 1];
    kept[at] = share(trail);
}

static void watch_bad_states(Search *search, Plane legal) {
    Plane failing = NONE;
    for (int64_t bad = 0, roots = bad_state_roots(search); bad < search->request->bad_states; bad++) {
        Plane lanes = root_value(&search->machine, roots + bad) & legal & ~search->fired[bad];
        if (!any(lanes)) continue;
        search->fired[bad] |= lanes;
        failing |= lanes;
        for (int group = 0; group < GROUPS; group++)
            for (uint64_t bits = lanes[group]; bits; bits &= bits - 1) {
                int lane = 64 * group + __builtin_ctzll(bits);
                keep_firing(search, 2 * bad + has_lane(search->failed, lane), lane);
            }
    }
    *search->failed |= failing;
}

/* The hash is linear, so that of a node's negation is its own XOR that of true. */
static void hash_nodes(Search *search, Plane legal) {
    for (int64_t node = 0, roots = hashed_roots(search); node < search->request->hashed; node++) {
        Plane hash = search->hashes[node];
        hash ^= hash << 7;
        search->hashes[node] =
            hash ^ hash >> 9 ^ (root_value(&search->machine, roots + node) & legal);
    }
}

static void finish_hashes(Search *search) {
    for (int64_t node = 0; node < search->request->hashed; node++) {
        uint64_t hash = 0;
        for (int group = 0; group < GROUPS; group++) {
            hash ^= hash << 13;
            hash ^= hash >> 7;
            hash ^= hash << 17 ^ search->hashes[node][group];
        }
        search->request->hashes[node] = hash;
    }
}
