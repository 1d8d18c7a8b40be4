/* graph.h: the dependence graph, after Millett and Teitelbaum. A slice is what can be reached in it.
 *
 * Each spot has four vertices, one for each thing that a slice may need of it. A statement has one more for
 * each value that it stores, so that keeping a send does not keep what computes all its fields. The rest are
 * junctions: they let n statements depend on m others through n + m arcs, and stand for no statement. */
#ifndef UW_SLICE_GRAPH_H
#define UW_SLICE_GRAPH_H

#include "base/diagnostics.h"
#include "slice/flow.h"

typedef enum {
    UW_TEXT,    /* it is kept as written */
    UW_STEP,    /* a step is taken there, if only a skip */
    UW_PLACE,   /* control passes there */
    UW_ARRIVAL, /* control gets there only when it did in the original */
    UW_ASPECTS
} uw_aspect;

static inline uint32_t uw_vertex(uint32_t spot, uw_aspect aspect) {
    return spot * UW_ASPECTS + aspect;
}

/* Why one vertex needs another. */
typedef enum {
    UW_NEED_LINK, /* within a statement, or out of a junction */
    UW_NEED_CONTROL,
    UW_NEED_CHOICE,
    UW_NEED_JUMP,
    UW_NEED_DATA,
    UW_NEED_SHARED,
    UW_NEED_MESSAGE,
    UW_NEED_RUN,
    UW_NEED_CALL,
    UW_NEED_RIVAL, /* a choice, of its options' first steps */
    UW_NEED_STRUCTURE,
    UW_NEED_DECLARATION,
    /* A loose slice does without the rest. */
    UW_NEED_WAIT,
    UW_NEED_LOOP,
    UW_NEED_ROOM, /* a send, of what else uses its channel */
    UW_NEED_SYSTEM
} uw_need_kind;

typedef struct {
    uint32_t from, to; /* `from` needs `to` */
    uint32_t cell;     /* what flows; or UW_NONE */
    uint8_t kind;
    bool between_copies; /* it is there only because a unit can run beside itself */
} uw_need;

typedef struct {
    uint32_t spot;               /* whose statement it is part of; or UW_NONE */
    const uw_variable *variable; /* the global whose declaration it is; or NULL */
    const char *reason;          /* a system junction's: "... because ..." */
} uw_vertex_info;

typedef enum {
    UW_READ_IN_TURN,  /* by the spot's thread, as it gets there */
    UW_READ_ANY_TIME, /* perhaps in the middle of another's atomic sequence */
    UW_READ_BY_CLAIM, /* between transitions */
    UW_READ_AT_START
} uw_read_time;

typedef struct {
    uint32_t vertex, spot, cell;
    uint32_t edge; /* UW_NONE if no step makes it */
    uw_read_time time;
    bool fills, is_argument; /* of a write */
} uw_cell_access;

typedef UW_LIST(uw_cell_access) uw_cell_access_list;
typedef struct uw_exposure uw_exposure;

/* What a slice keeps when any of these junctions is needed. */
typedef struct {
    uint32_t loops;    /* all that can go on for ever */
    uint32_t table;    /* each start and end of a process */
    uint32_t steps;    /* each step, if only as a skip */
    uint32_t numbers;  /* each channel's declaration */
    uint32_t progress; /* where processes are at progress labels */
    uint32_t accept;
    uint32_t all;
} uw_system_junctions;

typedef struct {
    uw_arena *arena;
    const uw_flow *flow;
    const uw_footprints *facts;
    const uw_spot *spots;
    bool for_claim;    /* a claim will watch the slice */
    bool asks_enabled; /* so one process's guards may be evaluated in the middle of another's d_step */
    bool is_tangled;   /* its jumps could not be followed, so needs are missing */

    UW_LIST(uw_vertex_info) vertices;
    UW_LIST(uw_need) needs;
    uw_cell_access_list reads, writes;
    uw_exposure *exposure;
    uw_digraph outputs; /* by spot: the vertices of its values */

    uint32_t first_values;    /* + a variable's id: its declaration, with the values that it starts with */
    uint32_t first_labels;    /* + a label's id: it is printed */
    uint32_t first_stances;   /* + a unit's id: others can tell that it is between two kept steps */
    uint32_t first_formulas;  /* + a property's index */
    uint32_t first_readiness; /* + a channel site: when its receivers are ready */
    uint32_t first_pids;      /* + a pid: the processes up to it exist from the start */
    uw_system_junctions system;
    uint32_t *lifetimes_of; /* by unit: the last unit whose channels it was found to use, and a junction */
    uint32_t *lifetimes;
    bool *stalls, *loops; /* by spot: it can block for ever; it can run for ever */
} uw_graph;

uw_graph *uw_build_graph(uw_arena *arena, const uw_model *model, bool for_claim);

/* ---- For the parts that build it ---- */

uint32_t uw_add_vertex(uw_graph *g, uw_vertex_info info);
uint32_t uw_add_junction(uw_graph *g);
/* The result is valid until the next need is added. */
uw_need *uw_add_need(uw_graph *g, uint32_t from, uw_need_kind kind, uint32_t to);

/* statements.c: lists the reads and writes, and links each statement to the declarations that it names. */
void uw_link_statements(uw_graph *g);
/* data.c: links reads to writes. */
void uw_link_data(uw_graph *g);
/* halting.c: sets `stalls` and `loops`. */
void uw_find_halting(uw_graph *g);
/* Whether one of its first steps can always be taken. */
bool uw_is_never_blocked(const uw_graph *g, uint32_t spot);
/* control.c */
void uw_link_control(uw_graph *g);
/* `from` needs the first steps of `spot` to be open exactly when they were. */
void uw_need_first_steps(uw_graph *g, uint32_t from, uw_need_kind kind, uint32_t spot);
/* system.c: what the system junctions need; and what `reader.vertex` needs of them, to know `reads`. */
void uw_link_system(uw_graph *g);
void uw_link_system_reads(uw_graph *g, uw_cell_access reader, const uw_unit *unit,
                          const uw_inputs_read *reads);

/* exposure.c: whether another thread can come between an access and those around it. */

uw_exposure *uw_find_exposure(const uw_graph *g);
bool uw_write_can_be_seen(uw_exposure *x, const uw_cell_access *write);
bool uw_read_can_be_disturbed(uw_exposure *x, const uw_cell_access *read);

#endif
