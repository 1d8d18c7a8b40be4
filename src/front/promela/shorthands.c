/* for and select, as the statements that they stand for. */
#include <inttypes.h>

#include "front/promela/parser.h"

enum { WIDEST_FLAT_SELECT = 32, LONGEST_SCANNED_NAME = 63, TOKENS_IN_AN_OPTION = 4 /* :: x = 1 */ };

/* Every statement that is made up is shown as the loop's head, followed by what it does. */
typedef struct {
    uw_parser *p;
    uw_arena *arena;
    uw_node *head;
} writer;

static uw_node *add(const writer *w, uw_node *parent, uw_node_kind kind, const char *what) {
    uw_node *node = uw_node_new(w->arena, kind, w->head->at);
    node->text = what ? uw_format(w->arena, "%s: %s", w->head->text, what) : w->head->text;
    node->implied = true;
    UW_PUSH(w->arena, parent->children, node);
    return node;
}

static uw_expr *number(const writer *w, int64_t value) {
    return uw_expr_constant(w->arena, w->head->at, value);
}

static uw_expr *combine(const writer *w, uw_expr_kind kind, uw_expr *left, uw_expr *right) {
    return uw_expr_new(w->arena, kind, w->head->at, left, right);
}

static uw_node *add_assignment(const writer *w, uw_node *parent, const char *what, uw_expr *target,
                               uw_expr *value) {
    uw_node *node = add(w, parent, UW_NODE_ACTION, what);
    node->action = (uw_action){.kind = UW_DO_ASSIGN, .target = target, .value = value};
    return node;
}

static void add_increment(const writer *w, uw_node *parent, uw_expr *counter) {
    add_assignment(w, parent, "next", counter, combine(w, UW_EXPR_ADD, counter, number(w, 1)));
}

static uw_node *add_option(const writer *w, uw_node *choice) {
    return add(w, choice, UW_NODE_SEQUENCE, NULL);
}

/* counter = first; do ... od */
static uw_node *add_loop(const writer *w, uw_expr *counter, uw_expr *first) {
    add_assignment(w, w->head, "start", counter, first)->implied = false;
    return add(w, w->head, UW_NODE_REPETITION, NULL);
}

static void check_range(uw_parser *p, const uw_expr *low, const uw_expr *high) {
    int64_t from = 0;
    int64_t to = 0;
    uw_forbid_run(p, low);
    uw_forbid_run(p, high);
    if (low->kind == UW_EXPR_CONSTANT && high->kind == UW_EXPR_CONSTANT &&
        uw_fold(low, UW_WRAP_32, false, &from) && uw_fold(high, UW_WRAP_32, false, &to) && from > to)
        uw_complain(&p->cursor, low->at, "the range %" PRId64 " .. %" PRId64 " is empty", from, to);
}

static uw_expr *channel_counter(uw_parser *p, uw_position at) {
    if (!p->scope->channel_counter)
        p->scope->channel_counter = uw_model_add_internal(p->cursor.model, p->proctype->unit, "for", at,
                                                          uw_names_get(&p->types, "short"));
    return uw_expr_variable(p->cursor.arena, at, p->scope->channel_counter);
}

/* channel?message; channel!message */
static void add_rotation(const writer *w, uw_node *option, uw_expr *channel, uw_expr *message) {
    uw_action action = {.kind = UW_DO_RECEIVE, .target = channel};
    UW_PUSH(w->arena, action.arguments, message);
    uw_flatten_arguments(w->p, &action.arguments, message->at);
    add(w, option, UW_NODE_ACTION, "take")->action = action;
    action.kind = UW_DO_SEND;
    add(w, option, UW_NODE_ACTION, "put back")->action = action;
}

