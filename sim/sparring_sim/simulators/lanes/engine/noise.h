/* Random planes, from a lagged Fibonacci generator whose state fits in registers. Its rotation
   brings in another lane's bit at each draw, so the draws of one lane are independent. */

enum { LAG = 5 };

typedef struct {
    Plane lags[LAG];
} Noise;

/* One part of the noise, taken out while a loop draws on it. */
typedef struct {
    Part a, b, c, d, e;
} Stream;

static void seed_noise(Noise *noise, uint64_t *dice) {
    for (int lag = 0; lag < LAG; lag++)
        for (int group = 0; group < GROUPS; group++) noise->lags[lag][group] = random_word(dice);
}

INLINE Stream open_stream(const Noise *noise, int part) {
    const Plane *lags = noise->lags;
    return (Stream){PART(lags[0], part), PART(lags[1], part), PART(lags[2], part),
                    PART(lags[3], part), PART(lags[4], part)};
}

INLINE void close_stream(Noise *noise, int part, Stream stream) {
    PART(noise->lags[0], part) = stream.a;
    PART(noise->lags[1], part) = stream.b;
    PART(noise->lags[2], part) = stream.c;
    PART(noise->lags[3], part) = stream.d;
    PART(noise->lags[4], part) = stream.e;
}

INLINE Part draw(Stream *stream) {
    Part fresh = (stream->a << 23 | stream->a >> 41) + stream->c;
    *stream = (Stream){stream->b, stream->c, stream->d, stream->e, fresh};
    return fresh;
}

/* Each lane, with a chance of one in 2 ** halvings. */
INLINE Part chance(Stream *stream, int halvings) {
    Part lanes = draw(stream);
#pragma GCC unroll 4
    for (int more = 1; more < halvings; more++) lanes &= draw(stream);
    return lanes;
}

static void fill_with_noise(Noise *noise, Plane *planes, int64_t count) {
    for (int part = 0; part < PARTS; part++) {
        Stream stream = open_stream(noise, part);
        for (int64_t at = 0; at < count; at++) PART(planes[at], part) = draw(&stream);
        close_stream(noise, part, stream);
    }
}
