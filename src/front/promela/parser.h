/* parser.h: what the parts of the Promela front end share.
 *
 * One pass resolves names and builds the syntax tree, since Promela declares before it uses. What may look
 * ahead (run, goto, remote labels, formulas) is settled at the end. Then flow.c makes the graphs.
 * The parser stays behind as the model's `front`. */
#ifndef UW_PROMELA_PARSER_H
#define UW_PROMELA_PARSER_H

#include "front/cursor.h"
#include "front/promela/parameters.h"

extern const char *const uw_promela_keywords[];
extern const uw_operator uw_prefix_operators[], uw_infix_operators[];

typedef struct uw_scope {
    struct uw_scope *outer;
    uw_names variables, labels;
    uw_variable *channel_counter; /* all `for (m in channel)` loops of one scope share it, as in Spin */
} uw_scope;

typedef UW_LIST(uw_label *) uw_label_list;

typedef struct {
    uw_unit *unit;
    uw_variable_list parameters;
    uw_names locals, repeated_locals; /* the first of each name, and a later one */
    uw_names labels;                  /* to a uw_label_list: each pair of braces can have one of that name */
} uw_proctype;

typedef struct {
    const char *name;
    uw_parameters parameters;
    const uw_token *body, *end; /* from the opening brace to just past the closing one */
    uint64_t least_tokens;      /* that a call expands to, with the calls in it; 0 until it is needed */
    bool active;
} uw_inline;

/* What a position's `call` points to. */
typedef struct {
    uw_expansion expansion;
    uint32_t first_label, end_label; /* the ids of the labels in it */
} uw_inline_call;

typedef struct {
    const uw_token *first, *end;
} uw_phrase;

struct uw_spelling {
    uw_phrase words; /* a simple statement, a declarator, a label, or the head of anything else */
    uw_phrase type;  /* a declaration's, with its modifier */
    /* An inline call: */
    const uw_token *name;
    const uw_inline *definition;
    const uw_token *expansion;
    /* For each token of the expansion, the definition's. NULL if an argument reaches beyond one statement. */
    const uw_token *const *origins;
};

typedef enum {
    UW_ITEM_SYMBOLS,
    UW_ITEM_TYPEDEF,
    UW_ITEM_GLOBAL,
    UW_ITEM_INLINE,
    UW_ITEM_UNIT,
    UW_ITEM_FORMULA
} uw_item_kind;

/* Something at the top level of the file. */
typedef struct {
    uw_item_kind kind;
    uw_spelling spelling;
    const uw_variable *variable;
    const uw_unit *unit;
    uint32_t property; /* a formula's or a claim's index */
} uw_item;

typedef struct {
    uw_node *node;
    const uw_scope *scope;
    uw_position name_at;
} uw_goto;

typedef struct {
    uw_expr *expr;
    const uw_proctype *proctype;
    const uw_scope *scope; /* NULL unless it stands in that proctype */
} uw_remote_label;

typedef struct {
    uw_cursor cursor; /* first, so that grammar callbacks can get from it to the parser */
    uw_type *bit_type, *byte_type, *channel_type, *symbol_type;
    uw_type *bit_element_type; /* Spin keeps whole bytes in an array of bits, except in a message */
    uw_names types, subtypes, symbols, inlines, proctypes, macros, properties;
    uw_scope globals, *scope;
    uint64_t inline_bytes;
    uint32_t never_claims;

    /* Where the parse stands */
    uw_proctype *proctype;
    bool lines_separate; /* a line end can stand for ';' */
    bool in_formula;
    bool past_declarations; /* a declaration now takes a step */
    unsigned loops, d_steps;
    uw_expr *result; /* where `return` puts its value */

    /* Settled later */
    UW_LIST(uw_goto) gotos;
    uw_label_list labels;
    UW_LIST(uw_remote_label) remote_labels;
    uw_expr_list spawns;
    uw_node_list sends;

    /* For the printer */
    const uw_token *tokens;
    UW_LIST(uw_item) items;
} uw_parser;

/* expressions.c */
uw_expr *uw_apply_prefix(uw_cursor *cursor, const uw_operator *prefix, const uw_token *first,
                         uw_expr *operand);
