/* data.h: types, variables and expressions, as every language shares them. */
#ifndef UW_DATA_H
#define UW_DATA_H

#include "base/names.h"
#include "base/source.h"

typedef struct uw_type uw_type;
typedef struct uw_variable uw_variable;
typedef struct uw_expr uw_expr;
typedef struct uw_unit uw_unit;
typedef struct uw_point uw_point;

typedef UW_LIST(uw_variable *) uw_variable_list;
typedef UW_LIST(uw_expr *) uw_expr_list;

enum {
    UW_MAX_DATA_SIZE = 16 << 20, /* bytes in one variable */
    UW_MAX_AREA_SIZE = 32 << 20, /* in one unit's variables, or in the globals */
    UW_MAX_OPERANDS = 4096,      /* values in one message, call or print */
    UW_MAX_EXPR_DEPTH = 4000
};

typedef enum { UW_TYPE_SCALAR, UW_TYPE_RECORD, UW_TYPE_ARRAY, UW_TYPE_QUEUE } uw_type_kind;

/* What a scalar's number stands for. A lock's is how many threads hold it. */
typedef enum { UW_ROLE_NUMBER, UW_ROLE_SYMBOL, UW_ROLE_CHANNEL, UW_ROLE_LOCK } uw_role;

struct uw_type {
    uw_type_kind kind;
    const char *name;
    uint32_t size; /* bytes in a state; a queue keeps only its length there */
    uint8_t bits;  /* a store keeps this many */
    bool is_signed;
    uw_role role;
    uw_string_list symbols; /* the name of value i + 1 */
    const uw_type *element;
    uint32_t length;
    uw_variable_list fields;
    uw_names fields_by_name;
    uint32_t leaves;        /* scalars in all */
    uint32_t depth;         /* of records within records */
    bool has_defaults;      /* some field, at any depth, has an initial value or a channel */
    uint64_t defaults_size; /* parts of expressions that it takes to spell those out, for every element */
};

typedef struct {
    uint32_t offset, size;
    const uw_type *type; /* a scalar: structures are spread out */
} uw_message_field;

typedef struct {
    uint32_t capacity; /* 0 is a rendezvous */
    UW_LIST(uw_message_field) fields;
    uint32_t message_size;
} uw_channel_type;

/* A global, a unit's local, or a record's field. */
struct uw_variable {
    const char *name;
    uw_position at;
    const uw_type *type;
    uint32_t id;     /* its index in the model's variables; fields have none */
    uint32_t offset; /* a field's, in its record */
    uw_unit *owner;  /* NULL for a global */
    /* Its first values; an array repeats the last one. Empty if it starts at 0, or a step initialises it. */
    uw_expr_list initial;
    const uw_channel_type *channel; /* each element starts as a new channel of this type */
    int64_t capacity;               /* a lock's */
    bool is_parameter;              /* it takes all its values from the caller, and none from its type */
    bool hidden;                    /* its user asked to keep it out of stored states */
    bool internal;                  /* made by a front end, and never shown */
};

typedef enum {
    UW_EXPR_CONSTANT,
    UW_EXPR_NAME, /* not resolved; never reaches the machine */
    /* Places */
    UW_EXPR_VARIABLE,
    UW_EXPR_INDEX, /* left[right] */
    UW_EXPR_FIELD, /* left.variable */
    /* Operators */
    UW_EXPR_NEGATE,
    UW_EXPR_NOT,
    UW_EXPR_COMPLEMENT,
    UW_EXPR_ADD,
    UW_EXPR_SUBTRACT,
    UW_EXPR_MULTIPLY,
    UW_EXPR_DIVIDE,
    UW_EXPR_REMAINDER,
    UW_EXPR_SHIFT_LEFT,
    UW_EXPR_SHIFT_RIGHT,
    UW_EXPR_BIT_AND,
    UW_EXPR_BIT_OR,
    UW_EXPR_BIT_XOR,
    UW_EXPR_EQUAL,
    UW_EXPR_NOT_EQUAL,
    UW_EXPR_LESS,
    UW_EXPR_GREATER_EQUAL,
    UW_EXPR_GREATER,
    UW_EXPR_LESS_EQUAL,
    UW_EXPR_AND,
    UW_EXPR_OR,
    UW_EXPR_CONDITIONAL, /* left ? right : third */
    /* Of the channel or queue `left` */
    UW_EXPR_LENGTH,
    UW_EXPR_EMPTY,
    UW_EXPR_NOT_EMPTY,
    UW_EXPR_FULL,
    UW_EXPR_NOT_FULL,
    UW_EXPR_POLL, /* `arguments` as in a receive; `anywhere` looks past the first message */
    /* In a receive: a field that must equal `left`, and one that is dropped */
    UW_EXPR_MATCH,
    UW_EXPR_DISCARD,
    /* Of the system; `left` is a pid */
    UW_EXPR_PID,
    UW_EXPR_THREAD_COUNT,
    UW_EXPR_LAST,
    UW_EXPR_TIMEOUT,
    UW_EXPR_NO_PROGRESS,
    UW_EXPR_PRIORITY,
    UW_EXPR_ENABLED,
    UW_EXPR_PC_VALUE,
    UW_EXPR_AT_POINT, /* an instance of `unit` stands at `point`; with no pid, its first instance */
    UW_EXPR_REMOTE,   /* the place `right` in such an instance */
    UW_EXPR_SPAWN,    /* starts `unit` with `arguments` and the priority `value`, and gives its pid */
    /* A free choice in the sequential reading; in the parallel one it is `value` */
    UW_EXPR_STAR,
    /* In formulas only */
    UW_EXPR_ALWAYS,
    UW_EXPR_EVENTUALLY,
    UW_EXPR_NEXT,
    UW_EXPR_UNTIL,
    UW_EXPR_WEAK_UNTIL,
    UW_EXPR_RELEASE,
    UW_EXPR_IMPLIES,
    UW_EXPR_EQUIVALENT
} uw_expr_kind;

