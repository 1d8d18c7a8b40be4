/* precedence.h: the "earlier than" of a visibility graph: a partial order that only grows, except by undoing.
 *
 * Nodes are numbered as they are made, and node 0 precedes all. Each lies in a lane, which is a chain in that
 * order. A node's horizon holds, for each lane, the last node that is or precedes it. So asking for a path is
 * one comparison, and no edge needs to be kept. */
#ifndef UW_PRECEDENCE_H
#define UW_PRECEDENCE_H

#include "base/random.h"
#include "testing/purse.h"

enum { UW_LANES = 32, UW_MOST_NODES = INT16_MAX };

typedef int16_t uw_node_id;

typedef struct {
    uw_node_id in_lane[UW_LANES];
} uw_horizon;

typedef enum {
    UW_LINK_THREAD,
    UW_LINK_SOURCE,
    UW_LINK_HIDING,
    UW_LINK_LATE_WRITE,
    UW_LINK_SAME_OBJECT
} uw_link_kind;

typedef struct {
    uw_node_id from, to;
    uw_link_kind kind;
    uint32_t location, slot; /* of a source */
} uw_link;

typedef struct {
    uw_horizon horizon;
    uw_node_id node;
} uw_old_horizon;

/* Start with `purse`, then clear it. */
typedef struct {
    uw_purse purse;
    UW_BUFFER(uw_horizon) horizons;
    UW_BUFFER(uint8_t) lane_of;
    UW_BUFFER(uw_node_id) lanes[UW_LANES];
    unsigned lane_count;
    uint64_t work; /* it counts whatever is not constant for a node */
    bool keeps_links;
    UW_BUFFER(uw_link) links; /* for a picture */

    /* Since the mark */
    size_t marked_nodes, marked_links; /* no nodes if there is no mark */
    UW_BUFFER(uw_old_horizon) journal;
} uw_precedence;

void uw_precedence_clear(uw_precedence *g);
void uw_precedence_free(uw_precedence *g);

/* It follows the last node of its lane. There must be fewer than UW_MOST_NODES. */
uw_node_id uw_add_node(uw_precedence *g, unsigned lane);
/* The rare part of uw_order. */
bool uw_add_link(uw_precedence *g, uw_node_id from, uw_node_id to, uw_link_kind kind);

/* What is added after a mark can be taken back, until it is kept. */
void uw_precedence_mark(uw_precedence *g);
void uw_precedence_undo(uw_precedence *g);
void uw_precedence_keep(uw_precedence *g);

/* A node counts as preceding itself. */
static inline bool uw_precedes(const uw_precedence *g, uw_node_id a, uw_node_id b) {
    return g->horizons.items[b].in_lane[g->lane_of.items[a]] >= a;
}

/* Returns false, and does nothing, if that would close a cycle. */
static inline bool uw_order(uw_precedence *g, uw_node_id from, uw_node_id to, uw_link_kind kind) {
    return uw_precedes(g, from, to) || uw_add_link(g, from, to, kind);
}

static inline uw_node_id uw_lane_end(const uw_precedence *g, unsigned lane) {
    return (uw_node_id)(g->lanes[lane].count ? UW_LAST(g->lanes[lane]) : 0);
}

static inline uw_node_id uw_newest_node(const uw_precedence *g) {
    return (uw_node_id)(g->horizons.count - 1);
}

static inline void uw_widen(uw_horizon *restrict to, const uw_horizon *restrict with) {
    for (unsigned lane = 0; lane < UW_LANES; lane++)
        to->in_lane[lane] =
            (uw_node_id)(to->in_lane[lane] > with->in_lane[lane] ? to->in_lane[lane] : with->in_lane[lane]);
}

/* A topological order of the nodes within a horizon, which must hold all that precedes them.
 * Start with `goal`. */
typedef struct {
    uw_horizon goal, done;
    uint16_t next[UW_LANES];
    unsigned lane;
} uw_sorter;

/* 0 at the end. It stays in one lane for as long as it can. */
uw_node_id uw_next_in_order(const uw_precedence *g, uw_sorter *sorter, uw_random *random);

#endif
