/* Covers an and-inverter graph with three-input gates, orders them, and gives each a slot. */

enum { CUTS = 4, AREA_UNIT = 1 << 10, WINDOW = 4096 };

typedef struct {
    int32_t leaves[3]; /* ascending; 0 where there are fewer */
    uint8_t size, table;
    int64_t area; /* area flow, in integers so that every machine maps alike */
} Cut;

typedef struct {
    Cut cuts[CUTS], best;
    int cut_count, fanout, uses;
    int64_t share; /* of its area, for each gate that reads it */
    uint32_t slot;
    bool inverted; /* its slot holds its negation */
    bool rooted;
} Node;

typedef struct {
    Arena arena;
    const int32_t (*fanins)[2]; /* literals; both 0 for a variable */
    Node *nodes;
    int count;
} Graph;

INLINE bool is_gate(const Graph *graph, int node) { return graph->fanins[node][0]; }

/* A table of up to three inputs, applied to three tables. */
static uint8_t compose(uint8_t table, const uint8_t in[3]) {
    uint8_t rows[4];
    for (int row = 0; row < 4; row++)
        rows[row] = (-(table >> 2 * row & 1) & ~in[0]) | (-(table >> (2 * row + 1) & 1) & in[0]);
    uint8_t low = (rows[0] & ~in[1]) | (rows[1] & in[1]);
    uint8_t high = (rows[2] & ~in[1]) | (rows[3] & in[1]);
    return (low & ~in[2]) | (high & in[2]);
}

static const uint8_t PIN_TABLES[3] = {0xaa, 0xcc, 0xf0};

static bool merge_cuts(const Cut *a, const Cut *b, const int32_t literals[2], Cut *merged) {
    uint8_t of_a[3] = {0}, of_b[3] = {0};
    *merged = (Cut){0};
    for (int i = 0, j = 0; i < a->size || j < b->size; merged->size++) {
        if (merged->size == 3) return false;
        int32_t x = i < a->size ? a->leaves[i] : INT32_MAX;
        int32_t y = j < b->size ? b->leaves[j] : INT32_MAX;
        merged->leaves[merged->size] = MIN(x, y);
        if (x <= y) of_a[i++] = PIN_TABLES[merged->size];
        if (y <= x) of_b[j++] = PIN_TABLES[merged->size];
    }
    merged->table = (compose(a->table, of_a) ^ -(literals[0] & 1)) &
                    (compose(b->table, of_b) ^ -(literals[1] & 1));
    return true;
}

static int64_t area_of(const Graph *graph, const Cut *cut) {
    int64_t area = AREA_UNIT * (2 + cut->size); /* a gate costs what it loads and stores */
    for (int pin = 0; pin < 3; pin++) area += graph->nodes[cut->leaves[pin]].share;
    return area;
}

static void keep_cut(Node *node, const Cut *cut) {
    for (int at = 0; at < node->cut_count; at++)
        if (!memcmp(node->cuts[at].leaves, cut->leaves, sizeof cut->leaves)) return;
    int at = node->cut_count;
    if (at < CUTS) node->cut_count++;
    else if (node->cuts[--at].area <= cut->area) return;
    for (; at && node->cuts[at - 1].area > cut->area; at--) node->cuts[at] = node->cuts[at - 1];
    node->cuts[at] = *cut;
}

static void choose_cut(Graph *graph, Node *node) {
    for (int at = 0; at < node->cut_count; at++) {
        node->cuts[at].area = area_of(graph, &node->cuts[at]);
        if (!at || node->cuts[at].area < node->best.area) node->best = node->cuts[at];
    }
    node->share = node->best.area / MAX(1, node->uses ? node->uses : node->fanout);
}

static void find_cuts(Graph *graph, int at) {
    const int32_t *literals = graph->fanins[at];
    const Node *a = &graph->nodes[literals[0] >> 1], *b = &graph->nodes[literals[1] >> 1];
    Cut just_a = {{literals[0] >> 1}, 1, 0xaa, 0}, just_b = {{literals[1] >> 1}, 1, 0xaa, 0}, cut;
    for (int i = -1; i < a->cut_count; i++)
        for (int j = -1; j < b->cut_count; j++)
            if (merge_cuts(i < 0 ? &just_a : &a->cuts[i], j < 0 ? &just_b : &b->cuts[j], literals,
                           &cut)) {
                cut.area = area_of(graph, &cut);
                keep_cut(&graph->nodes[at], &cut);
            }
    choose_cut(graph, &graph->nodes[at]);
}

static void count_uses(Graph *graph) {
    Node *nodes = graph->nodes;
    for (int at = 0; at < graph->count; at++) nodes[at].uses = nodes[at].rooted;
    for (int at = graph->count; at--;)
        for (int pin = 0; nodes[at].uses && pin < nodes[at].best.size; pin++)
            nodes[nodes[at].best.leaves[pin]].uses++;
}

static void cover(Graph *graph) {
    Node *nodes = graph->nodes;
    for (int at = graph->count; at--;) {
        nodes[at].fanout += nodes[at].rooted;
        for (int pin = 0; nodes[at].fanout && is_gate(graph, at) && pin < 2; pin++)
            nodes[graph->fanins[at][pin] >> 1].fanout++;
    }
    for (int at = 0; at < graph->count; at++)
        if (nodes[at].fanout && is_gate(graph, at)) find_cuts(graph, at);
    count_uses(graph);
    for (int pass = 0; pass < 2; pass++) {
        for (int at = 0; at < graph->count; at++)
            if (nodes[at].cut_count) choose_cut(graph, &nodes[at]);
        count_uses(graph);
    }
}

/* Reorders the pins and inverts the output to reach the least table: fewer kinds, longer batches.
 */
