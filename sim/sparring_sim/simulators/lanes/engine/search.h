/* What an exploring run is asked for, and all that it holds. */

enum { KEPT_SEQUENCES = 4, PIECE_BITS = 4 };

/* Mirrored in explorer.py. The program's roots are the registers, `assume`, the bad states, the
   covers, the toggling output bits, and the nodes to hash, in that order. */
typedef struct {
    int64_t bad_states, covers, toggles, hashed;
    int64_t ports, words, pieces, whole_pieces;
    int64_t cycles, longest, samples;
    uint64_t seed;
    const Span *word_spans;  /* the ports, then the registers' words */
    const Span *piece_spans; /* of up to PIECE_BITS registers; whole words are first */
    const int64_t *odds;     /* running totals of the whole words' chances to be in a cross */
    const bool *rare;        /* by port */
    /* Results. */
    int64_t *hits;    /* by cover; then rises and falls by register and toggling bit */
    int64_t *firings; /* by bad state: as the first in its sequence, and later */
    uint64_t *hashes; /* by hashed node */
    uint64_t *sample_rows;
    int64_t *sample_ends;
    int64_t simulated, reached, sample_count, ordinary_samples;
} Request;

/* What the bins of a shelf are: covers and toggles, values of a piece, or values of a cross. */
enum { EVENTS, VALUES, CROSSES, KINDS };

/* Several pieces of state, whose values are looked at together. */
typedef struct {
    int32_t slots[64]; /* 0 where there are fewer */
    uint64_t salt;
    uint32_t values[2]; /* how many have been seen, in clean lanes and in failed ones */
} Cross;

/* A snapshot to take once the clock edge has passed. */
typedef struct {
    uint32_t bin;
    int lane;
} Deferred;

typedef struct {
    Stimulus stimulus;
    History history;
    Memories memories;
    Plane running;               /* lanes that take this step */
    Plane ending[LONGEST_EPOCH]; /* by step: lanes that must stop before it */
    Plane expiring;              /* lanes that restart after this epoch */
    Plane continuing;            /* lanes with a cycle behind them since their restart */
    Arena arena;
    Machine machine;
    Request *request;
    uint64_t dice;

    /* A lane's state is its registers and these: last inputs, fired bad states, and `failed`. */
    Plane *carried, *fired, *failed;
    int state_bits, state_words;
    Plane *past;    /* of the inputs, for `recall_inputs` */
    Plane *loading; /* a block for each word of state */

    Trail trails[LANES];
    int32_t life[LANES];  /* epochs until it restarts, or takes new distributions if it is unbroken */
    int32_t stuck[LANES]; /* epochs without a legal cycle */
    int lanes, planned_lanes, unbroken_lanes, step;
    int64_t steps, most_steps;

    Shelf shelves[2][KINDS]; /* of clean lanes, and of failed ones */
    Cross *crosses;
    int64_t credit[KINDS], turn[KINDS];
    Deferred *deferred;
    int deferred_count;

    int *open_covers, open_cover_count, *open_toggles, open_toggle_count;
    bool roots_changed;
    Plane *shown; /* by toggling output bit: its value on the last legal cycle */
    Plane *hashes;

    Trail *kept; /* KEPT_SEQUENCES for each of `firings`, shortest first; then one by cover */
    bool *witness_failed;
    Trail longest_trail;
    int64_t sampled;
} Search;

INLINE int64_t assume_root(const Search *search) { return search->machine.program->registers; }
INLINE int64_t bad_state_roots(const Search *search) { return assume_root(search) + 1; }
INLINE int64_t cover_roots(const Search *search) {
    return bad_state_roots(search) + search->request->bad_states;
}
INLINE int64_t toggle_roots(const Search *search) {
    return cover_roots(search) + search->request->covers;
}
INLINE int64_t hashed_roots(const Search *search) {
    return toggle_roots(search) + search->request->toggles;
}

INLINE Trail *witnesses(const Search *search) {
    return search->kept + 2 * KEPT_SEQUENCES * search->request->bad_states;
}

/* The lane's sequence up to the first `steps` of this epoch. It holds no reference yet. */
static Trail trail_of(const Search *search, int lane, int steps) {
    Trail trail = search->trails[lane];
    trail.steps = steps;
    if (!search->stimulus.assumes) trail.cycles += steps;
    else
        while (steps--) trail.cycles += has_lane(&search->history.legal[steps], lane);
    return trail;
}

INLINE Plane *state_plane(const Search *search, int bit) {
    int registers = (int)search->machine.program->registers;
    return bit < registers ? search->machine.registers + bit : search->carried + (bit - registers);
}
