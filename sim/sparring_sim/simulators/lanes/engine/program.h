/* A circuit as a list of three-input gates over numbered slots, and the loop that runs it. */

typedef struct {
    uint32_t out, in[3];
} Gate; /* byte offsets of slots */

/* Mirrored in arrays.py, as Access is. A bank is up to 64 bits of every word of a memory. */
typedef struct {
    int64_t width, levels; /* of its tree */
    int64_t ones, unknown; /* the initial word, wherever the table says nothing */
    int64_t table_size;
    const uint64_t (*table)[2]; /* by address: the initial word, and its bits that are unknown */
} Bank;

/* A read or an update of a bank. The address is in consecutive roots. */
typedef struct {
    int64_t bank, stage, address_root, address_bits; /* no address, -1, means every word */
    int64_t first; /* a read's first slot; an update's roots, for bits that were 0 and then 1 */
} Access;

/* Mirrored in program.py. Slot 0 is false; the inputs, free variables and registers follow, and
   then the words that are read from memories. The memories' roots come after `root_count`. */
typedef struct {
    int64_t inputs, free, registers, slots, gate_count, root_count;
    int64_t loaded, memory_roots, bank_count, read_count, access_count;
    Gate *gates;
    uint8_t *tables; /* by gate: bit a + 2b + 4c is its value; always even */
    uint32_t *roots; /* twice a slot, plus 1 if inverted; the registers' next values are first */
    int8_t *initial; /* by register: 0, 1, or -1 if it is free */
    void (*compiled)(Plane *slots, const bool *wanted); /* the gates as machine code, or NULL */
    const Bank *banks;
    const Access *accesses; /* the reads, by stage; then the updates */
} Program;

/* Gates of one kind run together, so that the branch that picks the kind is seldom taken. */
typedef struct {
    uint32_t table, count;
} Batch;

typedef struct {
    const Program *program;
    Plane *slots, *inputs, *free, *registers;
    Gate *gates;
    Batch *batches;
    int gate_count, batch_count;
    bool *wanted; /* by root */
    bool *live;   /* by slot */
} Machine;

/* Keeps only the gates that the wanted roots need. */
static void select_gates(Machine *machine) {
    const Program *program = machine->program;
    if (program->compiled) return;
    bool *live = memset(machine->live, 0, program->slots);
    for (int root = 0; root < program->root_count + program->memory_roots; root++)
        live[program->roots[root] >> 1] |= root >= program->root_count || machine->wanted[root];
    /* Filled from the end, since liveness flows backwards. */
    Gate *gate = machine->gates + program->gate_count;
    Batch *batch = machine->batches + program->gate_count;
    for (int at = (int)program->gate_count; at--;) {
        Gate candidate = program->gates[at];
        if (!live[candidate.out / sizeof(Plane)]) continue;
        live[candidate.out / sizeof(Plane)] = false;
        for (int pin = 0; pin < 3; pin++) live[candidate.in[pin] / sizeof(Plane)] = true;
        *--gate = candidate;
        if (batch->count && batch->table == program->tables[at]) batch->count++;
        else *--batch = (Batch){program->tables[at], 1};
    }
    machine->gate_count = (int)(machine->gates + program->gate_count - gate);
    machine->batch_count = (int)(machine->batches + program->gate_count - batch);
}

static void build_machine(Machine *machine, const Program *program, Arena *arena) {
    machine->program = program;
    machine->slots = NEW(arena, Plane, program->slots);
    machine->inputs = machine->slots + 1;
    machine->free = machine->inputs + program->inputs;
    machine->registers = machine->free + program->free;
    machine->gates = NEW(arena, Gate, program->gate_count);
    machine->batches = NEW(arena, Batch, program->gate_count + 1);
    machine->live = NEW(arena, bool, program->slots);
    machine->wanted = memset(NEW(arena, bool, program->root_count), true, program->root_count);
    select_gates(machine);
}

INLINE Part of_two(int table, Part a, Part b) {
    Part value;
    switch (table & 1 ? table ^ 15 : table) {
    case 2: value = a & ~b; break;
    case 4: value = ~a & b; break;
    case 6: value = a ^ b; break;
    case 8: value = a & b; break;
    case 10: value = a; break;
    case 12: value = b; break;
    case 14: value = a | b; break;
    default: value = (Part){0};
    }
    return table & 1 ? ~value : value;
}

/* `table` is a constant here, so this folds to an instruction or a few. */
INLINE Part of_three(int table, Part a, Part b, Part c) {
    int low = table & 15, high = table >> 4;
    if (high == 15) return of_two(low, a, b) | c;
    if (high == 0) return of_two(low, a, b) & ~c;
    return of_two(low, a, b) ^ (c & of_two(low ^ high, a, b));
}

#define SLOT(offset) (((Part *)(slots + (offset)))[part])
#define KIND(table)                                                                    \
    case (table) / 2:                                                                  \
        do {                                                                           \
            size_t out = gate->out, a = gate->in[0], b = gate->in[1], c = gate->in[2]; \
            EACH_PART (part) SLOT(out) = of_three(table, SLOT(a), SLOT(b), SLOT(c));   \
        } while (++gate < end);                                                        \
        break;
#define KINDS_4(table) \
    KIND(table)        \
    KIND(table + 2)    \
    KIND(table + 4)    \
    KIND(table + 6)
#define KINDS_16(table) \
    KINDS_4(table)      \
    KINDS_4(table + 8)  \
    KINDS_4(table + 16) \
    KINDS_4(table + 24)
#define KINDS_64(table)  \
    KINDS_16(table)      \
    KINDS_16(table + 32) \
    KINDS_16(table + 64) \
    KINDS_16(table + 96)

static __attribute__((noinline)) void evaluate(const Machine *machine) {
    if (machine->program->compiled) {
        machine->program->compiled(machine->slots, machine->wanted);
        return;
    }
    char *slots = (char *)machine->slots;
    const Gate *gate = machine->gates + machine->program->gate_count - machine->gate_count;
    const Batch *last = machine->batches + machine->program->gate_count;
    for (const Batch *batch = last - machine->batch_count; batch < last; batch++) {
        const Gate *end = gate + batch->count;
        switch (batch->table / 2 & 127) {
            KINDS_64(0)
            KINDS_64(128)
        }
    }
}

INLINE Plane root_value(const Machine *machine, int64_t root) {
    uint32_t literal = machine->program->roots[root];
    return machine->slots[literal >> 1] ^ -(uint64_t)(literal & 1);
}

/* No root lies in a register's slot, so the order does not matter. */
static void clock_edge(Machine *machine, Plane lanes) {
    Plane *registers = machine->registers, *slots = machine->slots;
    const uint32_t *roots = machine->program->roots;
    bool everywhere = !any(~lanes);
    for (int64_t at = 0, count = machine->program->registers; at < count; at++) {
        uint32_t root = roots[at];
        EACH_PART (part) {
            Part next = PART(slots[root >> 1], part) ^ -(uint64_t)(root & 1);
            if (!everywhere) next = blend(PART(lanes, part), next, PART(registers[at], part));
            PART(registers[at], part) = next;
        }
    }
}
