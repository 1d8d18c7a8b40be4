/* traces.h: what `traces` found, apart from the schedules, which are printed as they come. */
#ifndef ANSWERS_TRACES_H
#define ANSWERS_TRACES_H

#include "common/common.h"

/* What is said beside the result itself. */
typedef struct {
    const uw_traces_options *asked;
    const char *file, *trail_path;
    bool only_counts, lists_all;
    bool has_listed;
    uint64_t classes_listed, deadlocks_listed;
} traces_report;

void print_traces_result(const uw_traces_result *result, const traces_report *report);
json_t *json_traces_result(const uw_traces_result *result, const traces_report *report);
/* Whether a count in decimal, which may be NULL, is. */
bool is_more_than(const char *digits, uint64_t count);

#endif