struct uw_expr {
    uw_expr_kind kind;
    uint32_t depth;
    uw_position at;
    const uw_type *type; /* of a place or a symbolic constant; NULL for a plain number */
    int64_t value;
    const char *name;
    uw_expr *left, *right, *third;
    uw_expr_list arguments;
    const uw_variable *variable;
    const uw_unit *unit;
    const uw_point *point;
    const struct uw_label *label; /* that names `point` */
    bool anywhere;
    bool varies; /* it is surely no constant; false may also mean that this is not known */
    bool primed; /* reads the second execution of a deterministic block */
};

uw_type *uw_scalar_type(uw_arena *arena, const char *name, uint8_t bits, bool is_signed);
/* Returns NULL if it would be larger than UW_MAX_DATA_SIZE. */
uw_type *uw_array_type(uw_arena *arena, const uw_type *element, int64_t length);
/* The type itself, or an array's element. */
const uw_type *uw_element_type(const uw_type *type);
bool uw_has_role(const uw_type *type, uw_role role);
/* The name that `value` has in `type`, or NULL. */
const char *uw_symbol_name(const uw_type *type, int64_t value);

/* What a variable of the type holds after `value` is stored in it. */
static inline int64_t uw_truncate(const uw_type *type, int64_t value) {
    unsigned dropped = 64U - type->bits;
    uint64_t high = (uint64_t)value << dropped;
    return type->is_signed ? (int64_t)high >> dropped : (int64_t)(high >> dropped);
}

/* `left` and `right` may be NULL. */
uw_expr *uw_expr_new(uw_arena *arena, uw_expr_kind kind, uw_position at, uw_expr *left, uw_expr *right);
uw_expr *uw_expr_constant(uw_arena *arena, uw_position at, int64_t value);
uw_expr *uw_expr_variable(uw_arena *arena, uw_position at, const uw_variable *variable);
uw_expr *uw_expr_index(uw_arena *arena, uw_position at, uw_expr *array, uw_expr *index);
uw_expr *uw_expr_field(uw_arena *arena, uw_position at, uw_expr *record, const uw_variable *field);
/* Records that `child` has been hung under `parent`. */
void uw_expr_adopt(uw_expr *parent, const uw_expr *child);

bool uw_expr_is_place(const uw_expr *expr);
/* The variable that a place is part of. */
const uw_variable *uw_place_variable(const uw_expr *place);
/* The first part of `expr`, itself included, for which `test` holds; or NULL. `expr` may be NULL. */
const uw_expr *uw_expr_find(const uw_expr *expr, bool (*test)(const uw_expr *part, void *context),
                            void *context);
/* The number of its parts, itself included. `expr` may be NULL. */
uint64_t uw_expr_size(const uw_expr *expr);
bool uw_expr_contains(const uw_expr *expr, uw_expr_kind kind);
/* Whether they are the same, part for part. Either may be NULL. */
bool uw_expr_equal(const uw_expr *a, const uw_expr *b);
/* Appends the scalars of a record or array in order, or the expression itself if it is neither. */
void uw_expr_flatten(uw_arena *arena, uw_expr *expr, uw_expr_list *leaves);

#endif
