/* Replays sequences. A lane takes the next one on the cycle after its own ends. */

/* In rows. The processor does not follow so many streams by itself. */
enum { READ_AHEAD = 8 };

/* Mirrored in player.py. The program's roots are the registers, the outputs, then the counted. */
typedef struct {
    int64_t sequences, input_words, output_bits, output_words;
    uint64_t seed;
    const int64_t *starts, *order;
    const uint64_t *inputs;
    uint64_t *outputs;
    int64_t *counts;
} Playlist;

typedef struct {
    Plane block[64];
    Memories memories;
    Arena arena;
    Machine machine;
    const Playlist *list;
    uint64_t key;
    int64_t row[LANES], start[LANES], end[LANES], taken;
    int busy[LANES], busy_count;
} Player;

/* By cycle. The registers' initial values take the numbers below 0. */
INLINE uint64_t free_word(uint64_t key, int64_t number) {
    return scramble(key + GOLDEN_RATIO * (uint64_t)number);
}

INLINE bool starts_high(const Player *player, int at) {
    int initial = player->machine.program->initial[at];
    return initial < 0 ? free_word(player->key, -1 - at) & 1 : initial > 0;
}

/* The first 64 seed a nonlinear shift register, which makes the rest for all lanes at once. */
static void extend_free(Machine *machine) {
    Plane *bits = machine->free;
    for (int64_t at = 64; at < machine->program->free; at++)
        bits[at] = bits[at - 64] ^ bits[at - 37] ^ bits[at - 11] ^ (bits[at - 23] & bits[at - 50]);
}

EXPORT Player *open_player(const Program *program, const Playlist *list) {
    Arena arena = {0};
    Player *player = NEW(&arena, Player, 1);
    player->arena = arena;
    player->list = list;
    player->key = scramble(list->seed + GOLDEN_RATIO);
    build_machine(&player->machine, program, &player->arena);
    build_memories(&player->memories, &player->machine, player->key, &player->arena);
    for (int lane = 0; lane < LANES; lane++) player->busy[lane] = lane;
    player->busy_count = LANES;
    return player;
}

EXPORT void close_player(Player *player) { free_arena(player->arena); }

/* Gives a sequence to each lane that needs one, and returns the lanes that have one. */
static Plane refill(Player *player) {
    const Playlist *list = player->list;
    const Program *program = player->machine.program;
    Plane fresh = NONE, busy = NONE;
    int count = 0;
    for (int at = 0; at < player->busy_count; at++) {
        int lane = player->busy[at];
        while (player->row[lane] == player->end[lane] && player->taken < list->sequences) {
            const int64_t *span = list->starts + list->order[player->taken++];
            player->row[lane] = player->start[lane] = span[0];
            player->end[lane] = span[1];
            add_lane(&fresh, lane);
            copy_contents(&player->memories, contents_of(&player->memories, lane), NULL);
        }
        if (player->row[lane] < player->end[lane]) player->busy[count++] = lane;
    }
    player->busy_count = count;
    if (count == LANES) busy = ALL;
    else
        for (int at = 0; at < count; at++) add_lane(&busy, player->busy[at]);
    if (any(fresh))
        for (int at = 0; at < program->registers; at++) {
            Plane *bit = &player->machine.registers[at];
            *bit = starts_high(player, at) ? *bit | fresh : *bit & ~fresh;
        }
    return busy;
}

static void load_block(Player *player, Plane *planes, int64_t bits, int word) {
    transpose(player->block);
    memcpy(planes + 64 * word, player->block, sizeof(Plane) * MIN(64, bits - 64 * word));
}

static void drive(Player *player) {
    const Playlist *list = player->list;
    const Program *program = player->machine.program;
    for (int word = 0; word < words_for(program->inputs); word++) {
        for (int at = 0; at < player->busy_count; at++) {
            int lane = player->busy[at];
            const uint64_t *given = list->inputs + player->row[lane] * list->input_words + word;
            __builtin_prefetch(given + READ_AHEAD * list->input_words, 0, 2);
            LANE_WORD(player->block, lane) = *given;
        }
        load_block(player, player->machine.inputs, program->inputs, word);
    }
    if (!program->free) return;
    for (int at = 0; at < player->busy_count; at++) {
        int lane = player->busy[at];
        LANE_WORD(player->block, lane) =
            free_word(player->key, player->row[lane] - player->start[lane]);
    }
    load_block(player, player->machine.free, program->free, 0);
    extend_free(&player->machine);
}

static void sample(Player *player, Plane busy) {
    const Playlist *list = player->list;
    const Machine *machine = &player->machine;
    int64_t outputs = machine->program->registers, counted = outputs + list->output_bits;
    for (int word = 0; word < words_for(list->output_bits); word++) {
        for (int64_t bit = 0, root = outputs + 64 * word; bit < 64; bit++, root++)
            player->block[bit] = root < counted ? root_value(machine, root) : NONE;
        transpose(player->block);
        for (int at = 0; at < player->busy_count; at++) {
            int lane = player->busy[at];
            uint64_t *shown = list->outputs + player->row[lane] * list->output_words + word;
            __builtin_prefetch(shown + READ_AHEAD * list->output_words, 1, 2);
            *shown = LANE_WORD(player->block, lane);
        }
    }
    for (int64_t root = counted; root < machine->program->root_count; root++)
        list->counts[root - counted] += count_lanes(root_value(machine, root) & busy);
}

/* One cycle of one run, the same in every lane, for a caller that chooses each row after seeing the
   last. It uses the first row of the playlist. Cycle 0 starts from power-on. */
EXPORT void step_player(Player *player, int64_t cycle, int64_t has_edge) {
    const Playlist *list = player->list;
    Machine *machine = &player->machine;
    const Program *program = machine->program;
    for (int at = 0; !cycle && at < program->registers; at++)
        machine->registers[at] = starts_high(player, at) ? ALL : NONE;
    for (int at = 0; at < program->inputs; at++)
        machine->inputs[at] = list->inputs[at >> 6] >> (at & 63) & 1 ? ALL : NONE;
    for (int at = 0; at < MIN(64, program->free); at++)
        machine->free[at] = free_word(player->key, cycle) >> at & 1 ? ALL : NONE;
    extend_free(machine);
    Plane first = {1};
    if (!cycle) copy_contents(&player->memories, player->memories.contents, NULL);
    read_memories(&player->memories, first);
    evaluate(machine);
    memset(list->outputs, 0, 8 * list->output_words);
    for (int at = 0; at < list->output_bits; at++)
        list->outputs[at >> 6] |= (root_value(machine, program->registers + at)[0] & 1) << (at & 63);
    if (!has_edge) return;
    write_memories(&player->memories, first);
    clock_edge(machine, ALL);
}

/* Runs up to `steps` cycles of every lane. Returns whether there is more to do. */
EXPORT int64_t run_player(Player *player, int64_t steps) {
    while (steps--) {
        Plane busy = refill(player);
        if (!player->busy_count) return false;
        drive(player);
        read_memories(&player->memories, busy);
        evaluate(&player->machine);
        sample(player, busy);
        write_memories(&player->memories, busy);
        clock_edge(&player->machine, ALL);
        for (int at = 0; at < player->busy_count; at++) player->row[player->busy[at]]++;
    }
    return true;
}
