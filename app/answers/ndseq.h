/* ndseq.h: what `ndseq` found. */
#ifndef ANSWERS_NDSEQ_H
#define ANSWERS_NDSEQ_H

#include "common/common.h"

/* Where the result's runs were written; NULL for one that was not. */
typedef struct {
    char *parallel, *sequential;
    bool has_lost_one;
} saved_trails;

void print_ndseq_result(const command *c, const uw_ndseq_options *options, const uw_ndseq_result *r,
                        const saved_trails *saved);
void print_conflict_cycle(const uw_ndseq_result *r);
json_t *json_ndseq_result(const uw_ndseq_result *result);

#endif
