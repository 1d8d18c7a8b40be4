/* ndseq_result.h: what `ndseq` found, for people. */
#ifndef CLI_NDSEQ_RESULT_H
#define CLI_NDSEQ_RESULT_H

#include "cli.h"

/* Where the result's runs were written; NULL for one that was not. */
typedef struct {
    char *parallel, *sequential;
    bool has_lost_one;
} saved_trails;

void print_ndseq_result(const command *c, const uw_model *model, const uw_ndseq_options *options,
                        const uw_ndseq_result *r, const saved_trails *saved);

#endif
