/* Inputs for every lane at once. A distribution is a plane too: the lanes that have it. */

typedef struct {
    int32_t start, width;
} Span; /* of slots */

typedef struct {
    Plane slow, slower, frozen; /* changes on one cycle in 8, in 64, or never */
    /* Of a 1-bit port: it leaves its resting level on one cycle in 2, 8 or 64, or never. */
    Plane rests_high, sparse, sparser, resting;
    /* Of a wider port. Other lanes take `fixed`, with noise in the bits that are `open`. */
    Plane copies, counts, one_hot;
    Plane nudges; /* adds or takes 1 now and then */
    Plane mixes;  /* breaks its distribution on one cycle in 4 */
    Plane wary;   /* keeps its last legal value, because it may be what made a cycle illegal */
    Plane *open, *fixed;
    Span partner; /* the input or register that it copies */
    int hot_bit;  /* of the one-hot lanes, on this step */
    int start, width;
    bool rare;
} Port;

typedef struct {
    Noise noise;
    Plane refused; /* the last cycle was illegal */
    Plane learns;  /* becomes wary of some ports when it is refused */
    bool assumes;
    Port *ports;
    const Span *words; /* the ports, then the registers' words */
    int port_count, word_count;
    Plane *last; /* by input bit: its value on the last legal cycle */
} Stimulus;

/* Who takes new distributions, and what sort of sequence is wanted of them. */
typedef struct {
    Plane lanes;
    Plane quiet;     /* every 1-bit input rests */
    Plane resetting; /* the rare inputs may be high */
} Restart;

static void build_stimulus(Stimulus *stimulus, const bool *rare, uint64_t *dice, Arena *arena) {
    seed_noise(&stimulus->noise, dice);
    stimulus->ports = NEW(arena, Port, stimulus->port_count);
    for (int at = 0; at < stimulus->port_count; at++) {
        Port *port = &stimulus->ports[at];
        port->partner = stimulus->words[at];
        port->start = port->partner.start - 1;
        port->width = port->partner.width;
        port->rare = rare[at];
        port->open = NEW(arena, Plane, port->width);
        port->fixed = NEW(arena, Plane, port->width);
    }
}

#define CHANCE(halvings) chance(stream, halvings)
#define DISTRIBUTION(name) PART(port->name, part)
#define ADOPT(name, value) (DISTRIBUTION(name) = blend(lanes, value, DISTRIBUTION(name)))

/* Distributions that a lane has on all its ports at once. */
typedef struct {
    Part lanes, quiet, resetting;
    Part plain;   /* every input is uniform */
    Part all_low; /* quiet, and every 1-bit input rests low */
    Part still;   /* quiet, and wider inputs keep their value */
    Part zero;    /* still, at zero */
} Mode;

/* Draws are made one to a statement, because C leaves the order within an expression open. */
INLINE void redraw_strobe(Port *port, Stream *stream, int part, const Mode *mode) {
    Part lanes = mode->lanes, varied = ~mode->plain;
    Part high = CHANCE(1), resting = CHANCE(2), sparse = CHANCE(1), sparser = CHANCE(2);
    Part slow = CHANCE(3), slower = CHANCE(2);
    if (port->rare) {
        ADOPT(resting, ~mode->resetting | resting);
        ADOPT(sparse, ~slow);
        ADOPT(sparser, high & ~slow);
        return;
    }
    ADOPT(rests_high, high & ~mode->all_low);
    ADOPT(resting, (resting & varied) | mode->quiet);
    ADOPT(sparse, sparse & varied);
    ADOPT(sparser, sparse & sparser & varied);
    ADOPT(slow, slow & varied & ~mode->quiet);
    ADOPT(slower, slow & slower & varied & ~mode->quiet);
}

