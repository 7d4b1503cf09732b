/* Memories, as a sparse tree for each lane. Lanes and snapshots share pages until one is written
   (path copying), so saving or restoring a lane costs the same however large its memories are. */

enum { PAGE_BITS = 4, PAGE = 1 << PAGE_BITS, MEMORY_BYTES = 256 << 20 };

typedef struct Page {
    int64_t references;
    union {
        struct Page *below[PAGE];
        uint64_t words[PAGE];
    };
} Page;

/* One bank in one lane. All zeros is its state at power-on. */
typedef struct {
    Page *root;
    uint64_t cleared, set; /* what has been done to the words that have no page */
} Contents;

typedef struct {
    Plane blocks[3][64];
    const Program *program;
    Program uncompiled;
    Machine *machine, *stages; /* a stage computes the addresses of its reads */
    Contents *contents;        /* by lane, then by bank */
    Page *spare;
    int64_t pages;
    uint64_t key; /* draws the words that start as X */
    Arena *arena;
} Memories;

#define EACH_LANE(lane, plane)                                                    \
    for (int group = 0, lane; group < GROUPS; group++)                            \
        for (uint64_t left = (plane)[group];                                      \
             left && (lane = 64 * group + __builtin_ctzll(left), true); left &= left - 1)

static void build_memories(Memories *memories, Machine *machine, uint64_t key, Arena *arena) {
    const Program *program = memories->program = machine->program;
    memories->machine = machine;
    memories->key = key;
    memories->arena = arena;
    memories->contents = NEW(arena, Contents, LANES * program->bank_count);
    memories->stages = NEW(arena, Machine, program->read_count);
    memories->uncompiled = *program;
    memories->uncompiled.compiled = NULL;
    memories->uncompiled.root_count += program->memory_roots;
    memories->uncompiled.memory_roots = 0;
    for (int at = 0; at < program->read_count; at++) {
        const Access *read = &program->accesses[at];
        Machine *stage = &memories->stages[read->stage];
        if (!stage->program) {
            build_machine(stage, &memories->uncompiled, arena);
            stage->slots = machine->slots;
            memset(stage->wanted, false, memories->uncompiled.root_count);
        }
        memset(stage->wanted + read->address_root, true, read->address_bits);
    }
    for (int at = 0; at < program->read_count && memories->stages[at].program; at++) {
        memset(memories->stages[at].batches, 0, sizeof(Batch) * (program->gate_count + 1));
        select_gates(&memories->stages[at]);
    }
}

INLINE Contents *contents_of(const Memories *memories, int lane) {
    return memories->contents + lane * memories->program->bank_count;
}

INLINE bool memories_are_full(const Memories *memories) {
    return memories->pages > MEMORY_BYTES / (int64_t)sizeof(Page);
}

/* `level` is 0 for a page of words. */
static void release_page(Memories *memories, Page *page, int64_t level) {
    if (!page || --page->references) return;
    for (int at = 0; level && at < PAGE; at++) release_page(memories, page->below[at], level - 1);
    page->below[0] = memories->spare;
    memories->spare = page;
    memories->pages--;
}

/* For every bank. With no source, they are as at power-on. */
static void copy_contents(Memories *memories, Contents *to, const Contents *from) {
    for (int bank = 0; bank < memories->program->bank_count; bank++) {
        Contents copy = from ? from[bank] : (Contents){0};
        if (copy.root) copy.root->references++;
        release_page(memories, to[bank].root, memories->program->banks[bank].levels - 1);
        to[bank] = copy;
    }
}

/* Makes the page at `link` one that nothing else refers to. A new one is all zeros. */
static Page *own_page(Memories *memories, Page **link, int64_t level) {
    Page *old = *link;
    if (old && old->references == 1) return old;
    if (!memories->spare) {
        Page *pages = memories->spare = NEW(memories->arena, Page, 512);
        for (int at = 0; at < 511; at++) pages[at].below[0] = &pages[at + 1];
    }
    Page *page = memories->spare;
    memories->spare = page->below[0];
    memories->pages++;
    *page = old ? *old : (Page){0};
    page->references = 1;
    if (old) old->references--;
    for (int at = 0; old && level && at < PAGE; at++)
        if (page->below[at]) page->below[at]->references++;
    return *link = page;
}

INLINE uint64_t unwritten(const Memories *memories, const Bank *bank, const Contents *contents,
                          uint64_t address) {
    bool listed = address < (uint64_t)bank->table_size;
    uint64_t word = listed ? bank->table[address][0] : (uint64_t)bank->ones;
    uint64_t unknown = listed ? bank->table[address][1] : (uint64_t)bank->unknown;
    uint64_t salt = memories->key + (uint64_t)(bank - memories->program->banks);
    if (unknown) word |= scramble(salt + GOLDEN_RATIO * address) & unknown;
    return (word & ~contents->cleared) | contents->set;
}

