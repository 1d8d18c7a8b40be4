/* checker.h: what the parts of uw_check_whole share. */
#ifndef UW_CHECKER_H
#define UW_CHECKER_H

#include "property/judge.h"
#include "search/check.h"
#include "search/search.h"

typedef struct uw_checker {
    const uw_model *model;
    const uw_check_options *options;
    uw_shortcut *shortcut;
    const uw_method *method;      /* NULL for the usual search */
    uw_property_result *property; /* the one under way */
    uw_diagnostics *diagnostics;
    uw_check_result *result;
    uw_arena *arena; /* the result's */
    double started;
    bool is_cancelled;
    uw_budget budget;
    uw_search search;    /* the latest */
    uw_search set_aside; /* the one that found a violation, while a shorter trail is sought */
    uw_run_result *run;  /* the latest violation, replayed, until the result adopts it */
} uw_checker;

/* What to search, beyond what the options say. */
typedef struct {
    uw_claim *claim; /* NULL for safety */
    bool fair;
    double patience; /* in seconds, if it is only for advice; then it is not counted */
} uw_question;

/* ---- checker.c ---- */

/* Leaves the answer in `search`. */
void uw_ask(uw_checker *c, uw_question question);
/* Makes `run` the violation that the search has found; no finding is reported on the search's word alone. */
uw_judgement uw_confirm(uw_checker *c, uw_question question);
void uw_release_findings(uw_checker *c);
/* The caller sees the searches as one: the progress of the one under way, on top of those that are counted.
 */
uw_progress uw_overall_progress(const uw_checker *c, const uw_progress *progress);
void uw_count_search(uw_checker *c, uw_progress more);

/* A claim, and what is remembered of its answer until every property has one. */
typedef struct {
    uw_claim *claim;
    double seconds;
    uint64_t transitions;
    const char *starved; /* the threads, in words */
} uw_answered_claim;

/* advice.c: warns if the claim holds for a reason that its author is unlikely to have meant, and says whether
 * fairness would mend a cycle that starves some threads. It may search again. */
void uw_advise(uw_checker *c, const uw_answered_claim *answered, uw_property_result *property);

#endif