INLINE void redraw_word(Port *port, Stream *stream, int part, const Mode *mode) {
    Part lanes = mode->lanes, still = mode->still, varied = ~mode->plain & ~still;
    Part slow = CHANCE(2) & varied;
    ADOPT(slow, slow);
    ADOPT(slower, slow & CHANCE(2));
    ADOPT(frozen, (CHANCE(5) & varied) | (still & ~mode->zero));
    Part copies = CHANCE(3) & varied, counts = CHANCE(4) & varied & ~copies;
    ADOPT(copies, copies);
    ADOPT(counts, counts);
    ADOPT(one_hot, CHANCE(4) & varied & ~copies & ~counts);
    ADOPT(nudges, CHANCE(2) & varied);
    ADOPT(mixes, CHANCE(1) & varied);

    /* The bits above the open ones are zeros, ones, a signed limit or any constant. */
    Part uniform = CHANCE(2), open = ~CHANCE(2) & ~still;
    uniform = (uniform | CHANCE(3) | mode->plain) & ~still;
    Part ones = CHANCE(2), signed_limit = CHANCE(3), arbitrary = CHANCE(2), short_run = CHANCE(1);
    int scale = MAX(1, 30 - __builtin_clz(port->width));
    for (int bit = 0; bit < port->width; bit++) {
        if (bit == port->width - 1) ones ^= signed_limit;
        ADOPT(open[bit], open | uniform);
        ADOPT(fixed[bit], blend(arbitrary, CHANCE(1), ones) & ~mode->zero);
        Part closing = CHANCE(scale);
        open &= ~blend(short_run, CHANCE(2), closing);
    }
}

static void draw_distributions(Stimulus *stimulus, const Restart *restarting) {
    for (int part = 0; part < PARTS; part++) {
        Stream opened = open_stream(&stimulus->noise, part), *stream = &opened;
        Mode mode = {.lanes = PART(restarting->lanes, part),
                     .quiet = PART(restarting->quiet, part),
                     .resetting = PART(restarting->resetting, part)};
        mode.plain = CHANCE(4) & ~mode.quiet;
        mode.all_low = mode.quiet & ~CHANCE(2);
        mode.still = mode.quiet & CHANCE(1);
        mode.zero = mode.still & CHANCE(1);
        PART(stimulus->learns, part) = blend(mode.lanes, CHANCE(1), PART(stimulus->learns, part));
        for (Port *port = stimulus->ports; port < stimulus->ports + stimulus->port_count; port++)
            if (port->width == 1) redraw_strobe(port, stream, part, &mode);
            else if (port->width) redraw_word(port, stream, part, &mode);
        close_stream(&stimulus->noise, part, opened);
    }
}

/* The nearest in width of a few other inputs, or of a few registers. */
static void choose_partner(Stimulus *stimulus, int at, uint64_t *dice) {
    Port *port = &stimulus->ports[at];
    if (port->width < 2) return;
    int registers = stimulus->word_count - stimulus->port_count, nearest = INT32_MAX;
    bool stored = registers && one_in(dice, 2);
    for (int tries = 0; tries < 4; tries++) {
        int other = stored ? stimulus->port_count + (int)below(dice, registers)
                           : (int)below(dice, stimulus->port_count);
        int distance = abs(stimulus->words[other].width - port->width);
        if (other == at || distance >= nearest) continue;
        nearest = distance;
        port->partner = stimulus->words[other];
    }
}

INLINE void drive_word(const Port *port, Stream *stream, int part, Plane *slots, const Plane *last,
                       Part changing, Part retrying) {
    Part breaking = (DISTRIBUTION(mixes) & CHANCE(2)) | retrying;
    Part x = CHANCE(1), y = CHANCE(1), z = CHANCE(1);
    /* Instead of the distribution: 3 in 8 uniform, and 1 each a copy, a count, one-hot, ones and zeros. */
    Part uniform = breaking & x & (y | z), ones = breaking & ~x & y & z;
    Part copying = blend(breaking, x & ~y & ~z, DISTRIBUTION(copies));
    Part counting = blend(breaking, ~x & y & ~z, DISTRIBUTION(counts));
    Part hot = blend(breaking, ~x & ~y & z, DISTRIBUTION(one_hot));
    Part distributed = ~(breaking | copying | counting | hot);
    Part down = blend(DISTRIBUTION(counts) & ~DISTRIBUTION(nudges), DISTRIBUTION(fixed[0]), CHANCE(1));
    Part carry = ((DISTRIBUTION(nudges) | breaking) & CHANCE(2)) | counting;

    Plane *inputs = slots + 1 + port->start;
    const Plane *open = port->open, *fixed = port->fixed;
    Span partner = port->partner;
    for (int bit = 0, width = port->width, hot_bit = port->hot_bit; bit < width; bit++) {
        Part before = PART(last[bit], part);
        Part noisy = (PART(open[bit], part) & distributed) | uniform;
        Part value = (CHANCE(1) & noisy) ^ (PART(fixed[bit], part) & distributed);
        value |= ones | (hot & -(uint64_t)(bit == hot_bit)) | (before & counting);
        value |= PART(slots[(partner.start + bit) & -(bit < partner.width)], part) & copying;
        PART(inputs[bit], part) = blend(changing, value ^ carry, before);
        carry &= value ^ down;
    }
}