INLINE uint64_t load_word(const Memories *memories, const Bank *bank, const Contents *contents,
                          uint64_t address) {
    const Page *page = contents->root;
    for (int64_t level = bank->levels; page && --level;)
        page = page->below[address >> PAGE_BITS * level & (PAGE - 1)];
    return page ? page->words[address & (PAGE - 1)] : unwritten(memories, bank, contents, address);
}

static uint64_t *own_word(Memories *memories, const Bank *bank, Contents *contents,
                          uint64_t address) {
    Page **link = &contents->root;
    for (int64_t level = bank->levels; --level;)
        link = &own_page(memories, link, level)->below[address >> PAGE_BITS * level & (PAGE - 1)];
    bool is_new = !*link;
    Page *page = own_page(memories, link, 0);
    for (int at = 0; is_new && at < PAGE; at++)
        page->words[at] = unwritten(memories, bank, contents, (address & -(uint64_t)PAGE) + at);
    return &page->words[address & (PAGE - 1)];
}

static void fill_pages(Memories *memories, Page **link, int64_t level, uint64_t cleared,
                       uint64_t set) {
    Page *page = *link ? own_page(memories, link, level) : NULL;
    for (int at = 0; page && at < PAGE; at++)
        if (level) fill_pages(memories, &page->below[at], level - 1, cleared, set);
        else page->words[at] = (page->words[at] & ~cleared) | set;
}

static void fill(Memories *memories, const Bank *bank, Contents *contents, uint64_t cleared,
                 uint64_t set) {
    if (__builtin_popcountll(cleared | set) == bank->width) {
        release_page(memories, contents->root, bank->levels - 1);
        contents->root = NULL;
    }
    fill_pages(memories, &contents->root, bank->levels - 1, cleared, set);
    contents->cleared |= cleared;
    contents->set = (contents->set & ~cleared) | set;
}

/* Leaves a word for each lane in `block`, and returns the lanes in which it is not 0. */
static Plane gather(const Machine *machine, Plane *block, int64_t root, int64_t bits, bool invert) {
    Plane lanes = NONE;
    for (int bit = 0; bit < 64; bit++) {
        block[bit] = NONE;
        if (bit < bits) lanes |= block[bit] = root_value(machine, root + bit) ^ -(uint64_t)invert;
    }
    if (any(lanes)) transpose(block);
    return lanes;
}

/* Comes before `evaluate`. */
static void read_memories(Memories *memories, Plane lanes) {
    const Program *program = memories->program;
    Plane *block = memories->blocks[0];
    for (int at = 0; at < program->read_count; at++) {
        const Access *read = &program->accesses[at];
        const Bank *bank = &program->banks[read->bank];
        if (!at || read[-1].stage != read->stage) evaluate(&memories->stages[read->stage]);
        gather(memories->machine, block, read->address_root, read->address_bits, false);
        EACH_LANE (lane, lanes)
            LANE_WORD(block, lane) = load_word(
                memories, bank, contents_of(memories, lane) + read->bank, LANE_WORD(block, lane));
        transpose(block);
        memcpy(memories->machine->slots + read->first, block, sizeof(Plane) * bank->width);
    }
}

/* Goes with `clock_edge`. */
static void write_memories(Memories *memories, Plane lanes) {
    const Program *program = memories->program;
    const Machine *machine = memories->machine;
    Plane *addresses = memories->blocks[0], *set = memories->blocks[1];
    Plane *cleared = memories->blocks[2];
    for (int64_t at = program->read_count; at < program->access_count; at++) {
        const Access *update = &program->accesses[at];
        const Bank *bank = &program->banks[update->bank];
        Plane changing = gather(machine, set, update->first, bank->width, false);
        changing |= gather(machine, cleared, update->first + bank->width, bank->width, true);
        if (!any(changing &= lanes)) continue;
        gather(machine, addresses, update->address_root, update->address_bits, false);
        EACH_LANE (lane, changing) {
            Contents *contents = contents_of(memories, lane) + update->bank;
            if (update->address_bits < 0) {
                fill(memories, bank, contents, LANE_WORD(cleared, lane), LANE_WORD(set, lane));
            } else {
                uint64_t *word = own_word(memories, bank, contents, LANE_WORD(addresses, lane));
                *word = (*word & ~LANE_WORD(cleared, lane)) | LANE_WORD(set, lane);
            }
        }
    }
}
