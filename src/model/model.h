/* model.h: what every language becomes. Units of code are control-flow graphs, whose edges are guarded,
 * indivisible steps. A running instance of a unit is a frame. A model is immutable once it is loaded. */
#ifndef UW_MODEL_H
#define UW_MODEL_H

#include "model/arithmetic.h"
#include "model/syntax.h"

/* Which of a .par statement's edges it is. Entering and leaving a deterministic block are silent. */
typedef enum {
    UW_PART_WHOLE,
    UW_PART_TRUE,
    UW_PART_FALSE,
    UW_PART_TAKE,
    UW_PART_END, /* of an `if`, or of a queue loop */
    UW_PART_RETURN,
    UW_PART_ENTER,
    UW_PART_LEAVE
} uw_edge_part;

typedef struct {
    uint32_t id;
    const uw_node *node;
    const uw_unit *unit;
    const char *text;
    uw_expr *guard;
    bool otherwise; /* open only if no option before it is */
    UW_LIST(uw_action) actions;
    const uw_point *target; /* NULL if the frame goes, or if the edge leaves a UW_DO_SEQUENCE */
    bool silent;            /* takes no step: it is passed as soon as it can be */
    bool keeps_control;     /* it stays inside an atomic section */
    bool overwrites_zero;   /* the place that it assigns always holds 0 before */
    bool inner;             /* part of a UW_DO_SEQUENCE */
    bool implied;           /* no statement of the user's, so never reported as unreached */
    uw_edge_part part;
} uw_edge;

/* Tiers ascend along a point's options. The first tier that has a move supplies them all. */
typedef struct {
    const uw_edge *edge;
    uint32_t tier;
} uw_option;

enum { UW_MARK_END = 1, UW_MARK_PROGRESS = 2, UW_MARK_ACCEPT = 4 };

struct uw_point {
    uint32_t id;
    const uw_unit *unit;
    UW_LIST(uw_option) options;
    unsigned marks;
    bool in_atomic; /* so are the frames that it has called */
    bool inner;
};

typedef enum {
    UW_UNIT_PROCESS,   /* a thread with no parent */
    UW_UNIT_BRANCH,    /* a thread that its parent frame waits for */
    UW_UNIT_PROCEDURE, /* runs in its parent's thread */
    UW_UNIT_CLAIM,
    UW_UNIT_MONITOR /* follows channel events */
} uw_unit_kind;

struct uw_unit {
    uint32_t id;
    uw_unit_kind kind;
    const char *name;
    uw_position at;
    uw_node *body;
    const uw_unit *outer; /* the unit whose text surrounds it, and whose variables it sees */
    uw_variable_list variables;
    uw_expr_list parameters;     /* scalar places */
    const uw_variable *children; /* counts its child frames, if it can have any */
    const uw_variable *number;   /* a branch's number among its parent's */
    UW_LIST(uw_point *) points;
    const uw_point *entry, *dormant;
    uw_expr *provided;
    int64_t priority;   /* of the instances that exist from the start */
    bool is_spawned;    /* some step may start an instance of this process */
    bool is_iteration;  /* the body of a loop, which `continue` ends; or a branch that runs in its turn */
    bool deterministic; /* two open options are an error */
    bool forbids;       /* a monitor that must not reach its end, rather than one that must keep up */
};

typedef enum {
    UW_PROPERTY_LTL,
    UW_PROPERTY_NEVER,
    UW_PROPERTY_ACCEPT,
    UW_PROPERTY_PROGRESS,
    UW_PROPERTY_DETERMINISTIC
} uw_property_kind;

typedef struct {
    uw_property_kind kind;
    const char *name; /* as --property takes it */
    uw_position at;
    const uw_expr *formula;
    const uw_unit *claim;
    const uw_node *block;
} uw_property;

/* All that is needed to load a model again. */
typedef struct {
    uw_language language;
    uw_source_list sources; /* the main file first */
    uw_string_list defines, include_dirs;
    const char *formula; /* given on the spot: the property "ltl". May be NULL. */
    bool sequential;
    size_t size; /* of all that, against UW_MAX_INPUT_SIZE */
} uw_inputs;

struct uw_model {
    uw_arena arena;
    uw_inputs inputs;
    const void *front; /* what its front end keeps, to print it and to read expressions against it */
    const struct uw_skeleton *skeleton; /* its graph of places, if it is only locks and has no statements */

    /* The language's habits */
    uw_arithmetic arithmetic;
    bool named_by_pid; /* else by position: 0.1.2 */
    bool has_sequential_reading;
    bool skip_is_step;
    bool is_one_tree; /* the whole text is one body; else globals and units are declared side by side */
    uint32_t most_processes; /* starting one more is a runtime error */
    uint32_t most_channels;
    uint32_t most_calls; /* nested ones */

    bool has_priorities, has_last, has_timeout, has_rendezvous;
    bool reads_positions; /* some expression asks where a process stands */

    uw_variable_list variables, globals;
    UW_LIST(uw_channel_type *) channel_types;
    const uw_type *symbols; /* names the numbers that have no symbolic type of their own */
    UW_LIST(uw_unit *) units;
    UW_LIST(const uw_unit *) initial; /* a unit for each thread of the first state */
    const uw_unit *monitor;
    UW_LIST(uw_point *) points;
    UW_LIST(uw_edge *) edges;
    UW_LIST(uw_property) properties;
};

/* For front ends. */
uw_unit *uw_model_add_unit(uw_model *model, uw_unit_kind kind, const char *name, uw_position at);
uw_variable *uw_model_add_variable(uw_model *model, uw_unit *owner, const char *name, uw_position at,
                                   const uw_type *type);
/* One that the user did not declare, and is never shown. */
uw_variable *uw_model_add_internal(uw_model *model, uw_unit *owner, const char *name, uw_position at,
                                   const uw_type *type);
/* A global lock of capacity 1, or with `count` above 0 an array of them. NULL if that is too large. */
uw_variable *uw_model_add_lock(uw_model *model, const char *name, uw_position at, int64_t count);
uw_point *uw_model_add_point(uw_model *model, uw_unit *unit);
uw_edge *uw_model_add_edge(uw_model *model, const uw_unit *unit, const uw_node *node);

static inline bool uw_is_call(const uw_unit *unit) {
    return unit->kind == UW_UNIT_PROCEDURE && !unit->is_iteration;
}

/* The edge's first action, or one that does nothing. */
const uw_action *uw_edge_action(const uw_edge *edge);
bool uw_point_is_silent(const uw_point *point);

typedef void uw_expr_visitor(void *context, const uw_expr *expr);

/* These visit whole expressions, not their parts. */
void uw_each_edge_expr(const uw_edge *edge, uw_expr_visitor *visit, void *context);
/* Its own initial values, and those of its fields. */
void uw_each_initial_expr(const uw_variable *variable, uw_expr_visitor *visit, void *context);

#endif
