/* syntax.h: statements as the user wrote them, and the actions that steps are made of. */
#ifndef UW_SYNTAX_H
#define UW_SYNTAX_H

#include "model/data.h"

/* Part of what a print writes: text, then a value in one of the formats c, d, e (its symbol), o, u, x. */
typedef struct {
    const char *text;
    char format; /* 0: no value follows */
    int width;   /* negative: padded on the right */
    bool zero_padded;
} uw_print_piece;

/* Those marked "waits" can block. Such an action is the only one on its edge. */
typedef enum {
    UW_DO_NOTHING,
    UW_DO_ASSIGN,   /* target = value; an array is filled */
    UW_DO_CHOOSE,   /* target = anything from value to limit */
    UW_DO_EVALUATE, /* value, for its effects and its errors */
    UW_DO_ASSERT,   /* value */
    UW_DO_PRINT,    /* pieces, taking arguments in order */
    UW_DO_SEND,     /* waits: arguments to the channel target; `sorted` */
    UW_DO_RECEIVE,  /* waits: arguments from the channel target; `anywhere`, `keep` */
    UW_DO_SEQUENCE, /* waits: the graph from `body`, all in one step, always by its first open edge */
    UW_DO_ACQUIRE,  /* waits: the lock target */
    UW_DO_RELEASE,
    UW_DO_APPEND, /* value to the queue target */
    UW_DO_TAKE,   /* the first item of the queue value, or with `anywhere` any, into target if there is one */
    UW_DO_START,  /* a child frame of unit, with arguments */
    UW_DO_START_EACH, /* a child of unit for each number from value to limit; `dormant` */
    UW_DO_WAKE,       /* waits: any one dormant child */
    UW_DO_EXIT        /* the frame goes */
} uw_action_kind;

typedef struct {
    uw_action_kind kind;
    uw_expr *target, *value, *limit;
    uw_expr_list arguments;
    UW_LIST(uw_print_piece) pieces;
    const uw_unit *unit;
    const uw_point *body;
    bool sorted, anywhere, keep, dormant;
} uw_action;

typedef enum {
    UW_NODE_SEQUENCE,
    UW_NODE_ACTION, /* any statement that is just its `action` */
    UW_NODE_SKIP,
    UW_NODE_CONDITION,
    UW_NODE_DECLARATION, /* of `variable`; its `action` initialises it, if that takes a step */
    UW_NODE_ATOMIC,
    UW_NODE_BLOCK,
    /* Promela */
    UW_NODE_ELSE,
    UW_NODE_SELECTION,  /* a child for each option */
    UW_NODE_REPETITION, /* likewise */
    UW_NODE_D_STEP,
    UW_NODE_INLINE, /* `name`, expanded in its child */
    UW_NODE_UNLESS, /* the main part, then the escape */
    UW_NODE_GOTO,
    UW_NODE_BREAK,
    UW_NODE_SHORTHAND, /* for or select: its children are the statements that it stands for */
    UW_NODE_EXCLUSIVE, /* xr or xs */
    /* .par */
    UW_NODE_IF,    /* `condition`; then, and perhaps else */
    UW_NODE_WHILE, /* `condition`; the body */
    UW_NODE_SCOPE, /* declarations, the body, removals: three sequences */
    UW_NODE_PROCEDURE,
    UW_NODE_REMOVAL,
    UW_NODE_CALL,
    UW_NODE_PARALLEL,
    UW_NODE_FOR, /* `name` over action.value .. action.limit, or over the queue action.value */
    UW_NODE_PARALLEL_FOR,
    UW_NODE_ANY_ORDER_FOR,
    UW_NODE_CONTINUE,
    /* It assumes `condition`, if it has one, and asserts action.value. Its `variable` is 0 unless whoever
     * watches the block keeps a note there. */
    UW_NODE_DETERMINISTIC
} uw_node_kind;

typedef struct uw_node uw_node;
typedef struct uw_spelling uw_spelling; /* a front end's record of how something was written */
typedef UW_LIST(uw_node *) uw_node_list;

/* The local variables that a statement sees, innermost first. */
typedef struct uw_visible {
    const uw_variable *variable;
    const struct uw_visible *outer;
} uw_visible;

typedef struct uw_label {
    const char *name;
    uw_position at;
    uw_node *node;
    const uw_unit *unit;
    const uw_point *point; /* NULL if no thread ever stands there */
    const uw_spelling *spelling;
    uint32_t id;
    bool watched; /* a remote reference names it */
} uw_label;

struct uw_node {
    uw_node_kind kind;
    uw_position at;
    uw_position whole; /* in .par: a statement with all its parts */
    const char *text;  /* on one line; of a compound statement, its head */
    const char *name;
    const char *identifier; /* a construct identifier, such as w1.0 */
    uw_expr *condition;
    uw_action action;
    uw_node_list children;
    UW_LIST(uw_label *) labels;
    uw_node *label_bearer; /* a part of it that takes its labels, as the loop of a `for` does in Spin */
    uw_label *destination;
    uw_variable *variable;
    uw_unit *unit;
    const uw_visible *visible;   /* in .par */
    const uw_spelling *spelling; /* in Promela; a simple statement without one is printed as its `text` */
    uw_variable_list mentions;   /* locals that its text names, perhaps outside its expressions */
    bool implied;                /* the user did not write it */
};

uw_node *uw_node_new(uw_arena *arena, uw_node_kind kind, uw_position at);

/* Whether it only declares something, and takes no step. */
static inline bool uw_is_inert(const uw_node *node) {
    return node->kind == UW_NODE_EXCLUSIVE ||
           (node->kind == UW_NODE_DECLARATION && node->action.kind == UW_DO_NOTHING);
}

/* The braces of a UW_NODE_SHORTHAND, which stand last but one in its loop's first option; or NULL, for a
 * select. */
static inline uw_node *uw_shorthand_body(const uw_node *shorthand) {
    UW_EACH (part, shorthand->children)
        if ((*part)->kind == UW_NODE_REPETITION)
            UW_EACH (step, (*part)->children.items[0]->children)
                if ((*step)->kind == UW_NODE_SEQUENCE)
                    return *step;
    return NULL;
}

#endif
