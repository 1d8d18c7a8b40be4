/* test.h: what `test` found. */
#ifndef ANSWERS_TEST_H
#define ANSWERS_TEST_H

#include "answers/explanation.h"

/* What is said beside the result itself. */
typedef struct {
    const char *trail_path, *dot_path; /* where the result's were written */
    const uw_explanation *why;         /* may be NULL */
    uint64_t seed;
    bool lists_coverage;
} test_report;

void print_test_result(const uw_test_result *result, const test_report *report);
json_t *json_test_result(const uw_test_result *result, const uw_explanation *why, const char *trail_path);

#endif
