/* Replays episodes. A lane takes the next one on the clock after its own ends. */

/* In rows. The processor does not follow so many streams by itself. */
enum { READ_AHEAD = 8 };

/* Mirrored in player.py. The program's roots are the registers, the outputs, then the counted. */
typedef struct {
    int64_t episodes, input_words, output_bits, output_words;
    uint64_t seed;
    const int64_t *starts, *order;
    const uint64_t *inputs;
    uint64_t *outputs;
    int64_t *counts;
} Playlist;

typedef struct {
    Plane block[64];
    Arena arena;
    Machine machine;
    const Playlist *list;
    uint64_t key;
    int64_t row[LANES], start[LANES], end[LANES], taken;
    int busy[LANES], busy_count;
} Player;

/* By clock. The registers' initial values take the numbers below 0. */
INLINE uint64_t free_word(uint64_t key, int64_t number) {
    return scramble(key + GOLDEN_RATIO * (uint64_t)number);
}

EXPORT Player *open_player(const Program *program, const Playlist *list) {
    Arena arena = {0};
    Player *player = NEW(&arena, Player, 1);
    player->arena = arena;
    player->list = list;
    player->key = scramble(list->seed + GOLDEN_RATIO);
    build_machine(&player->machine, program, &player->arena);
    for (int lane = 0; lane < LANES; lane++) player->busy[lane] = lane;
    player->busy_count = LANES;
    return player;
}

EXPORT void close_player(Player *player) { free_arena(player->arena); }

/* Gives an episode to each lane that needs one, and returns the lanes that have one. */
static Plane refill(Player *player) {
    const Playlist *list = player->list;
    const Program *program = player->machine.program;
    Plane fresh = NONE, busy = NONE;
    int count = 0;
    for (int at = 0; at < player->busy_count; at++) {
        int lane = player->busy[at];
        while (player->row[lane] == player->end[lane] && player->taken < list->episodes) {
            const int64_t *span = list->starts + list->order[player->taken++];
            player->row[lane] = player->start[lane] = span[0];
            player->end[lane] = span[1];
            add_lane(&fresh, lane);
        }
        if (player->row[lane] < player->end[lane]) player->busy[count++] = lane;
    }
    player->busy_count = count;
    if (count == LANES) busy = ALL;
    else
        for (int at = 0; at < count; at++) add_lane(&busy, player->busy[at]);
    if (any(fresh))
        for (int at = 0; at < program->registers; at++) {
            int initial = program->initial[at];
            bool high = initial < 0 ? free_word(player->key, -1 - at) & 1 : initial > 0;
            Plane *bit = &player->machine.registers[at];
            *bit = high ? *bit | fresh : *bit & ~fresh;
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
    Plane *bits = player->machine.free;
    load_block(player, bits, program->free, 0);
    /* The first 64 seed a nonlinear shift register, which makes the rest for all lanes at once. */
    for (int64_t at = 64; at < program->free; at++)
        bits[at] = bits[at - 64] ^ bits[at - 37] ^ bits[at - 11] ^ (bits[at - 23] & bits[at - 50]);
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

/* Runs up to `steps` clocks of every lane. Returns whether there is more to do. */
EXPORT int64_t run_player(Player *player, int64_t steps) {
    while (steps--) {
        Plane busy = refill(player);
        if (!player->busy_count) return false;
        drive(player);
        evaluate(&player->machine);
        sample(player, busy);
        clock_edge(&player->machine, ALL);
        for (int at = 0; at < player->busy_count; at++) player->row[player->busy[at]]++;
    }
    return true;
}
