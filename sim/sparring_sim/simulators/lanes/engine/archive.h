/* Reached states to restart from. Each stands for a bin, and a bin seldom hit is worth more. */

enum { MOST_SNAPSHOTS = 1024, SHELF_BYTES = 4 << 20 };

typedef struct {
    Trail trail;
    uint32_t bin;
    uint64_t *state;
    Contents *contents; /* by bank */
} Snapshot;

typedef struct {
    uint32_t hits;
    uint32_t snapshot; /* from 1; 0 if it has none */
} Bin;

/* Bins whose hits can be compared with one another. */
typedef struct {
    Bin *bins;
    Snapshot *snapshots;
    uint32_t *wear; /* by Bin.snapshot: its bin's hits, and the restarts from it */
    uint32_t count, capacity;
} Shelf;

static void build_shelf(Shelf *shelf, int64_t bins, int state_words, int64_t banks, Arena *arena) {
    int fitting = MAX(16, SHELF_BYTES / (8 * state_words));
    shelf->capacity = (uint32_t)MIN(bins, MIN(MOST_SNAPSHOTS, fitting));
    shelf->bins = NEW(arena, Bin, bins);
    shelf->snapshots = NEW(arena, Snapshot, shelf->capacity);
    shelf->wear = NEW(arena, uint32_t, 1 + shelf->capacity);
    uint64_t *states = NEW(arena, uint64_t, (size_t)shelf->capacity *state_words);
    Contents *contents = NEW(arena, Contents, shelf->capacity * banks);
    for (size_t at = 0; at < shelf->capacity; at++) {
        shelf->snapshots[at].state = states + at * state_words;
        shelf->snapshots[at].contents = contents + at * banks;
    }
}

INLINE void add_hits(uint32_t *count, uint32_t hits) { *count = MIN(*count + hits, 1u << 30); }

/* Counts hits. Returns whether one of them should be kept: each hit of a bin has a like chance. */
INLINE bool count_hits(Shelf *shelf, uint32_t number, uint32_t hits, uint64_t *dice) {
    Bin *bin = &shelf->bins[number];
    add_hits(&bin->hits, hits);
    add_hits(&shelf->wear[bin->snapshot], hits);
    return below(dice, bin->hits) < hits;
}

/* Where to put a state that hit a bin after `cycles`, or NULL if what is there is better. */
static Snapshot *claim_slot(Shelf *shelf, uint32_t number, int64_t cycles, uint64_t *dice) {
    Bin *bin = &shelf->bins[number];
    if (bin->snapshot) {
        Snapshot *snapshot = &shelf->snapshots[bin->snapshot - 1];
        return cycles <= 3 * snapshot->trail.cycles + LONGEST_EPOCH ? snapshot : NULL;
    }
    uint32_t place = shelf->count + 1;
    if (shelf->count < shelf->capacity) {
        shelf->count++;
    } else {
        place = 1 + below(dice, shelf->count);
        uint32_t other = 1 + below(dice, shelf->count);
        if (shelf->wear[other] > shelf->wear[place]) place = other;
        if (shelf->wear[place] <= bin->hits) return NULL;
        shelf->bins[shelf->snapshots[place - 1].bin].snapshot = 0;
    }
    shelf->snapshots[place - 1].bin = number;
    shelf->wear[place] = bin->hits;
    bin->snapshot = place;
    return &shelf->snapshots[place - 1];
}

/* The least worn of a few. The shelf is not empty. */
static Snapshot *pick_snapshot(Shelf *shelf, uint64_t *dice) {
    uint64_t bits = random_word(dice), best = UINT64_MAX;
    for (int tries = 0; tries < 6; tries++, bits = bits * GOLDEN_RATIO + 1) {
        uint64_t at = (bits >> 32) * shelf->count >> 32;
        best = MIN(best, (uint64_t)shelf->wear[at + 1] << 32 | at);
    }
    add_hits(&shelf->wear[(uint32_t)best + 1], 1);
    return &shelf->snapshots[(uint32_t)best];
}

static void drop_snapshot(Shelf *shelf, uint32_t at, History *history, Memories *memories) {
    Snapshot dropped = shelf->snapshots[at], moved = shelf->snapshots[--shelf->count];
    release(history, &dropped.trail);
    copy_contents(memories, dropped.contents, NULL);
    shelf->snapshots[at] = moved;
    shelf->wear[at + 1] = shelf->wear[shelf->count + 1];
    shelf->bins[moved.bin].snapshot = at + 1;
    shelf->snapshots[shelf->count] = dropped;
    shelf->bins[dropped.bin].snapshot = 0;
}
