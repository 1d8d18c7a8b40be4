/* sliced.h: settling one question about a model by searching a slice of it. */
#ifndef UW_SLICED_H
#define UW_SLICED_H

#include "property/judge.h"
#include "slice/cut.h"

/* Start with `model` and `property`. */
typedef struct {
    const uw_model *model;
    const char *property; /* "safety" stands for its assertions alone */

    uw_verdict verdict; /* once `is_settled`: ok, or that of `run` */
    bool is_settled;
    bool is_hopeless;    /* more time or memory would not settle it */
    bool is_unconfirmed; /* the slice shows a violation, but no run of the model was found that does */
    uint64_t states;     /* of the slice */
    size_t statements, kept_statements;
    uw_run_result *run; /* of the model itself, already replayed */
    uw_judgement judgement;

    uw_arena arena;
    uw_slice_options criterion;
    uw_cut cut;
} uw_sliced_check;

/* Makes the slice, unless that has been done. False if there is none that drops anything worth dropping. */
bool uw_prepare_slice(uw_sliced_check *check);
/* Searches the slice within the limits of `options`. It may be tried again with wider ones. */
void uw_search_slice(uw_sliced_check *check, const uw_check_options *options);
void uw_sliced_check_free(uw_sliced_check *check);

#endif
