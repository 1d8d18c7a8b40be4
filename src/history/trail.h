/* trail.h: an execution, with everything needed to make it again. docs/trails.md has the file format. */
#ifndef UW_TRAIL_H
#define UW_TRAIL_H

#include "model/model.h"

/* What a trail is said to show, beyond safety. It is judged afresh whenever the trail is run. */
typedef struct {
    const char *property; /* NULL if there is no claim */
    bool fair;
    bool has_cycle;
    uint64_t cycle_start; /* a step */
} uw_trail_claim;

struct uw_trail {
    const uw_model *model;
    const char *schedule;
    bool ignore_assertions;
    uw_trail_claim claim;
    /* Only in one that was read from a file */
    uw_model *own_model;
    uw_arena arena;
};

#endif
