/* The exploring loop, and the choice of where each lane goes next. */

enum { DEEP_RUN = 2000000, STUCK_EPOCHS = 8, PATIENCE = 16, FIRST_LEGAL_STEPS = 8192 };

static int64_t square_root(int64_t number) {
    int64_t root = 0;
    while ((root + 1) * (root + 1) <= number) root++;
    return root;
}

/* Few enough lanes that the unbroken ones go far. */
static void plan_lanes(Search *search) {
    const Request *request = search->request;
    int64_t cycles = request->cycles;
    int64_t reach = MIN(request->longest, cycles < DEEP_RUN ? 12 * square_root(cycles) : cycles);
    search->lanes = search->planned_lanes = (int)MAX(1, MIN(LANES, cycles / MAX(1, reach)));
    int64_t fitting =
        search->history.most_chunks / 4 / (1 + request->longest / search->history.epoch);
    search->unbroken_lanes = (int)MAX(1, MIN(fitting, (search->lanes + 8) / 16));
    search->most_steps = FIRST_LEGAL_STEPS + PATIENCE * (cycles / search->lanes);
}

EXPORT Search *open_search(const Program *program, Request *request) {
    Arena first = {0};
    Search *search = NEW(&first, Search, 1);
    search->arena = first;
    Arena *arena = &search->arena;
    search->request = request;
    search->dice = request->seed;
    build_machine(&search->machine, program, arena);
    build_memories(&search->memories, &search->machine, request->seed, arena);
    search->past = NEW(arena, Plane, RECALLED * program->inputs);
    search->stimulus.assumes = program->roots[assume_root(search)] != 1;

    int carried = (int)(program->inputs + request->bad_states + 1);
    search->carried = NEW(arena, Plane, carried);
    search->fired = search->carried + program->inputs;
    search->failed = search->fired + request->bad_states;
    search->state_bits = (int)program->registers + carried;
    search->state_words = words_for(search->state_bits);
    search->loading = NEW(arena, Plane, BLOCK_STRIDE * search->state_words);

    Stimulus *stimulus = &search->stimulus;
    stimulus->words = request->word_spans;
    stimulus->word_count = (int)request->words;
    stimulus->port_count = (int)request->ports;
    stimulus->last = search->carried;
    build_stimulus(stimulus, request->rare, &search->dice, arena);
    build_history(&search->history, (int)program->inputs, request->longest, arena);
    build_rarity(search);
    build_observer(search);
    plan_lanes(search);
    return search;
}

EXPORT void close_search(Search *search) { free_arena(search->arena); }

/* NULL stands for power-on. */
static Snapshot *choose_origin(Search *search) {
    uint64_t *dice = &search->dice;
    if (one_in(dice, 12)) return NULL;
    int failed = one_in(dice, 8), kind = below(dice, 5);
    kind = MIN(kind, CROSSES);
    for (int tries = 0; tries < 2 * KINDS; tries++) {
        Shelf *shelf = &search->shelves[failed ^ tries / KINDS][(kind + tries) % KINDS];
        if (shelf->count) return pick_snapshot(shelf, dice);
    }
    return NULL;
}

/* In epochs. Most lives are short, but each doubling of length has a share of the cycles. */
static int32_t choose_life(Search *search, int lane, Restart *restarting) {
    uint64_t *dice = &search->dice;
    add_lane(&restarting->lanes, lane);
    if (lane < search->unbroken_lanes) {
        if (one_in(dice, 8)) add_lane(&restarting->quiet, lane);
        /* However few the lanes are, each has time for several distributions. */
        int64_t epochs = search->request->cycles / search->planned_lanes / search->history.epoch;
        int32_t life = 1 << below(dice, 8);
        return (int32_t)MIN(life, 1 + epochs / (lane % 4 == 3 ? 1 : 8));
    }
    if (one_in(dice, 128)) {
        add_lane(&restarting->quiet, lane);
        return 8 << below(dice, 4);
    }
    if (one_in(dice, search->lanes < 64 ? 4 : 16)) add_lane(&restarting->resetting, lane);
    int32_t life = 1;
    while (life < 16 && below(dice, 8) < 2) life *= 2;
    return life;
}

static void load_states(Search *search, Plane restored, Plane powered) {
    const Program *program = search->machine.program;
    for (int word = 0; word < search->state_words; word++)
        transpose(search->loading + BLOCK_STRIDE * word);
    for (int bit = 0; bit < search->state_bits; bit++) {
        Plane *plane = state_plane(search, bit), initial = NONE;
        if (bit < program->registers) {
            if (program->initial[bit] < 0) fill_with_noise(&search->stimulus.noise, &initial, 1);
            else if (program->initial[bit]) initial = ALL;
        } else if (bit < program->registers + program->inputs) {
            initial = *plane; /* what was legal before may well be so again */
        }
        *plane = (*plane & ~(restored | powered)) | (initial & powered) |
                 (search->loading[bit + (bit >> 6)] & restored);
    }
    search->continuing &= ~(restored | powered);
    search->stimulus.refused &= ~(restored | powered);
}

static bool is_crowded(const Search *search) {
    return search->history.chunks > search->history.most_chunks ||
           memories_are_full(&search->memories);
}

/* Gives up snapshots until the history and the memories fit. Returns whether lanes must give up
   theirs too. */
static bool make_history_fit(Search *search) {
    History *history = &search->history;
    for (int at = 0; at < 2 * KINDS; at++) {
        Shelf *shelf = &search->shelves[at / KINDS][at % KINDS];
        for (int left = (shelf->count + 7) / 8; left-- && is_crowded(search);)
            drop_snapshot(shelf, below(&search->dice, shelf->count), history, &search->memories);
    }
    return is_crowded(search);
}

