/* explanation.h: what led to a failure: whole for `explain`, and in short after a failing search. */
#ifndef ANSWERS_EXPLANATION_H
#define ANSWERS_EXPLANATION_H

#include "common/common.h"

enum { STEPS_EXPLAINED = 200 }; /* how many are shown, unless --show says */

/* explanation_text.c */
void print_causes(const uw_cause *causes, size_t count);
void print_explanation(const uw_explanation *e);
/* For a failing run that has a trail. It is NULL if that would take long, which the rest accept. */
uw_explanation *explain_briefly(const uw_run_result *run);
/* The run's last steps, its failure, and the explanation in short. */
void print_counterexample(const uw_run_result *run, const uw_explanation *why);

/* explanation_json.c */
const char *cause_word(const uw_cause *cause);
json_t *json_explanation(const uw_explanation *e);

#endif
