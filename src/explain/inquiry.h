/* inquiry.h: what the parts of an explanation share: a failing run, and the means to try others. */
#ifndef UW_INQUIRY_H
#define UW_INQUIRY_H

#include "explain/chain.h"

typedef struct {
    uw_arena *arena;  /* the result's */
    uw_arena scratch; /* until the next uw_inquiry_clear */
    const uw_trail *trail;
    const uw_explain_options *options;
    uw_diagnostics *diagnostics;
    uw_cast cast;
    uw_player fast, tracing;
    uw_control control;
    uw_acts acts; /* the best run so far */

    /* The failure */
    uw_verdict verdict;
    bool by_claim;      /* only judging the whole run shows it */
    uint64_t signature; /* of the statement that fails, or of those that block */
    int64_t effort;     /* steps left for experiments */
} uw_inquiry;

void uw_inquiry_clear(uw_inquiry *q);
bool uw_may_try(uw_inquiry *q);
/* Of the failure that the fast player has come to. */
uint64_t uw_failure_signature(uw_inquiry *q);
/* Replays the acts as a trail. NULL is never returned; the caller frees it. */
uw_run_result *uw_replay_acts(uw_inquiry *q, uw_acts acts, uint64_t shown_steps);
/* The verdict on acts that the fast player has just played, with the claim's if the failure is a claim's. */
uw_verdict uw_judge_played(uw_inquiry *q, uw_acts acts);

/* The run's links, with an act after it for whatever blocks a thread or whatever a claim reads. Those acts,
 * or else the failing step, are marked. It all lives in the scratch arena, with room for `extra` more marks.
 */
typedef struct {
    uw_causes causes;
    uw_acts acts; /* the run's, then the next of each blocked thread */
    bool *marked;
} uw_linked_run;

uw_linked_run uw_link_failure(uw_inquiry *q, uint32_t extra, bool with_skips);

/* shorten.c: both change `acts`, and keep the failure. */
void uw_shorten_run(uw_inquiry *q);
void uw_reorder_run(uw_inquiry *q);
uint64_t uw_count_switches(uw_inquiry *q);

/* races.c: the caller frees the twins. It withdraws `is_sequential` if it could not look far enough ahead. */
enum { UW_MOST_RACES = 3 };
void uw_find_races(uw_inquiry *q, uw_race races[UW_MOST_RACES], uw_explanation *explanation);

#endif
