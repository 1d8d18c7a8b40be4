/* facts.h: what the text of a model says about testing it: which variables are shared, which steps can wait
 * for their values, and which the visibility graph cannot express. It is immutable, so threads share it. */
#ifndef UW_TEST_FACTS_H
#define UW_TEST_FACTS_H

#include "machine/machine.h"
#include "search/unreached.h"

/* How a visibility graph treats a byte of the state. */
typedef enum {
    UW_BYTE_FOREIGN, /* no variable's: a pc, _last, the monitor. The graph cannot express a look at it. */
    UW_BYTE_PRIVATE, /* every schedule gives it the same values, so the state itself holds them */
    UW_BYTE_DATA,    /* each read chooses among the writes */
    UW_BYTE_ORDERED  /* a lock or a queue, whose operations stay in the order in which they were made */
} uw_byte_role;

typedef struct {
    bool is_shared;    /* one thread may write it while another uses it */
    bool is_uncertain; /* it is shared, or a raw step may write it */
    bool is_item;      /* of a loop, which writes it without a step */
    uw_byte_role role;
} uw_variable_plan;

/* A cell that a step may write, or with UW_NOBODY any cell of the variable. */
typedef struct {
    const uw_variable *variable;
    uint32_t within;
} uw_target_cell;

/* A step, or all the steps of an atomic section. */
typedef struct {
    UW_LIST(uw_target_cell) targets;
    uint32_t size; /* in edges */
    bool reads_uncertain, touches_shared, touches_graph, is_ordered, uses_channels;
    bool is_barrier; /* it starts or removes a process */
    bool spawns;
} uw_section;

typedef struct {
    const uw_instruction *code;
    uint32_t register_count;
} uw_query;

typedef struct {
    const uw_section *section;
    const uw_query *values; /* only if it can stay raw: of an assignment, or of each argument of a call */
    uint32_t value_count;
    uw_query assertion; /* its condition, if that is uncertain */
    uint32_t branch;    /* UW_NOBODY unless it has rivals */
    bool joins;         /* it waits for the threads that its frame has started */
} uw_edge_plan;

typedef struct {
    bool is_shared;   /* a step from here touches what other threads do */
    bool is_decisive; /* and cannot wait for its values, so it had better come late */
    bool is_inert;    /* nothing in a step from here concerns the graph */
    bool is_barrier;  /* it has a choice that takes no step, or asks what others are doing */
    bool spawns;      /* it starts a process, or wakes an iteration */
} uw_point_plan;

typedef struct {
    const uw_model *model;
    const uw_program *plain, *traced; /* without and with footprints */
    uw_program deferring;             /* `traced`, but a step that can stay raw only moves on */
    uw_statements statements;
    UW_LIST(const uw_edge *) branches; /* one edge of each */
    uw_variable_plan *variables;
    uw_edge_plan *edges;
    uw_point_plan *points;
    const uint8_t *global_roles, **frame_roles; /* by byte, and by unit and byte */
    bool has_shared_locals, has_blocks;
} uw_test_facts;

const uw_test_facts *uw_find_test_facts(uw_arena *arena, const uw_model *model, bool ignore_assertions,
                                        uw_diagnostics *diagnostics);

/* The offset of a place within its variable; UW_NOBODY if an index is computed. */
uint32_t uw_fixed_offset(const uw_model *model, const uw_expr *place);

static inline const uw_point_plan *uw_plan_at(const uw_test_facts *facts, const uw_machine *m,
                                              uint32_t frame) {
    return &facts->points[uw_stand_of(m, frame)->point->id];
}

#endif