INLINE Part drive_strobe(const Port *port, Stream *stream, int part, Part retrying) {
    Part half = CHANCE(1), quarter = CHANCE(2), eighth = CHANCE(3);
    Part leaving = half & (~DISTRIBUTION(sparse) | quarter) & (~DISTRIBUTION(sparser) | eighth) & ~DISTRIBUTION(resting);
    return blend(retrying, half, leaving ^ DISTRIBUTION(rests_high));
}

/* After an illegal cycle a lane goes back to the last legal values, on some ports or on all, and
   tries something new on the rest. One that learns stays back for a while on those ports, and so
   comes to move only the ports whose distributions are legal. */
static void drive_inputs(Stimulus *stimulus, Plane *slots, uint64_t *dice) {
    Port *ports = stimulus->ports, *end = ports + stimulus->port_count;
    for (Port *port = ports; port < end; port++)
        if (port->width > 1) port->hot_bit = below(dice, port->width);
    for (int left = (stimulus->port_count + 7) / 8; left--;)
        choose_partner(stimulus, below(dice, stimulus->port_count), dice);
    for (int part = 0; part < PARTS; part++) {
        Stream opened = open_stream(&stimulus->noise, part), *stream = &opened;
        Part refused = PART(stimulus->refused, part), trying = refused & CHANCE(1);
        Part learning = refused & PART(stimulus->learns, part) & ~CHANCE(2);
        trying &= ~learning;
        for (Port *port = ports; port < end; port++) {
            if (port->rare) {
                PART(slots[1 + port->start], part) = drive_strobe(port, stream, part, (Part){0});
                continue;
            }
            const Plane *last = stimulus->last + port->start;
            Part retrying = {0}, changing = ~DISTRIBUTION(slow) | CHANCE(3);
            changing &= (~DISTRIBUTION(slower) | CHANCE(3)) & ~DISTRIBUTION(frozen);
            if (stimulus->assumes) {
                Part half = CHANCE(1), forgetting = CHANCE(5);
                Part daring = DISTRIBUTION(wary) & forgetting;
                DISTRIBUTION(wary) = (DISTRIBUTION(wary) & ~forgetting) | (learning & half);
                retrying = (trying & half) | (daring & CHANCE(1));
                changing = (changing & ~DISTRIBUTION(wary) & (learning | ~refused)) | retrying;
            }
            if (port->width == 1)
                PART(slots[1 + port->start], part) =
                    blend(changing, drive_strobe(port, stream, part, retrying), PART(*last, part));
            else if (port->width) drive_word(port, stream, part, slots, last, changing, retrying);
        }
        close_stream(&stimulus->noise, part, opened);
    }
}

static void hold_inputs(Stimulus *stimulus, const Plane *inputs, int64_t width, Plane lanes) {
    Plane *last = stimulus->last;
    for (int64_t bit = 0; bit < width; bit++)
        EACH_PART (part)
            PART(last[bit], part) =
                blend(PART(lanes, part), PART(inputs[bit], part), PART(last[bit], part));
}

#undef ADOPT
#undef DISTRIBUTION
#undef CHANCE
