/* chain.h: chosen acts of a run, in the user's terms. */
#ifndef UW_CHAIN_H
#define UW_CHAIN_H

#include "explain/causes.h"

/* What a program must be compiled with to be linked and told. */
uw_compile_options uw_tracing_variant(bool ignore_assertions);

/* Plays the acts again, and describes the marked ones, in order, in the arena of the player's story. */
const uw_step *uw_tell_marked(uw_player *p, uw_acts acts, const bool *marked);

/* The slice of the marked acts, with the tests that went past writes, by statement and thread: the last step
 * of each, in order. */
const uw_cause *uw_list_causes(const uw_causes *c, uw_acts acts, const bool *roots, size_t *count);

#endif
