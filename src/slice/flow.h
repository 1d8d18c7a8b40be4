/* flow.h: the statements of a model, numbered in the order of the text, and how control flows among them.
 *
 * The model's own graphs leave out what takes no step. A slice must decide about that too, since it is made
 * of text: so here every node of the trees has a *spot*, jumps and braces included. */
#ifndef UW_SLICE_FLOW_H
#define UW_SLICE_FLOW_H

#include "model/digraph.h"
#include "model/footprints.h"

typedef struct {
    const uw_node *node;
    const uw_unit *unit;
    uint32_t parent;      /* UW_NONE for the body of a process */
    uint32_t end;         /* it contains the spots after it, up to this one */
    uint32_t home;        /* the body of the process or procedure that it is in */
    uint32_t destination; /* of a jump; a call's is the body that it runs */
    uint32_t atomic;      /* the outermost atomic or d_step around it, or UW_NONE */
    uint32_t escape;      /* that of the innermost `unless` whose main part it is in, or UW_NONE */
    uint32_t choice;      /* the outermost choice or `unless` at which it is a first step, or UW_NONE */
    bool is_closer;       /* it is the end of `node`, which is a body or an option of a `do` */
    bool in_d_step, leads_d_step;
    bool is_weighed; /* it is only ever tried together with the other first steps of its `choice` */
    bool has_steps;  /* it, or something in it, has an edge */
} uw_spot;

typedef struct {
    const uw_node *node;
    uint32_t spot;
} uw_spot_entry;

typedef struct {
    uw_arena *arena;
    const uw_model *model;
    const uw_footprints *facts;
    UW_LIST(uw_spot) spots;
    uint32_t *bodies;       /* by unit */
    uw_digraph edges;       /* by spot: the model's edges that its node has */
    uint32_t *edge_spots;   /* by edge; UW_NONE if its node has none */
    uw_id_list label_spots; /* by label */
    /* These have one more vertex: `real` leads from it to each body, `augmented` to it from their ends. */
    uw_digraph real;
    uw_digraph augmented; /* as if each jump could also fall through, and each `do` be passed over */
    uw_spot_entry *by_node;
} uw_flow;

uw_flow *uw_find_flow(uw_arena *arena, const uw_model *model);
/* UW_NONE if the node is in no tree. */
uint32_t uw_spot_of(const uw_flow *flow, const uw_node *node);

#define UW_EACH_PART(part, flow, whole)                                      \
    for (uint32_t part = (whole) + 1; part < (flow)->spots.items[whole].end; \
         (part) = (flow)->spots.items[part].end)

static inline bool uw_is_choice(const uw_node *node) {
    return node->kind == UW_NODE_SELECTION || node->kind == UW_NODE_REPETITION;
}

static inline bool uw_is_jump(const uw_node *node) {
    return node->kind == UW_NODE_GOTO || node->kind == UW_NODE_BREAK || node->kind == UW_NODE_CONTINUE;
}

/* Whether it only holds other statements, and has no condition or action of its own. */
bool uw_is_container(const uw_node *node);
/* The first part that is not inert; UW_NONE if there is none. */
uint32_t uw_first_part(const uw_flow *flow, uint32_t spot);
/* Whether it is, or opens with, an `else`. */
bool uw_opens_with_else(const uw_flow *flow, uint32_t spot);

#endif
