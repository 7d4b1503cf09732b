/* Finds the lanes whose registers hold something rare, and keeps their states. */

enum { CROSS_COUNT = 16, CROSS_BITS = 17, CROSS_COST = 48, EARLY_STEPS = 16, COMMON_VALUE = 64 };
enum { SETTLED_CYCLES = 4000000 };

static void build_shelves(Search *search, int kind, int64_t bins) {
    for (int failed = 0; failed < 2; failed++)
        build_shelf(&search->shelves[failed][kind], bins, search->state_words,
                    search->machine.program->bank_count, &search->arena);
}

/* Narrow words are more often control than data, so a cross has few pieces of wide ones. */
static void choose_cross(Search *search, Cross *cross) {
    const Request *request = search->request;
    uint64_t *dice = &search->dice;
    for (int left = 7 + below(dice, 9), width = 0, wide = 0; left-- && wide < 2;) {
        uint32_t number = below(dice, request->pieces);
        if (request->whole_pieces && !one_in(dice, 16)) {
            int64_t ticket = below(dice, request->odds[request->whole_pieces - 1]);
            for (number = 0; request->odds[number] <= ticket;) number++;
        }
        Span piece = request->piece_spans[number];
        wide += number >= request->whole_pieces;
        for (int bit = 0; bit < piece.width; bit++) cross->slots[width++] = piece.start + bit;
    }
    cross->salt = random_word(dice);
}

static void build_rarity(Search *search) {
    int64_t pieces = search->request->pieces;
    build_shelves(search, VALUES, pieces << PIECE_BITS);
    build_shelves(search, CROSSES, pieces ? 1 << CROSS_BITS : 0);
    search->crosses = NEW(&search->arena, Cross, CROSS_COUNT);
    for (int at = 0; pieces && at < CROSS_COUNT; at++) choose_cross(search, &search->crosses[at]);
}

/* One of these lanes; more likely one with a short sequence. */
static int pick_lane(Search *search, Plane lanes) {
    int a = lane_from(&lanes, below(&search->dice, LANES));
    int b = lane_from(&lanes, below(&search->dice, LANES));
    return search->trails[a].cycles <= search->trails[b].cycles ? a : b;
}

/* ORs one lane of `count` planes into the bits of `words`, from bit `first` on. */
static void copy_lane(uint64_t *words, int first, const Plane *planes, int count, int lane) {
    const uint64_t *column = (const uint64_t *)planes + (lane >> 6), mask = 1ull << (lane & 63);
    for (int done = 0, some; done < count; done += some, first += some) {
        uint64_t bits = 0;
        some = MIN(count - done, 64 - (first & 63));
#pragma GCC unroll 8
        for (int at = some; at--;) bits += bits + !!(column[(done + at) * GROUPS] & mask);
        words[first >> 6] |= bits << (first & 63);
    }
}

/* The lane's state is that after `steps` of this epoch. */
static void take_snapshot(Search *search, int kind, uint32_t bin, int lane, int steps) {
    Trail trail = trail_of(search, lane, steps);
    if (trail.cycles >= search->request->longest) return;
    Shelf *shelf = &search->shelves[has_lane(search->failed, lane)][kind];
    Snapshot *snapshot = claim_slot(shelf, bin, trail.cycles, &search->dice);
    if (!snapshot) return;
    replace_trail(&search->history, &snapshot->trail, trail);
    copy_contents(&search->memories, snapshot->contents, contents_of(&search->memories, lane));
    int registers = (int)search->machine.program->registers;
    memset(snapshot->state, 0, search->state_words * sizeof *snapshot->state);
    copy_lane(snapshot->state, 0, search->machine.registers, registers, lane);
    copy_lane(snapshot->state, registers, search->carried, search->state_bits - registers, lane);
}

/* Each value of a piece is a bin. Returns the work done. */
static int look_at_piece(Search *search, int64_t number, Plane lanes, bool failed) {
    Span piece = search->request->piece_spans[number];
    Plane holding[1 << PIECE_BITS];
    holding[0] = lanes;
    for (int bit = 0; bit < piece.width; bit++) {
        Plane high = search->machine.slots[piece.start + bit];
        for (int value = 0; value < 1 << bit; value++) {
            holding[value | 1 << bit] = holding[value] & high;
            holding[value] &= ~high;
        }
    }
    for (int value = 0; value < 1 << piece.width; value++) {
        uint32_t bin = (uint32_t)number << PIECE_BITS | value, hits = count_lanes(holding[value]);
        if (count_hits(&search->shelves[failed][VALUES], bin, hits, &search->dice) &&
            hits < COMMON_VALUE)
            take_snapshot(search, VALUES, bin, pick_lane(search, holding[value]), search->step + 1);
    }
    return 2 << piece.width;
}

/* Values are hashed to bins. A hit weighs as much as the cross has had values, since among many
   values any one is seldom seen, and that alone does not make it rare. */
static int look_at_cross(Search *search, Cross *cross, Plane lanes, bool failed) {
    Plane block[64];
    for (int bit = 0; bit < 64; bit++) block[bit] = search->machine.slots[cross->slots[bit]];
    transpose(block);
    Shelf *shelf = &search->shelves[failed][CROSSES];
    uint32_t weight = 1 + cross->values[failed], bins[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        bins[lane] = (LANE_WORD(block, lane) ^ cross->salt) * GOLDEN_RATIO >> (64 - CROSS_BITS);
        __builtin_prefetch(&shelf->bins[bins[lane]]);
    }
    for (int group = 0; group < GROUPS; group++)
        for (uint64_t bits = lanes[group]; bits; bits &= bits - 1) {
            int lane = 64 * group + __builtin_ctzll(bits);
            cross->values[failed] += !shelf->bins[bins[lane]].hits;
            if (count_hits(shelf, bins[lane], weight, &search->dice))
                take_snapshot(search, CROSSES, bins[lane], lane, search->step + 1);
        }
    return CROSS_COST;
}

/* After the edge. Pieces and crosses take turns, at a cost that stays below the circuit's own. */
static void watch_state(Search *search, Plane legal) {
    while (search->deferred_count) {
        Deferred deferred = search->deferred[--search->deferred_count];
        take_snapshot(search, EVENTS, deferred.bin, deferred.lane, search->step + 1);
    }
    if (!search->request->pieces || !any(legal)) return;
    Plane clean = legal & ~*search->failed, dirty = legal & *search->failed;
    int64_t allowance = 8 + search->machine.program->gate_count / 512;
    search->credit[VALUES] += allowance;
    /* What lies just beyond a rare state is seen soon after the restart, and may not last. */
    int64_t more = (search->step < EARLY_STEPS ? 5 : 1) * allowance / 2;
    /* Once the common values are known, a quarter of the looks finds as many rare ones. */
    search->credit[CROSSES] += search->request->simulated < SETTLED_CYCLES ? more : more / 4;
    for (int kind = VALUES; kind < KINDS; kind++)
        while (search->credit[kind] > 0) {
            bool failed = !any(clean) || (any(dirty) && one_in(&search->dice, 4));
            Plane lanes = dirty;
            if (!failed) lanes = clean;
            int64_t turn = search->turn[kind]++;
            search->credit[kind] -=
                kind == VALUES
                    ? look_at_piece(search, turn % search->request->pieces, lanes, failed)
                    : look_at_cross(search, &search->crosses[turn % CROSS_COUNT], lanes, failed);
        }
}