/* for = "for" "(" place ( ":" value ".." value | "in" place ) ")" braces */
uw_node *uw_parse_for(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = uw_take(c);
    writer w = {p, c->arena, uw_node_new(c->arena, UW_NODE_SHORTHAND, first->at)};
    p->lines_separate = false;
    uw_expect(c, "(");
    uw_expr *item = uw_parse_place(p);
    uw_expr *low = number(&w, 0);
    uw_expr *high = low;
    uw_expr *channel = NULL;
    if (uw_accept(c, "in")) {
        uw_expr *range = uw_parse_place(p);
        if (range->type && range->type->kind == UW_TYPE_ARRAY)
            high = number(&w, range->type->length - 1);
        else if (uw_has_role(range->type, UW_ROLE_CHANNEL))
            channel = range;
        else if (range->type)
            uw_complain(c, range->at, "'for ... in' needs an array or a channel");
    } else {
        if (!uw_accept(c, ":"))
            uw_expected(c, "':' or 'in'");
        low = uw_parse_value(p);
        uw_expect(c, "..");
        high = uw_parse_value(p);
        check_range(p, low, high);
    }
    uw_expect(c, ")");
    p->lines_separate = true;
    uw_finish_node(c, w.head, first);
    uw_spell_with_mentions(p, w.head, first);

    uw_expr *counter = channel ? channel_counter(p, first->at) : item;
    uw_require_number(p, counter);
    uw_node *loop = w.head->label_bearer = add_loop(&w, counter, low);
    uw_node *again = add_option(&w, loop);
    add(&w, again, UW_NODE_CONDITION, "again")->condition =
        channel ? combine(&w, UW_EXPR_LESS, counter, combine(&w, UW_EXPR_LENGTH, channel, NULL))
                : combine(&w, UW_EXPR_LESS_EQUAL, counter, high);
    if (channel)
        add_rotation(&w, again, channel, item);
    uw_accept(c, ";");
    p->loops++;
    UW_PUSH(c->arena, again->children, uw_parse_braces(p));
    p->loops--;
    add_increment(&w, again, counter);
    uw_node *done = add_option(&w, loop);
    add(&w, done, UW_NODE_ELSE, "done");
    add(&w, done, UW_NODE_BREAK, "done");
    return w.head;
}

/* Whether Spin's scanner expands this select, rather than its parser: outside inlines, on one line, with a
 * plain name and two bare numbers. */
static bool is_scanned_select(const uw_token *select) {
    static const uw_token_kind shape[] = {UW_TOKEN_SYMBOL, UW_TOKEN_NAME,   UW_TOKEN_SYMBOL, UW_TOKEN_NUMBER,
                                          UW_TOKEN_SYMBOL, UW_TOKEN_NUMBER, UW_TOKEN_SYMBOL};
    for (size_t i = 0; i < UW_COUNT(shape); i++)
        if (select[i + 1].kind != shape[i] || select[i + 1].starts_line)
            return false;
    return !select->at.call && !strchr(select[2].text, '_') &&
           strlen(select[2].text) <= LONGEST_SCANNED_NAME && uw_token_is(&select[UW_COUNT(shape)], ")");
}

/* select = "select" "(" place ":" value ".." value ")" */
uw_node *uw_parse_select(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = uw_take(c);
    writer w = {p, c->arena, uw_node_new(c->arena, UW_NODE_SHORTHAND, first->at)};
    p->lines_separate = false;
    uw_expect(c, "(");
    uw_expr *target = uw_parse_place(p);
    uw_require_number(p, target);
    uw_expect(c, ":");
    uw_expr *low = uw_parse_value(p);
    uw_expect(c, "..");
    uw_expr *high = uw_parse_value(p);
    uw_expect(c, ")");
    p->lines_separate = true;
    check_range(p, low, high);
    uw_finish_node(c, w.head, first);
    uw_spell_with_mentions(p, w.head, first);

    bool is_scanned = is_scanned_select(first);
    if (is_scanned && high->value - low->value <= WIDEST_FLAT_SELECT) {
        uw_node *choice = add(&w, w.head, UW_NODE_SELECTION, NULL);
        for (int64_t value = low->value; value <= high->value; value++) {
            uw_count_made(c, w.head->at, TOKENS_IN_AN_OPTION, "the selects");
            add_assignment(&w, add_option(&w, choice), NULL, target, number(&w, value))->implied = false;
        }
        return w.head;
    }
    uw_node *loop = add_loop(&w, target, low);
    uw_node *options[] = {add_option(&w, loop), add_option(&w, loop)};
    add(&w, options[is_scanned], UW_NODE_BREAK, "done");
    add(&w, options[!is_scanned], UW_NODE_CONDITION, "again")->condition =
        combine(&w, UW_EXPR_LESS, target, high);
    add_increment(&w, options[!is_scanned], target);
    if (!is_scanned)
        w.head->label_bearer = loop;
    return w.head;
}
