/* compiler.h: what the parts of the bytecode compiler share. */
#ifndef UW_COMPILER_H
#define UW_COMPILER_H

#include "machine/fault.h"

typedef uint16_t uw_register;

/* A place in the code, which may be named before it is reached. No label is 0. */
typedef int32_t uw_target;

/* What an action leaves in the auxiliary store. */
typedef enum { UW_SAVES_NOTHING, UW_SAVES_OLD_VALUE, UW_SAVES_RECORDS } uw_saving;

typedef struct {
    UW_LIST(const uw_point *) sources;
    uint32_t arrival; /* its number among the edges that lead to its target */
} uw_way;

typedef struct {
    UW_LIST(const uw_edge *) edges;
    uw_target routine;
} uw_arrivals;

typedef struct {
    uw_arena *arena;
    const uw_model *model;
    const uw_layout *layout;
    uw_compile_options options;
    uw_diagnostics *diagnostics; /* NULL for a query */

    UW_LIST(uw_instruction) code;
    UW_LIST(uw_site) sites;
    UW_LIST(uint32_t) targets; /* the instruction that each stands before */
    UW_LIST(uint32_t) jumps;   /* instructions whose y is still a target */
    int64_t *constants;        /* NULL if no more may be added */
    uint32_t constant_end;
    uint32_t next_register, register_count;
    bool *assigned;
    uw_way *ways;          /* by edge; with `saves` */
    uw_arrivals *arrivals; /* by point; likewise */

    /* What is being compiled */
    const uw_unit *unit;
    bool in_first_state;          /* it is the globals' initial values, where `timeout` is false */
    uint32_t pid_bound;           /* above the pid of its every instance; 0 if that is not known */
    uw_site site;                 /* its `resume` is still a target */
    uw_saving saving;             /* before each store */
    const uw_variable *unchecked; /* a forgotten variable that may be read all the same */
} uw_compiler;

typedef struct {
    uw_register base;
    int32_t offset;
} uw_address;

/* emit.c */
void uw_emit(uw_compiler *c, uw_instruction instruction);
/* For an instruction that can fail on account of `expr`. */
void uw_emit_for(uw_compiler *c, const uw_expr *expr, uw_instruction instruction);
void uw_emit_jump(uw_compiler *c, uw_instruction instruction, uw_target to);
void uw_emit_goto(uw_compiler *c, uw_target to);
void uw_emit_fault(uw_compiler *c, const uw_expr *expr, uw_fault_kind kind, uw_register about);
uw_target uw_new_target(uw_compiler *c);
void uw_place_target(uw_compiler *c, uw_target target);
bool uw_is_placed(const uw_compiler *c, uw_target target);
/* Turns targets into distances. */
void uw_link(uw_compiler *c);
/* The first of `count` fresh registers in a row. They are given back by resetting `next_register`. */
uw_register uw_new_registers(uw_compiler *c, uint32_t count);
uw_register uw_constant(uw_compiler *c, int64_t value);

/* compile_expr.c */
uw_register uw_compile_value(uw_compiler *c, const uw_expr *expr);
/* Into registers in a row; returns the first. */
uw_register uw_compile_values(uw_compiler *c, uw_expr_list values);
/* Jumps if the expression's truth is `when`. */
void uw_compile_branch(uw_compiler *c, const uw_expr *expr, bool when, uw_target to);
uw_address uw_compile_address(uw_compiler *c, const uw_expr *place);
void uw_compile_store(uw_compiler *c, const uw_expr *place, uw_register value);
void uw_compile_assignment(uw_compiler *c, const uw_expr *place, const uw_expr *value);
/* Stores `value` in `count` items of the type, with no questions asked. */
void uw_compile_fill(uw_compiler *c, uw_address at, const uw_type *type, uint32_t count, uw_register value);
/* Emits a FIND or UNLESS_EVENT for the channel and the fields that must match. Returns it, for its registers.
 */
uw_instruction uw_compile_match(uw_compiler *c, uw_instruction match, const uw_expr *channel,
                                uw_expr_list fields, uw_target otherwise);
bool uw_can_fail(const uw_model *model, const uw_expr *expr);
int32_t uw_queue_index(const uw_compiler *c, const uw_expr *queue);

/* compile_edge.c */
bool uw_is_always_open(const uw_edge *edge);
/* Whether the edge may be the receiving side of a rendezvous. */
bool uw_receives(const uw_edge *edge);
/* Falls through if the edge can be taken. A rendezvous send counts as open. */
void uw_compile_open_test(uw_compiler *c, const uw_edge *edge, uw_target closed);
void uw_compile_resets(uw_compiler *c, uw_resets resets);
/* Offers the edge's moves. `last` says that nothing else can be offered if it is open. */
void uw_compile_offer(uw_compiler *c, const uw_edge *edge, bool as_receiver, bool last, uw_target effect);
/* `ending` is the instruction that ends the step, and `next` its jump, if it has one. A MARK is followed by
 * the jump. */
void uw_compile_effect(uw_compiler *c, const uw_edge *edge, uw_instruction ending, uw_target next,
                       uw_target *inner_points);

/* compile_inverse.c */
uw_saving uw_action_saving(const uw_edge *edge, const uw_action *action);
/* Whether its inverse routine undoes its actions, so that it leaves no records. */
bool uw_has_inverse(const uw_compiler *c, const uw_edge *edge);
void uw_find_arrivals(uw_compiler *c);
/* Saves which way the frame is going, as the edge's last act. */
void uw_compile_way(uw_compiler *c, const uw_edge *edge);
void uw_compile_arrivals(uw_compiler *c, const uw_point *point);
uint64_t uw_saving_fingerprint(const uw_compiler *c);

#endif
