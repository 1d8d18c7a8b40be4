/* skeleton.h: the graph of places that a lock skeleton keeps besides its model, in `model->skeleton`.
 *
 * The graph says where each choice is made, which the model does not: there a choice belongs to the step
 * after it. Where no such step is open (the lock is full, or the thread forks or ends first) committing is a
 * step of its own. So every way out of a choice is exactly one move in every state, and `0.1:K` always means
 * the same branch. */
#ifndef UW_SKELETON_H
#define UW_SKELETON_H

#include "model/model.h"

typedef struct uw_pv_place uw_pv_place;
typedef struct uw_pv_thread uw_pv_thread;

typedef enum {
    UW_PV_TAKE,
    UW_PV_GIVE,
    UW_PV_CHOICE,
    UW_PV_LOOP, /* a choice between another turn and leaving, in that order */
    UW_PV_FORK,
    UW_PV_END
} uw_pv_kind;

typedef struct {
    uw_pv_place *to;
    uint32_t first_move; /* among the moves of the choice */
    bool takes_step;     /* committing to it is a step of its own */
} uw_pv_way;

struct uw_pv_place {
    uw_pv_kind kind;
    uint32_t id;
    const uw_node *node;
    const uw_pv_thread *thread;
    uint32_t resource; /* its index in the model's globals */
    uw_pv_place *next; /* after a P, a V, or the join of a fork */
    UW_LIST(uw_pv_way) ways;
    UW_LIST(const uw_pv_thread *) children;
};

struct uw_pv_thread {
    uint32_t id; /* its unit's */
    const char *name;
    const uw_pv_place *fork; /* NULL for the program */
    uw_pv_place *entry;
};

typedef struct uw_skeleton {
    UW_LIST(uw_pv_thread *) threads; /* parents before their children */
    UW_LIST(uw_pv_place *) places;
    const uw_node *first_loop;
} uw_skeleton;

static inline bool uw_pv_is_step(const uw_pv_place *place) {
    return place->kind == UW_PV_TAKE || place->kind == UW_PV_GIVE;
}

static inline bool uw_pv_is_choice(const uw_pv_place *place) {
    return place->kind == UW_PV_CHOICE || place->kind == UW_PV_LOOP;
}

/* The resource of a P or a V. */
static inline uint32_t uw_pv_resource(const uw_node *step) {
    return step->action.target->variable->id;
}

#endif
