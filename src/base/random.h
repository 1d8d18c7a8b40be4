/* random.h: SplitMix64 (Steele, Lea and Flood). The same seed gives the same numbers on every machine. */
#ifndef UW_RANDOM_H
#define UW_RANDOM_H

#include <stdint.h>

typedef struct {
    uint64_t state;
} uw_random;

static inline uint64_t uw_scramble(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static inline uint64_t uw_random_next(uw_random *random) {
    return uw_scramble(random->state += 0x9e3779b97f4a7c15U);
}

/* From 0 to `most`, both included. */
static inline uint64_t uw_random_up_to(uw_random *random, uint64_t most) {
    if (most == 0)
        return 0;
    uint64_t bits = uw_random_next(random);
    if (most < UINT32_MAX)
        return ((bits >> 32) * (most + 1)) >> 32;
    return most == UINT64_MAX ? bits : bits % (most + 1);
}

#endif
