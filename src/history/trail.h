/* trail.h: an execution, with everything needed to make it again. docs/trails.md has the file format. */
#ifndef UW_TRAIL_H
#define UW_TRAIL_H

#include "model/model.h"

struct uw_trail {
    const uw_model *model;
    const char *schedule;
    bool ignore_assertions;
    /* Only in one that was read from a file */
    uw_model *own_model;
    uw_arena arena;
};

#endif