/* Anything, a whole structure included. */
uw_expr *uw_parse_expression(uw_parser *p);
/* A number. */
uw_expr *uw_parse_value(uw_parser *p);
uw_expr *uw_parse_bracketed_value(uw_parser *p);
int64_t uw_parse_constant(uw_parser *p, const char *what, int64_t least, int64_t most);
/* A variable, element or field; it may be a whole array. After an error it has no type. */
uw_expr *uw_parse_place(uw_parser *p);
void uw_parse_arguments(uw_parser *p, uw_expr_list *arguments);
void uw_parse_receive_arguments(uw_parser *p, uw_expr_list *arguments);
void uw_flatten_arguments(uw_parser *p, uw_expr_list *arguments, uw_position at);
/* Counts the scalars of a structure, each named from a place of that size, as tokens that were made. */
void uw_count_leaves(uw_parser *p, uw_position at, const uw_type *type, uint64_t place_size);
void uw_require_number(uw_parser *p, const uw_expr *expr);
void uw_require_channel(uw_parser *p, const uw_expr *expr);
void uw_require_assignable(uw_parser *p, const uw_expr *target, const uw_expr *value);
void uw_forbid_run(uw_parser *p, const uw_expr *expr);
/* True if the current token starts a new statement just by starting a line. */
bool uw_at_line_break(const uw_parser *p);
/* Like uw_accept, but not across such a line break. */
bool uw_accept_on_line(uw_parser *p, const char *text);
/* Reports and skips embedded C, if that is what comes next. */
bool uw_refuse_embedded_c(uw_parser *p);

/* declarations.c */
void uw_add_basic_types(uw_parser *p);
bool uw_sees_declaration(const uw_parser *p);
/* Appends a node for each variable to `sequence`, which is NULL for globals. */
void uw_parse_declaration(uw_parser *p, uw_node *sequence);
void uw_parse_typedef(uw_parser *p);
void uw_parse_parameters(uw_parser *p);
uw_variable *uw_find_variable(const uw_parser *p, const char *name);
/* Complains if a new thing cannot have this name. */
void uw_check_name_is_free(uw_parser *p, const uw_token *name);
/* Where a name's token was written, through any inline parameters. */
uw_position uw_name_position(const uw_token *name);

/* spelling.c */
/* From `first` to the token last taken. */
uw_spelling *uw_spell(uw_parser *p, const uw_token *first);
/* Spells a node that way, and notes the locals that those tokens name. */
uw_spelling *uw_spell_with_mentions(uw_parser *p, uw_node *node, const uw_token *first);
/* The result is valid until the next item is added. */
uw_item *uw_add_item(uw_parser *p, uw_item_kind kind, uw_phrase words);

/* statements.c */
/* "{" sequence "}", in a scope of its own. */
uw_node *uw_parse_braces(uw_parser *p);
/* The same in the current scope. */
uw_node *uw_parse_body(uw_parser *p);
uw_node *uw_action_node(uw_parser *p, uw_position at, uw_action action);

/* labels.c */
/* name ":" */
uw_label *uw_parse_label(uw_parser *p);
/* The label in the nearest braces around the jump; failing that, the last of its name in the nearest inline
 * call around the jump, or in the whole proctype. Complains if there is none. */
uw_label *uw_find_destination(uw_parser *p, const uw_goto *jump);
/* Likewise the one in the nearest braces; failing that, as in Spin, the first. */
uw_label *uw_find_remote_label(uw_parser *p, const uw_remote_label *remote);

/* shorthands.c */
uw_node *uw_parse_for(uw_parser *p);
uw_node *uw_parse_select(uw_parser *p);

/* inlines.c */
void uw_parse_inline_definition(uw_parser *p);
/* `result` is the place that `return` assigns, or NULL; `first` starts the statement. */
uw_node *uw_parse_inline_call(uw_parser *p, uw_expr *result, const uw_token *first);
/* Moves past "{" ... "}" without parsing it. */
void uw_skip_braces(uw_parser *p);

/* formats.c */
uw_node *uw_parse_printf(uw_parser *p);

/* flow.c */
void uw_build_graphs(uw_parser *p);

#endif
