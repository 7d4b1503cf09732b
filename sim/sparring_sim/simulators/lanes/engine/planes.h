/* A plane is one bit of every lane. Its size is fixed, so that no result depends on the machine. */

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __AVX512F__
#include <immintrin.h>
#endif

#define EXPORT __attribute__((visibility("default")))
#define INLINE static inline __attribute__((always_inline))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { GROUPS = 8, LANES = 64 * GROUPS };

typedef uint64_t Plane __attribute__((vector_size(8 * GROUPS), aligned(8 * GROUPS), may_alias));

/* As much of a plane as the machine holds in a register: hot loops go a part at a time. */
#if defined(__AVX512F__)
#define PART_BYTES 64
#elif defined(__AVX2__)
#define PART_BYTES 32
#else
#define PART_BYTES 16
#endif
typedef uint64_t Part __attribute__((vector_size(PART_BYTES), may_alias));
enum { PARTS = sizeof(Plane) / sizeof(Part) };
#define PART(plane, part) (((Part *)&(plane))[part])
#define EACH_PART(part) _Pragma("GCC unroll 4") for (int part = 0; part < PARTS; part++)

#define NONE ((Plane){0})
#define ALL (~NONE)

INLINE int words_for(int64_t bits) { return (int)((bits + 63) / 64); }
INLINE Part blend(Part where, Part these, Part others) {
    return others ^ ((these ^ others) & where);
}
INLINE bool has_lane(const Plane *plane, int lane) {
    return (*plane)[lane >> 6] >> (lane & 63) & 1;
}
INLINE void add_lane(Plane *plane, int lane) { (*plane)[lane >> 6] |= 1ull << (lane & 63); }

INLINE bool any(Plane plane) {
#ifdef __AVX512F__
    return _mm512_test_epi64_mask((__m512i)plane, (__m512i)plane);
#else
    uint64_t bits = 0;
    for (int group = 0; group < GROUPS; group++) bits |= plane[group];
    return bits;
#endif
}

INLINE int count_lanes(Plane plane) {
#ifdef __AVX512VPOPCNTDQ__
    return (int)_mm512_reduce_add_epi64(_mm512_popcnt_epi64((__m512i)plane));
#else
    int count = 0;
    for (int group = 0; group < GROUPS; group++) count += __builtin_popcountll(plane[group]);
    return count;
#endif
}

/* The first lane at or after `from`, going round. The plane has one. */
static int lane_from(const Plane *plane, int from) {
    int group = from % LANES >> 6;
    uint64_t bits = (*plane)[group] & ~0ull << (from & 63);
    while (!bits) bits = (*plane)[group = (group + 1) % GROUPS];
    return 64 * group + __builtin_ctzll(bits);
}

/* A block is 64 planes. Transposed, it holds a word for each lane. */
#define LANE_WORD(block, lane) ((block)[(lane) & 63][(lane) >> 6])

/* Three of the six rounds of a 64 by 64 transposition, on eight planes `stride` apart. */
INLINE void exchange(Plane *planes, int stride) {
    EACH_PART (part) {
        Part rows[8];
#pragma GCC unroll 8
        for (int row = 0; row < 8; row++) rows[row] = PART(planes[row * stride], part);
#pragma GCC unroll 3
        for (int round = 0; round < 3; round++) {
            int apart = 1 << round, shift = apart * stride;
            uint64_t low = ~0ull / ((1ull << shift) + 1);
#pragma GCC unroll 8
            for (int row = 0; row < 8; row++) {
                if (row & apart) continue;
                Part moved = (rows[row] >> shift ^ rows[row + apart]) & low;
                rows[row] ^= moved << shift;
                rows[row + apart] ^= moved;
            }
        }
#pragma GCC unroll 8
        for (int row = 0; row < 8; row++) PART(planes[row * stride], part) = rows[row];
    }
}

static void transpose(Plane *block) {
    for (int at = 0; at < 8; at++) exchange(block + 8 * at, 1);
    for (int at = 0; at < 8; at++) exchange(block + at, 8);
}

/* SplitMix64. */
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ull
INLINE uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
    x = (x ^ x >> 27) * 0x94d049bb133111ebull;
    return x ^ x >> 31;
}
INLINE uint64_t random_word(uint64_t *dice) { return scramble(*dice += GOLDEN_RATIO); }
INLINE uint32_t below(uint64_t *dice, uint32_t limit) {
    return (uint32_t)((random_word(dice) >> 32) * limit >> 32);
}
INLINE bool one_in(uint64_t *dice, uint32_t chances) { return !below(dice, chances); }

/* Memory that is freed all at once. Each allocation begins with a link to the one before. */
typedef struct {
    void *last;
} Arena;

static void *allocate(Arena *arena, size_t bytes) {
    void **start = calloc(1, bytes + 2 * sizeof(Plane));
    if (!start) {
        fputs("sparring: out of memory\n", stderr);
        _Exit(2);
    }
    *start = arena->last;
    arena->last = start;
    return (void *)(((uintptr_t)(start + 1) + sizeof(Plane) - 1) & -sizeof(Plane));
}
#define NEW(arena, Type, count) ((Type *)allocate(arena, sizeof(Type) * (size_t)(count)))

static void free_arena(Arena arena) {
    for (void **block = arena.last, **before; block; block = before) {
        before = *block;
        free(block);
    }
}
