/* study.h: what the text of a model shows about its variables and steps, for one question about it. */
#ifndef UW_STUDY_H
#define UW_STUDY_H

#include "model/footprints.h"
#include "property/components.h"
#include "reduce/reduction.h"

typedef struct {
    bool is_pinned;  /* it is never reset, and no store to it is dropped */
    bool is_shared;  /* more than one frame can reach it */
    bool is_written; /* by some step */
    bool lasts;      /* one frame's transition may read what another's left in it */
    const uw_unit *user;
} uw_variable_facts;

typedef struct {
    bool is_observed;  /* the claim reads it */
    bool is_contested; /* one thread may write it while another uses it */
} uw_cell_facts;

/* Ways to use something. To write a variable or a position is to add to it. */
enum { UW_ADDS = 1, UW_LOOKS = 2, UW_TAKES = 4, UW_CHANGES = UW_ADDS | UW_TAKES, UW_USES = 7 };
typedef enum { UW_OF_VARIABLE, UW_OF_CHANNEL, UW_OF_PROCESS_TABLE, UW_OF_POSITIONS } uw_subject;

/* Two accesses of one subject conflict if one minds what the other does. */
typedef struct {
    uw_subject subject;
    const uw_expr *expr; /* the place, or the channel */
    uint8_t does, minds;
    uint8_t needs;  /* UW_ADDS for room, UW_TAKES for a message; without that, it minds every use */
    bool is_later;  /* it can come after the first step of a transition */
    bool only_asks; /* it leaves the room or the message there */
    bool may_be_rendezvous;
    uw_id_range cells; /* of a place */
    uint64_t channels; /* the slots of those that it may name; see conflicts.h */
} uw_usage;

typedef UW_LIST(uw_usage) uw_usages;

typedef struct {
    uw_inputs_read control; /* as in its footprint, less what the search does not compute */
    UW_LIST(const uw_point *) sources;
    const uw_edge *whole; /* the d_step that it is inside */
    uw_usages uses;
    bool is_exposed; /* no order is left out for its sake: the claim sees it, or it starts or ends a thread */
    bool is_later;   /* it can come after the first step of a transition */
    bool is_sticky;  /* every endless run passes such edges, or exposed ones, for ever */
} uw_step_facts;

struct uw_study {
    uw_arena *arena;
    const uw_model *model;
    uw_goal goal;
    const uw_footprints *facts;
    uw_variable_facts *variables;
    uw_cell_facts *cells;
    uw_step_facts *steps;     /* by edge */
    uw_inputs_read observed;  /* by the claim */
    uw_inputs_read *set_up;   /* by unit: what its initial values read */
    uw_inputs_read *provided; /* by unit */
    uw_savings savings;

    /* Only where steps may change places */
    uw_usages *set_up_uses; /* by unit */
    bool has_relays;        /* one transition may hold several rendezvous */
    bool *is_resting;       /* by point: a frame that arrives there is apt to stay for a stored state */
    bool *is_local;         /* by point: its transitions commute with all others, and the claim sees none */
};

/* Whether it belongs to a thread that can exist. */
static inline bool uw_can_run(const uw_study *s, const uw_unit *unit) {
    return unit->kind < UW_UNIT_CLAIM && s->facts->instances[unit->id].count;
}

/* Whether such a thread's graph leads to it. */
static inline bool uw_can_pass(const uw_study *s, const uw_edge *edge) {
    return s->steps[edge->id].sources.count > 0;
}

/* Whether the edge may be that side of a rendezvous. */
static inline bool uw_may_meet(const uw_study *s, const uw_edge *edge, uw_action_kind kind) {
    return uw_edge_action(edge)->kind == kind && s->facts->of_edge[edge->id].may_rendezvous;
}

static inline bool uw_is_dropped(const uw_study *s, const uw_edge *edge, const uw_output *output) {
    return output->operand && output->operand <= 64 &&
           s->savings.of_edge[edge->id].dropped >> (output->operand - 1) & 1;
}

/* study.c */
void uw_begin_study(uw_study *s);

/* liveness.c: the resets and the dropped stores. False if the model is too large for that. */
bool uw_find_dead_variables(uw_study *s);

/* uses.c */
void uw_find_uses(uw_study *s);

/* reach.c: facts about edges, gathered for each point from all the edges that can follow it. */
typedef enum {
    UW_IN_TRANSITION, /* of the model's own */
    UW_IN_MERGED_TRANSITION,
    UW_IN_FUTURE /* of the frame */
} uw_horizon;

typedef struct {
    const uw_study *study;
    uw_horizon horizon;
    uw_links links; /* between points, in order of their components */
    uw_components components;
} uw_reach;

uw_reach uw_find_reach(const uw_study *s, uw_horizon horizon);
/* Whether the edge's target lies within the horizon. */
bool uw_goes_on(const uw_study *s, const uw_edge *edge, uw_horizon horizon);
/* By point: the union of the edges' bits. */
uint64_t *uw_union_ahead(const uw_reach *reach, const uint64_t *by_edge);
/* The union over the edge and all that can follow it. */
uint64_t uw_union_from(const uw_reach *reach, const uint64_t *by_edge, const uint64_t *by_point,
                       const uw_edge *edge);

/* loops.c: the sticky edges, and those that count towards a bound. */
void uw_cut_loops(uw_study *s);

/* merging.c: the local points, and the edges that run on. */
void uw_merge_steps(uw_study *s);

#endif
