/* instances.h: which units start which, and how many instances of each there can be. */
#ifndef UW_INSTANCES_H
#define UW_INSTANCES_H

#include "model/model.h"

enum { UW_MANY = 2 };

typedef struct {
    /* 0, 1 or UW_MANY: of a process, in a whole run; of a procedure or a branch, at one time. */
    uint8_t count;
    uint32_t crowd;    /* two units can run side by side only if this is the same, and not 0 */
    uint32_t last_pid; /* of the instances that exist from the start, plus one; 0 if there are none */
    bool can_end;
} uw_instances;

/* By unit. Claims count as processes. */
const uw_instances *uw_count_instances(uw_arena *arena, const uw_model *model);

/* The `run` in a statement's own expressions, or NULL. */
const uw_expr *uw_find_spawn(const uw_action *action);

#endif
