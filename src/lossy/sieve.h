/* sieve.h: a set of states that keeps only their hashes, in a fixed space, shared by threads. It may take a
 * new state for an old one. Each state touches one cache line, or in a crowded table its neighbours.
 *
 * Bitstate (Holzmann) is a Bloom filter. The number of bits for a state falls as the table fills: that is
 * safe, since an older state has set all the bits that are still looked at.
 * Hash compaction (Wolper and Leroy; Stern and Dill) keeps 40 bits of each state, twelve to a line. */
#ifndef UW_SIEVE_H
#define UW_SIEVE_H

#include "base/budget.h"
#include "base/random.h"
#include "lossy/keys.h"
#include "unweave.h"

enum { UW_LINE_BITS = 8 * UW_CACHE_LINE, UW_LINE_SLOTS = 12 };

typedef union {
    _Atomic uint64_t words[UW_LINE_BITS / 64];
    struct {
        _Atomic uint32_t count; /* and a flag while the next slot is being filled */
        uint32_t low[UW_LINE_SLOTS];
        uint8_t high[UW_LINE_SLOTS];
    };
} uw_line;

/* What is written often keeps off the cache lines that are only read. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
typedef struct {
    uw_line *lines;
    uint64_t line_count, seed;
    bool is_bitstate, is_shared;
    _Atomic unsigned probes; /* bits for a state */

    /* Kept by uw_sieve_review */
    _Alignas(UW_CACHE_LINE) uint64_t states;
    double fill, omitted; /* the second is an expected number of states */
    uw_random random;
} uw_sieve;

/* Where a state belongs, and what is kept of it. */
typedef struct {
    uw_line *line;
    uint64_t bits;
} uw_mark;

/* What one thread has added since its last review. */
typedef struct {
    uint64_t states, comparisons;
} uw_additions;

bool uw_sieve_init(uw_sieve *sieve, uw_budget *budget, size_t size);
void uw_sieve_free(uw_sieve *sieve, uw_budget *budget);

static inline uw_line *uw_line_for(const uw_sieve *sieve, uint64_t hash) {
#ifdef __SIZEOF_INT128__
    return &sieve->lines[(size_t)((unsigned __int128)hash * sieve->line_count >> 64)];
#else
    return &sieve->lines[(size_t)((hash >> 32) * sieve->line_count >> 32)];
#endif
}

/* Starts fetching the line. The products hide that the hash is linear. */
static inline uw_mark uw_sieve_locate(const uw_sieve *sieve, uw_key hash) {
    uint64_t bits = (hash.bits ^ hash.bits >> 32) * (sieve->seed | 1);
    uw_mark mark = {uw_line_for(sieve, hash.place * (sieve->seed | 1)), bits ^ bits >> 32};
    __builtin_prefetch(mark.line);
    return mark;
}

/* Lists those of the marks that may be new, and returns how many. */
size_t uw_sieve_screen(const uw_sieve *sieve, const uw_mark *marks, size_t count, uint8_t *indexes);
/* Whether the state is new. Of threads that add it at once, only one is told so. */
bool uw_sieve_add(uw_sieve *sieve, uw_mark mark, uw_additions *additions);

/* How many states a thread may add between reviews. */
uint64_t uw_sieve_review_interval(const uw_sieve *sieve);
/* Brings the estimates up to date, and empties `additions`. One thread at a time. */
void uw_sieve_review(uw_sieve *sieve, uw_additions *additions);
/* Whether it can take no more. A Bloom filter always can. */
bool uw_sieve_is_full(const uw_sieve *sieve);
/* Whether a larger table would be noticeably better. */
bool uw_sieve_is_outgrown(const uw_sieve *sieve);
uw_estimate uw_sieve_estimate(const uw_sieve *sieve);

#endif
