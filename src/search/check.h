/* check.h: the ways to check a model, among which uw_check (cluster/check.c) chooses. */
#ifndef UW_CHECK_H
#define UW_CHECK_H

#include "property/course.h"
#include "unweave.h"

/* Lets the caller end the search for a property whose answer it has found in some other way. */
typedef struct {
    /* Asked with each report of progress. True leaves the property incomplete, and goes on to the next. */
    bool (*is_settled)(void *context, const uw_property_result *property, const uw_progress *progress);
    void *context;
    /* Set before the first search. They belong to the result. */
    const uw_model *model; /* with the formula, if one was given */
    uw_property_result *properties;
    size_t property_count;
    uint64_t memory; /* the limit in force */
} uw_shortcut;

struct uw_checker;

/* Another way to search than uw_run_search. */
typedef struct {
    /* Like that, on the checker's `search`. It may report errors. */
    void (*search)(void *context, struct uw_checker *checker);
    void *context;
    const char *no_cycles; /* why it cannot check a claim that has cycles; NULL if it can */
    const char *no_blocks; /* likewise for a deterministic block */
    bool shares_time;      /* it goes on until the timeout, so each property gets a part of that */
} uw_method;

/* with_slices.c: by the usual search, with the help of slices. */
uw_check_result *uw_check_sliced(const uw_model *model, const uw_check_options *options,
                                 uw_diagnostics *diagnostics);
/* By another method, without slices. */
uw_check_result *uw_check_by(const uw_model *model, const uw_check_options *options, const uw_method *method,
                             uw_diagnostics *diagnostics);
/* By the usual search, without slices. `shortcut` may be NULL. */
uw_check_result *uw_check_whole(const uw_model *model, const uw_check_options *options, uw_shortcut *shortcut,
                                uw_diagnostics *diagnostics);

/* Memory that lasts as long as the result. */
uw_arena *uw_check_arena(uw_check_result *result);
/* Makes a replayed run the result's counterexample, to be freed with it. */
void uw_check_adopt(uw_check_result *result, uw_run_result *counterexample);
/* Makes a replayed run the property's answer. */
void uw_note_violation(uw_arena *arena, uw_property_result *property, const uw_run_result *run,
                       uw_threads starved);
/* Gives the result the verdict and the limit that its properties add up to. */
void uw_sum_up(uw_check_result *result);

#endif
