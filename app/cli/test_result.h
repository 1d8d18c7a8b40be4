/* test_result.h: what `test` found, for people. */
#ifndef CLI_TEST_RESULT_H
#define CLI_TEST_RESULT_H

#include "cli.h"

/* What is said beside the result itself. */
typedef struct {
    const char *main_file;
    const char *trail_path, *dot_path; /* where the result's were written */
    const uw_explanation *why;         /* may be NULL */
    uint64_t seed;
    bool lists_coverage;
} test_report;

void print_test_result(const uw_test_result *result, const test_report *report);

#endif