static void begin_epoch(Search *search, int lanes) {
    History *history = &search->history;
    int64_t longest = search->request->longest;
    bool crowded = make_history_fit(search);
    Restart restarting = {0};
    Plane restored = NONE, powered = NONE;
    memset(search->ending, 0, sizeof search->ending);
    search->running = search->expiring = NONE;
    for (int lane = 0; lane < lanes; lane++) {
        Trail *trail = &search->trails[lane];
        bool unbroken = lane < search->unbroken_lanes, expired = --search->life[lane] <= 0;
        if (!trail->chunk || trail->cycles >= longest || search->stuck[lane] >= STUCK_EPOCHS ||
            (!unbroken && (expired || crowded))) {
            offer_sample(search, *trail);
            Snapshot *origin = unbroken ? NULL : choose_origin(search);
            replace_trail(history, trail, origin ? origin->trail : (Trail){0});
            copy_contents(&search->memories, contents_of(&search->memories, lane),
                          origin ? origin->contents : NULL);
            add_lane(origin ? &restored : &powered, lane);
            for (int word = 0; origin && word < search->state_words; word++)
                LANE_WORD(search->loading + BLOCK_STRIDE * word, lane) = origin->state[word];
            search->stuck[lane] = 0;
            expired = true;
        }
        if (expired) search->life[lane] = choose_life(search, lane, &restarting);
        search->expiring[lane >> 6] |= (uint64_t)(!unbroken & (search->life[lane] == 1))
                                       << (lane & 63);
        extend(history, trail);
        add_lane(&search->running, lane);
        if (longest - trail->cycles < history->epoch)
            add_lane(&search->ending[longest - trail->cycles], lane);
    }
    load_states(search, restored, powered);
    draw_distributions(&search->stimulus, &restarting);
    if (search->roots_changed) select_gates(&search->machine);
    search->roots_changed = false;
}

static void take_step(Search *search) {
    Machine *machine = &search->machine;
    Stimulus *stimulus = &search->stimulus;
    search->running &= ~search->ending[search->step];
    drive_inputs(stimulus, machine->slots, &search->dice);
    if (machine->program->bank_count)
        recall_inputs(stimulus, machine->inputs, search->past, &search->dice);
    log_inputs(&search->history, machine->inputs);
    fill_with_noise(&stimulus->noise, machine->free, machine->program->free);
    read_memories(&search->memories, search->running);
    evaluate(machine);

    Plane legal = search->running & root_value(machine, assume_root(search));
    search->history.legal[search->step] = legal;
    search->request->simulated += count_lanes(legal);
    stimulus->refused = search->running & ~legal;
    watch_covers(search, legal);
    watch_toggles(search, legal);
    watch_bad_states(search, legal);
    hash_nodes(search, legal);

    /* With no illegal steps, a lane that has stopped is about to restart: its state is of no use.
     */
    clock_edge(machine, stimulus->assumes ? legal : ALL);
    write_memories(&search->memories, legal);
    hold_inputs(stimulus, machine->inputs, machine->program->inputs, legal);
    watch_state(search, legal);
}

static void end_epoch(Search *search, int lanes) {
    Request *request = search->request;
    Plane forgotten = NONE;
    if (!request->samples) forgotten = search->expiring;
    file_epoch(&search->history, search->trails, lanes, search->step, forgotten);
    search->steps += search->step;
    for (int lane = 0; lane < lanes; lane++) {
        Trail trail = search->trails[lane];
        if (trail.cycles > request->reached) {
            request->reached = trail.cycles;
            replace_trail(&search->history, &search->longest_trail, trail);
        }
        /* Distributions that are mostly illegal are dropped at once. */
        int legal = __builtin_popcountll(trail.chunk->legal);
        search->stuck[lane] = legal ? 0 : search->stuck[lane] + 1;
        if (2 * legal <= search->step) search->life[lane] = 0;
    }
    if (8 * request->simulated < search->steps * search->planned_lanes)
        search->lanes = MIN(LANES, 2 * search->lanes);
}

/* How many lanes the next epoch needs. Illegal steps hold the unbroken lanes back, so these
   may go on alone for a while. */
static int lanes_needed(const Search *search) {
    const Request *request = search->request;
    if (search->steps >= (request->simulated ? search->most_steps : FIRST_LEGAL_STEPS)) return 0;
    if (request->simulated < request->cycles) return search->lanes;
    bool planned = request->cycles / search->planned_lanes >= request->longest;
    bool affordable = request->simulated < request->cycles + request->cycles / 16;
    return planned && affordable && request->reached < request->longest ? search->unbroken_lanes
                                                                        : 0;
}

/* Runs about `steps` steps. Returns whether there is more to do. */
EXPORT int64_t run_search(Search *search, int64_t steps) {
    const Request *request = search->request;
    for (; steps > 0; steps -= search->step) {
        int lanes = lanes_needed(search);
        if (!lanes) {
            finish_hashes(search);
            finish_samples(search);
            return false;
        }
        bool extra = request->simulated >= request->cycles;
        begin_epoch(search, lanes);
        for (search->step = 0; search->step < search->history.epoch; search->step++) {
            if (!extra && request->simulated >= request->cycles) break;
            take_step(search);
        }
        end_epoch(search, lanes);
    }
    return true;
}

/* The length of an entry of `kept`; its rows are written too, unless `rows` is NULL. */
EXPORT int64_t kept_sequence(const Search *search, int64_t entry, uint64_t *rows) {
    Trail trail = search->kept[entry];
    if (rows) write_rows(&search->history, trail, trail.cycles, rows);
    return trail.cycles;
}