static void normalize(Graph *graph, Node *node) {
    static const int ORDERS[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                     {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    Cut cut = node->best;
    int least = INT32_MAX;
    for (int order = 0; order < 6; order++) {
        const int *pins = ORDERS[order];
        uint8_t in[3];
        for (int pin = 0; pin < 3; pin++)
            in[pin] = PIN_TABLES[pins[pin]] ^ -graph->nodes[cut.leaves[pin]].inverted;
        uint8_t table = compose(cut.table, in);
        bool inverted = table & 1;
        table ^= -inverted;
        int rank = table + (table >> 4 == (table & 15) ? 0 : 256); /* best if pin 2 is not read */
        if (rank >= least) continue;
        least = rank;
        node->inverted = inverted;
        node->best.table = table;
        for (int pin = 0; pin < 3; pin++) node->best.leaves[pins[pin]] = cut.leaves[pin];
    }
}

/* List scheduling: always the kind with the most gates ready. Looking no further than WINDOW
   gates ahead keeps the live values few enough to stay in cache. */
static int *schedule(Graph *graph, const int *gates, int count) {
    Arena *arena = &graph->arena;
    int *order = NEW(arena, int, count), *waiting = NEW(arena, int, count);
    int *first_reader = NEW(arena, int, graph->count),
        *next_reader = NEW(arena, int, 3 * count + 1);
    int *next_ready = NEW(arena, int, count), first_ready[128] = {0}, ready[128] = {0};
    for (int at = 0; at < count; at++) {
        waiting[at] = 1; /* for the window */
        for (int pin = 0; pin < 3; pin++) {
            int leaf = graph->nodes[gates[at]].best.leaves[pin], edge = 3 * at + pin + 1;
            if (!is_gate(graph, leaf)) continue;
            waiting[at]++;
            next_reader[edge] = first_reader[leaf];
            first_reader[leaf] = edge;
        }
    }
#define RELEASE(at)                                            \
    if (!--waiting[at]) {                                      \
        int its_kind = graph->nodes[gates[at]].best.table / 2; \
        next_ready[at] = first_ready[its_kind];                \
        first_ready[its_kind] = at;                            \
        ready[its_kind]++;                                     \
    }
    for (int placed = 0, admitted = 0; placed < count;) {
        for (; admitted < MIN(count, placed + WINDOW); admitted++) RELEASE(admitted)
        int kind = 0;
        for (int other = 1; other < 128; other++)
            if (ready[other] > ready[kind]) kind = other;
        int batch = ready[kind], at = first_ready[kind];
        ready[kind] = 0;
        for (int left = batch; left--; at = next_ready[at]) order[placed + left] = gates[at];
        for (; batch--; placed++)
            for (int edge = first_reader[order[placed]]; edge; edge = next_reader[edge])
                RELEASE((edge - 1) / 3)
    }
#undef RELEASE
    return order;
}

static void emit(Program *program, uint8_t table, uint32_t out, const uint32_t in[3]) {
    const uint32_t bytes = sizeof(Plane);
    program->tables[program->gate_count] = table;
    program->gates[program->gate_count++] =
        (Gate){bytes * out, {bytes * in[0], bytes * in[1], bytes * in[2]}};
}

/* A slot is used again as soon as its last reader has run. A root is never read for the last time.
 */
static void emit_gates(Graph *graph, const int *order, int count, Program *program) {
    uint32_t *spare = NEW(&graph->arena, uint32_t, count), in[3];
    for (int at = 0, spares = 0; at < count; at++) {
        Node *node = &graph->nodes[order[at]];
        for (int pin = 0; pin < 3; pin++) {
            int leaf = node->best.leaves[pin];
            in[pin] = graph->nodes[leaf].slot;
            if (is_gate(graph, leaf) && !--graph->nodes[leaf].uses) spare[spares++] = in[pin];
        }
        node->slot = spares ? spare[--spares] : (uint32_t)program->slots++;
        emit(program, node->best.table, node->slot, in);
    }
}

/* Fills `program`, whose roots come in as literals of the graph, and which has space for a gate
   for each node and root. Returns a variable that is needed but not listed, or else 0. */
EXPORT int64_t map_circuit(Program *program, const int32_t (*fanins)[2], int64_t node_count,
                           const int32_t *variables) {
    Graph graph = {.fanins = fanins, .count = (int)node_count};
    Node *nodes = graph.nodes = NEW(&graph.arena, Node, node_count);
    program->slots = 1 + program->inputs + program->free + program->registers + program->loaded;
    for (uint32_t slot = 1; slot < program->slots; slot++)
        nodes[variables[slot - 1] >> 1].slot = slot;
    for (int at = 0; at < program->root_count; at++) nodes[program->roots[at] >> 1].rooted = true;
    cover(&graph);

    int *gates = NEW(&graph.arena, int, node_count), count = 0, unlisted = 0;
    for (int at = 1; at < node_count; at++) {
        if (!nodes[at].uses) continue;
        if (is_gate(&graph, at)) normalize(&graph, &nodes[gates[count++] = at]);
        else if (!nodes[at].slot) unlisted = 2 * at;
    }
    emit_gates(&graph, schedule(&graph, gates, count), count, program);

    for (int at = 0; at < program->root_count; at++) {
        uint32_t literal = program->roots[at], slot = nodes[literal >> 1].slot;
        if (slot > program->inputs + program->free && !is_gate(&graph, literal >> 1)) {
            /* A register is copied, so that the clock edge does not change the root. */
            emit(program, PIN_TABLES[0], (uint32_t)program->slots, (uint32_t[3]){slot});
            slot = (uint32_t)program->slots++;
        }
        program->roots[at] = 2 * slot + ((literal & 1) ^ nodes[literal >> 1].inverted);
    }
    free_arena(graph.arena);
    return unlisted;
}
