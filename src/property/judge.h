/* judge.h: whether a trail shows what its claim says. It owes nothing to the search that found the trail. */
#ifndef UW_JUDGE_H
#define UW_JUDGE_H

#include "history/trail.h"
#include "property/claim.h"
#include "property/course.h"

typedef struct {
    uw_verdict verdict;  /* ok if the trail shows nothing against the claim; incomplete if interrupted */
    const char *message; /* what it shows; or why its cycle proves nothing; or NULL */
    const uw_statement *failure;
    uw_threads starved; /* by its cycle, if that closes */
    bool holds;         /* it is a true lasso, fair if it says so, and the property holds on it */
} uw_judgement;

/* The judgement lives in the arena, which an error leaves. */
uw_judgement uw_judge(uw_arena *arena, const uw_model *model, const uw_run_options *options,
                      uw_diagnostics *diagnostics);

/* The same in two parts, to judge many trails of one property. The claim must outlive the judgements. */
const uw_claim *uw_prepare_judging(uw_arena *arena, const uw_model *model, const char *property,
                                   uw_diagnostics *diagnostics);
uw_judgement uw_judge_by(uw_arena *arena, const uw_claim *claim, const uw_model *model,
                         const uw_run_options *options, uw_diagnostics *diagnostics);

/* Whether the claim, reading every state of a trail with no cycle, is violated or fails itself, or follows it
 * up to a step that fails. */
bool uw_claim_meets_failure(uw_arena *arena, const uw_claim *claim, const uw_trail *trail,
                            uw_diagnostics *diagnostics);

/* replay.c: uw_run for a trail with a claim. It also gives the judgement, which the result holds. */
uw_run_result *uw_run_judged(const uw_model *model, const uw_run_options *options, uw_judgement *judgement,
                             uw_diagnostics *diagnostics);

/* "process 1 (user)", or "threads 0.1 and 0.2". */
const char *uw_threads_text(uw_arena *arena, uw_threads threads);

#endif
