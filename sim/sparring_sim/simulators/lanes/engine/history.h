/* The inputs that every lane was given, as a tree that is shared by lanes with one ancestor.

   Time goes in epochs of a few steps. A step is a cycle, or an illegal attempt at one. */

enum { LONGEST_EPOCH = 64, LOGGED_PLANES = 1 << 17, HISTORY_BYTES = 48 << 20, FETCHED_AHEAD = 3 };

/* One epoch of one lane. */
typedef struct Chunk {
    struct Chunk *parent;
    uint32_t parent_steps; /* how much of the parent came before this */
    uint32_t references;
    uint64_t legal; /* by step */
    uint64_t *bits; /* a row for each step, with no gaps */
} Chunk;

/* A sequence from power-on. It holds a reference to its last chunk. */
typedef struct {
    Chunk *chunk;
    uint32_t steps;
    int64_t cycles;
} Trail;

/* Blocks lie this far apart, so that the same word of each falls in a different cache set. */
enum { BLOCK_STRIDE = 65 };

typedef struct {
    Plane legal[64]; /* by step of this epoch */
    Plane *log;
    int width, epoch, words, logged;
    Chunk *spare;
    int64_t chunks, most_chunks;
    Arena *arena;
} History;

static void build_history(History *history, int width, int64_t longest, Arena *arena) {
    history->width = width;
    history->epoch = (int)MIN(MIN(LONGEST_EPOCH, longest), MAX(1, LOGGED_PLANES / (width + 1)));
    history->words = words_for((int64_t)width * history->epoch);
    history->log = NEW(arena, Plane, BLOCK_STRIDE * history->words);
    history->most_chunks = HISTORY_BYTES / (sizeof(Chunk) + 8 * history->words);
    history->arena = arena;
}

INLINE Trail share(Trail trail) {
    if (trail.chunk) trail.chunk->references++;
    return trail;
}

static void release(History *history, Trail *trail) {
    for (Chunk *chunk = trail->chunk, *parent; chunk && !--chunk->references; chunk = parent) {
        parent = chunk->parent;
        chunk->parent = history->spare;
        history->spare = chunk;
        history->chunks--;
    }
    *trail = (Trail){0};
}

static void replace_trail(History *history, Trail *kept, Trail trail) {
    share(trail);
    release(history, kept);
    *kept = trail;
}

/* Adds a chunk for the epoch that begins. It is filled when the epoch ends. */
static void extend(History *history, Trail *trail) {
    if (!history->spare) {
        /* The links are apart from the bits, since walking them is what takes the time. */
        int count = 1 + (1 << 14) / (4 + history->words);
        Chunk *chunks = NEW(history->arena, Chunk, count);
        uint64_t *bits =
            NEW(history->arena, uint64_t, count * history->words + 1); /* see write_rows */
        while (count--) {
            chunks[count] =
                (Chunk){.parent = history->spare, .bits = bits + count * history->words};
            history->spare = &chunks[count];
        }
    }
    Chunk *chunk = history->spare;
    history->spare = chunk->parent;
    history->chunks++;
    *chunk = (Chunk){trail->chunk, trail->steps, 1, 0, chunk->bits};
    trail->chunk = chunk;
    trail->steps = 0;
}

static void log_inputs(History *history, const Plane *inputs) {
    Plane *log = history->log;
    int at = history->logged;
    for (int bit = 0, width = history->width; bit < width; bit++, at++)
        EACH_PART (part) PART(log[at + (at >> 6)], part) = PART(inputs[bit], part);
    history->logged = at;
}

/* Nothing will ask for the inputs of a `forgotten` lane, unless something shares its chunk. */
static void file_epoch(History *history, Trail *trails, int lanes, int steps, Plane forgotten) {
    int words = words_for(history->logged);
    for (int word = 0; word < words; word++) transpose(history->log + BLOCK_STRIDE * word);
    for (int step = steps; step < 64; step++) history->legal[step] = NONE;
    transpose(history->legal);
    int kept[LANES], count = 0;
    /* In this order, lanes that share cache lines of the log come together. */
    for (int first = 0; first < 64; first++)
        for (int lane = first; lane < lanes; lane += 64) {
            Chunk *chunk = trails[lane].chunk;
            chunk->legal = LANE_WORD(history->legal, lane);
            trails[lane].steps = steps;
            trails[lane].cycles += __builtin_popcountll(chunk->legal);
            kept[count] = lane;
            count += !has_lane(&forgotten, lane) || chunk->references > 1;
        }
    for (int at = 0; at < count; at++) {
        /* A chunk is seldom in the cache, so a later one is fetched while this one is filled. */
        const uint64_t *later = trails[kept[MIN(at + FETCHED_AHEAD, count - 1)]].chunk->bits;
        for (int word = 0; word < words; word += GROUPS) __builtin_prefetch(later + word, 1);
        uint64_t *bits = trails[kept[at]].chunk->bits;
        const uint64_t *column = (const uint64_t *)&history->log[kept[at] & 63] + (kept[at] >> 6);
#pragma GCC unroll 4
        for (int word = 0; word < words; word++) bits[word] = column[word * BLOCK_STRIDE * GROUPS];
    }
    history->logged = 0;
}

/* Writes the trail's first `cycles` rows. It may read one word past a chunk's bits. */
static void write_rows(const History *history, Trail trail, int64_t cycles, uint64_t *rows) {
    int width = history->width, words = words_for(width);
    uint64_t top = width % 64 ? (1ull << width % 64) - 1 : ~0ull;
    int64_t cycle = trail.cycles;
    uint32_t steps = trail.steps;
    for (const Chunk *chunk = trail.chunk; chunk && words; chunk = chunk->parent) {
        for (int step = (int)steps; step--;) {
            if (!(chunk->legal >> step & 1) || --cycle >= cycles) continue;
            const uint64_t *from = chunk->bits + step * width / 64;
            uint64_t *row = rows + cycle * words;
            int shift = step * width % 64;
            for (int word = 0; word < words; word++)
                row[word] = from[word] >> shift | from[word + 1] << 1 << (63 - shift);
            row[words - 1] &= top;
        }
        steps = chunk->parent_steps;
    }
}
