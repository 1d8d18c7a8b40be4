/* Syntax trees to control-flow graphs, with exactly Spin's control points, so that state counts agree.
 *
 * Each statement first becomes an element. Jumps that take no step are then followed, choices are
 * flattened, and the elements at which a process can stand become points. */
#include <assert.h>

#include "front/promela/parser.h"

typedef enum { STEP, JUMP, CHOICE, END } element_kind;

typedef struct element element;

typedef struct escape {
    element *entry;
    struct escape *outer;
    const uw_point *listed_for;
} escape;

/* What surrounds a statement. */
typedef struct {
    bool in_atomic;
    const uw_node *d_step;
    escape *escapes;
    element *loop, *loop_exit;
} context;

struct element {
    element_kind kind;
    const uw_node *node;
    context around;
    element *next; /* of a step or jump; a goto's is found when all labels are known */
    element *body; /* of a d_step */
    UW_LIST(element *) options;
    uw_edge *edge;
    bool opens_option, opens_escape;
    bool is_listed;     /* some point has it as an option */
    bool leaves_atomic; /* a jump's `next` is a short cut past a place that is in no atomic section */
    unsigned own_marks, marks;
    uw_point *point;
};

typedef UW_LIST(element *) element_list;

typedef struct {
    uw_cursor *cursor;
    uw_unit *unit;
    element **labelled; /* by label */
    element_list elements, standing;
    element_list jumps; /* that are being followed */
    unsigned escape_depth;
} builder;

static element *new_element(builder *b) {
    element *e = UW_NEW(b->cursor->arena, element);
    UW_PUSH(b->cursor->arena, b->elements, e);
    return e;
}

static unsigned label_mark(const uw_label *label) {
    return uw_starts_with(label->name, "end")        ? UW_MARK_END
           : uw_starts_with(label->name, "progress") ? UW_MARK_PROGRESS
           : uw_starts_with(label->name, "accept")   ? UW_MARK_ACCEPT
                                                     : 0;
}

/* ---- Statements to elements ---- */

static void lower(builder *b, const uw_node *node, element *self, element *next, context around);

static void make_step(builder *b, element *self) {
    const uw_node *node = self->node;
    uw_edge *edge = uw_model_add_edge(b->cursor->model, b->unit, node);
    edge->guard = node->kind == UW_NODE_CONDITION ? node->condition : NULL;
    edge->otherwise = node->kind == UW_NODE_ELSE;
    edge->inner = self->around.d_step != NULL;
    if (node->action.kind != UW_DO_NOTHING)
        UW_PUSH(b->cursor->arena, edge->actions, node->action);
    self->kind = STEP;
    self->edge = edge;
}

/* In a process's option, Spin deletes a skip that follows a skip or a print and is not the last statement. */
static bool is_redundant_skip(const uw_node *node, const uw_node *before) {
    return node->kind == UW_NODE_SKIP && !node->labels.count && !before->labels.count &&
           (before->kind == UW_NODE_SKIP || before->action.kind == UW_DO_PRINT);
}

static void lower_sequence(builder *b, const uw_node *sequence, element *self, element *next, context around,
                           bool drop_skips) {
    uw_node_list steps = {0};
    for (uint32_t i = 0; i < sequence->children.count; i++) {
        uw_node *node = sequence->children.items[i];
        if (!uw_is_inert(node) && !(drop_skips && steps.count && i + 1 < sequence->children.count &&
                                    is_redundant_skip(node, steps.items[steps.count - 1])))
            UW_PUSH(b->cursor->arena, steps, node);
    }
    if (!steps.count) {
        self->kind = JUMP;
        self->node = sequence;
        self->around = around;
        self->next = next;
        if (self->opens_option) {
            make_step(b, self);
            self->edge->text = "skip";
            self->edge->implied = true;
        }
    }
    for (uint32_t i = 0; i < steps.count; i++) {
        element *after = i + 1 < steps.count ? new_element(b) : next;
        lower(b, steps.items[i], self, after, around);
        self = after;
    }
}

static void add_option(builder *b, element *choice, const uw_node *sequence, element *next, context around) {
    element *head = new_element(b);
    head->opens_option = true;
    bool is_real_option = choice->node->kind == UW_NODE_SELECTION || choice->node->kind == UW_NODE_REPETITION;
    lower_sequence(b, sequence, head, next, around, is_real_option && b->unit->kind != UW_UNIT_CLAIM);
    UW_PUSH(b->cursor->arena, choice->options, head);
}

static void lower_choice(builder *b, const uw_node *node, element *self, element *next, context around) {
    if (node->kind == UW_NODE_REPETITION) {
        around.loop = self;
        around.loop_exit = next;
        next = self;
    }
    const uw_node *last = NULL;
    UW_EACH (option, node->children) {
        if ((*option)->children.items[0]->kind == UW_NODE_ELSE)
            last = *option;
        else
            add_option(b, self, *option, next, around);
    }
    if (last)
        add_option(b, self, last, next, around);
}

static bool opens_with_else(const uw_node *node) {
    bool is_choice = node->kind == UW_NODE_SELECTION || node->kind == UW_NODE_REPETITION;
    return node->kind == UW_NODE_ELSE ||
           (!is_choice && node->children.count && opens_with_else(node->children.items[0]));
}

static void lower_d_step(builder *b, const uw_node *node, element *self, element *next, context around) {
    make_step(b, self);
    self->edge->otherwise = opens_with_else(node);
    UW_PUSH(b->cursor->arena, self->edge->actions, (uw_action){.kind = UW_DO_SEQUENCE});
    self->next = next;
    around.d_step = node;
    around.escapes = NULL;
    element *exit = new_element(b);
    *exit = (element){.kind = END, .node = node, .around = around};
    self->body = new_element(b);
    *self->body = (element){.kind = CHOICE, .node = node, .around = around};
    add_option(b, self->body, node->children.items[0], exit, around);
}

static bool is_plain_braces(const uw_node *node) {
    return node->kind == UW_NODE_BLOCK || node->kind == UW_NODE_INLINE;
}

/* Plain braces on either side of `unless` are no control point. */
static void lower_unbraced(builder *b, const uw_node *node, element *self, element *next, context around) {
    if (is_plain_braces(node))
        lower_sequence(b, node->children.items[0], self, next, around, false);
    else
        lower(b, node, self, next, around);
}

static void lower_unless(builder *b, const uw_node *node, element *self, element *next, context around) {
    const uw_node *main_part = node->children.items[0];
    if (node->labels.count && is_plain_braces(main_part)) { /* Spin reads `L: { { A } unless B }`. */
        element *head = new_element(b);
        head->opens_option = true;
        UW_PUSH(b->cursor->arena, self->options, head);
        self = head;
    } else if (main_part->label_bearer) { /* The escape, like a label, belongs to the loop of a `for`. */
        element *loop = new_element(b);
        lower(b, main_part->children.items[0], self, loop, around);
        main_part = main_part->label_bearer;
        self = loop;
    }
    escape *way_out = UW_NEW(b->cursor->arena, escape);
    *way_out = (escape){.entry = new_element(b), .outer = around.escapes};
    way_out->entry->opens_escape = true;
    context inside = around;
    inside.escapes = around.d_step ? NULL : way_out;
    lower_unbraced(b, main_part, self, next, inside);
    lower_unbraced(b, node->children.items[1], way_out->entry, next, around);
}

static bool is_watched(const uw_node *node) {
    UW_EACH (label, node->labels)
        if ((*label)->watched)
            return true;
    return false;
}

static void lower_jump(builder *b, const uw_node *node, element *self, context around) {
    self->kind = JUMP;
    if (node->kind == UW_NODE_BREAK) {
        assert(around.loop);
        self->next = around.loop_exit;
        if (around.loop->around.d_step != around.d_step)
            uw_complain(b->cursor, node->at, "'break' cannot leave a d_step");
    }
    if (self->opens_option || self->own_marks || is_watched(node))
        make_step(b, self);
}

static void warn_if_misplaced(builder *b, const uw_label *label, const element *self) {
    uw_diagnostics *diagnostics = b->cursor->diagnostics;
    bool loops = self->node->kind == UW_NODE_REPETITION;
    if (label_mark(label) && self->opens_option && !loops)
        uw_warning(diagnostics, label->at,
                   "on a first statement, '%s' marks the point after it, not the wait before it",
                   label->name);
    if (label_mark(label) == UW_MARK_END && b->unit->kind == UW_UNIT_CLAIM && !self->around.d_step)
        uw_warning(diagnostics, label->at,
                   "as in Spin, a never claim that reaches '%s' has ended, which is a violation",
                   label->name);
    if (label->watched && self->around.d_step)
        uw_warning(diagnostics, label->at, "no process is ever seen inside a d_step, so '@%s' is never true",
                   label->name);
    else if (label->watched && (self->opens_option || self->opens_escape) && !loops)
        uw_warning(
            diagnostics, label->at,
            "on a first statement, '@%s' is true only after a goto; put the label in front of the 'if', "
            "'do', braces or inline call",
            label->name);
}

/* Makes `self` the element at which `node` starts. */
static void lower(builder *b, const uw_node *node, element *self, element *next, context around) {
    self->node = node;
    self->around = around;
    self->kind = CHOICE;
    UW_EACH (label, node->labels) {
        b->labelled[(*label)->id] = self;
        self->own_marks |= label_mark(*label);
        warn_if_misplaced(b, *label, self);
    }
    if (node->kind == UW_NODE_D_STEP && !around.d_step) {
        lower_d_step(b, node, self, next, around);
        return;
    }
    switch (node->kind) {
    case UW_NODE_SEQUENCE:
    case UW_NODE_SHORTHAND: lower_sequence(b, node, self, next, around, false); break;
    case UW_NODE_SELECTION:
    case UW_NODE_REPETITION: lower_choice(b, node, self, next, around); break;
    case UW_NODE_ATOMIC:
    case UW_NODE_D_STEP:
    case UW_NODE_BLOCK:
    case UW_NODE_INLINE:
        around.in_atomic |= node->kind == UW_NODE_ATOMIC;
        add_option(b, self, node->children.items[0], next, around);
        break;
    case UW_NODE_UNLESS: lower_unless(b, node, self, next, around); break;
    case UW_NODE_GOTO:
    case UW_NODE_BREAK: lower_jump(b, node, self, around); break;
    default: make_step(b, self); self->next = next;
    }
}

static void link_goto(builder *b, element *jump) {
    jump->next = b->labelled[jump->node->destination->id];
    const uw_node *labelled = jump->node->destination->node;
    if (labelled->kind == UW_NODE_REPETITION && labelled->implied)
        uw_warning(b->cursor->diagnostics, jump->node->at,
                   "as in Spin, this jumps past the start of '%s', so its variable is not set again",
                   labelled->text);
    if (jump->next == jump && b->unit->kind != UW_UNIT_CLAIM)
        uw_refuse(b->cursor, jump->node->at, "this 'goto' leads only to itself");
    if (jump->next->around.d_step != jump->around.d_step)
        uw_complain(b->cursor, jump->node->at, "'goto' cannot %s a d_step",
                    jump->around.d_step ? "leave" : "enter");
}

/* ---- Elements to points ---- */

/* Follows the jumps that take no step, and makes each lead straight to their end. `in_atomic` is cleared if
 * the way leaves every atomic section. */
static element *follow(builder *b, element *e, bool *in_atomic) {
    for (b->jumps.count = 0; e->kind == JUMP; e = e->next) {
        if (b->jumps.count > b->elements.count)
            uw_refuse(b->cursor, e->node->at, "these jumps form a loop with no statement in it");
        UW_PUSH(b->cursor->arena, b->jumps, e);
    }
    bool stays = e->around.in_atomic;
    while (b->jumps.count) {
        element *jump = b->jumps.items[--b->jumps.count];
        stays &= jump->around.in_atomic && !jump->leaves_atomic;
        jump->leaves_atomic = !stays;
        jump->next = e;
    }
    *in_atomic &= stays;
    return e;
}

static element *destination(builder *b, element *e) {
    bool ignored = false;
    return follow(b, e, &ignored);
}

static void count_made(builder *b, const element *e, uint64_t tokens) {
    uw_count_made(b->cursor, e->node->at, tokens, "the choices, escapes and 'provided' clauses");
}

static void collect_first_steps(builder *b, element *e, element_list *steps) {
    count_made(b, e, 1);
    if (e->edge)
        UW_PUSH(b->cursor->arena, *steps, e);
    UW_EACH (option, e->options)
        collect_first_steps(b, *option, steps);
}

/* A mark on the first statement of an option lands on the point after that statement, as in Spin. */
static void pass_marks_on(builder *b, element *e) {
    element_list steps = {0};
    e->marks |= e->own_marks;
    if (e->own_marks && e->opens_option)
        collect_first_steps(b, e, &steps);
    UW_EACH (step, steps)
        destination(b, (*step)->next)->marks |= e->own_marks;
}

static const uw_point *point_at(builder *b, element *e) {
    if (e->kind == END && e->around.d_step)
        return NULL;
    if (!e->point) {
        e->point = uw_model_add_point(b->cursor->model, b->unit);
        e->point->marks = e->marks;
        e->point->inner = e->around.d_step != NULL;
        UW_PUSH(b->cursor->arena, b->standing, e);
    }
    return e->point;
}

static void connect(builder *b, element *step) {
    if (step->kind == END || step->edge->target)
        return;
    bool keeps_control = step->around.in_atomic;
    step->edge->target = point_at(b, follow(b, step->next, &keeps_control));
    step->edge->keeps_control = keeps_control;
    if (step->body)
        step->edge->actions.items[0].body = point_at(b, step->body);
}

static void list_options(builder *b, uw_point *point, element *from);

/* Outermost first, and each escape once. */
static void list_escapes(builder *b, uw_point *point, escape *way_out) {
    if (!way_out || way_out->listed_for == point)
        return;
    way_out->listed_for = point;
    if (++b->escape_depth > UW_MAX_NESTING)
        uw_refuse(b->cursor, way_out->entry->node->at, "escapes lead into escapes more than %d deep",
                  UW_MAX_NESTING);
    list_escapes(b, point, way_out->outer);
    list_options(b, point, destination(b, way_out->entry));
    b->escape_depth--;
}

static void add_size(void *size, const uw_expr *expr) {
    *(uint64_t *)size += uw_expr_size(expr);
}

/* A step is compiled again for each further point that offers it. */
static void count_again(builder *b, element *step) {
    uint64_t size = 0;
    element_list inner = {0};
    uw_each_edge_expr(step->edge, add_size, &size);
    count_made(b, step, size);
    if (step->body)
        collect_first_steps(b, step->body, &inner);
    UW_EACH (first, inner)
        count_again(b, *first);
}

/* Adds a tier for each escape that applies, then one for the first steps themselves. */
static void list_options(builder *b, uw_point *point, element *from) {
    element_list steps = {0};
    collect_first_steps(b, from, &steps);
    for (uint32_t i = steps.count; i--;) /* As in Spin, a later option's escape outranks an earlier one's. */
        list_escapes(b, point, steps.items[i]->around.escapes);
    uint32_t tier = point->options.count ? point->options.items[point->options.count - 1].tier + 1 : 0;
    bool has_else = false;
    UW_EACH (step, steps) {
        const uw_edge *edge = (*step)->edge;
        bool is_else = edge->node->kind == UW_NODE_ELSE;
        if (is_else && has_else && !point->inner)
            uw_complain(b->cursor, edge->node->at,
                        "this 'else' meets another one, from a choice that opens an option");
        has_else |= is_else;
        if ((*step)->is_listed)
            count_again(b, *step);
        (*step)->is_listed = true;
        connect(b, *step);
        UW_PUSH(b->cursor->arena, point->options, (uw_option){edge, tier});
    }
}

/* A process at its closing brace can be removed once it is the youngest. */
static void add_removal(builder *b, element *end) {
    uw_arena *arena = b->cursor->arena;
    uw_position at = end->node->at;
    uw_edge *edge = uw_model_add_edge(b->cursor->model, b->unit, end->node);
    uw_expr *next_pid = uw_expr_new(arena, UW_EXPR_ADD, at, uw_expr_new(arena, UW_EXPR_PID, at, NULL, NULL),
                                    uw_expr_constant(arena, at, 1));
    edge->guard = uw_expr_new(arena, UW_EXPR_EQUAL, at, next_pid,
                              uw_expr_new(arena, UW_EXPR_THREAD_COUNT, at, NULL, NULL));
    edge->text = "(ends)";
    edge->implied = true;
    UW_PUSH(arena, edge->actions, (uw_action){.kind = UW_DO_EXIT});
    end->edge = edge;
}

static void check_monitor_step(builder *b, const element *e) {
    uw_action_kind kind = e->edge ? uw_edge_action(e->edge)->kind : UW_DO_NOTHING;
    if (kind != UW_DO_NOTHING && kind != UW_DO_SEND && kind != UW_DO_RECEIVE)
        uw_complain(b->cursor, e->node->at, "a %s can hold only sends, receives and control flow",
                    b->unit->name);
}

/* `remotes` are the references to its labels. */
static void build_graph(builder *b, uw_expr_list remotes) {
    element *entry = new_element(b);
    element *end = new_element(b);
    *end = (element){.kind = END, .node = b->unit->body, .own_marks = UW_MARK_END};
    lower_sequence(b, b->unit->body, entry, end, (context){0}, false);
    if (b->unit->kind == UW_UNIT_PROCESS)
        add_removal(b, end);
    UW_EACH (e, b->elements) {
        if ((*e)->node->kind == UW_NODE_GOTO)
            link_goto(b, *e);
        if (b->unit->kind == UW_UNIT_MONITOR)
            check_monitor_step(b, *e);
    }
    UW_EACH (e, b->elements)
        pass_marks_on(b, *e);
    b->unit->entry = point_at(b, destination(b, entry));
    UW_EACH (remote, remotes)
        (*remote)->point = point_at(b, destination(b, b->labelled[(*remote)->label->id]));
    uint64_t provided_size = uw_expr_size(b->unit->provided);
    for (uint32_t i = 0; i < b->standing.count; i++) {
        count_made(b, b->standing.items[i], provided_size);
        list_options(b, b->standing.items[i]->point, b->standing.items[i]);
    }
}

void uw_build_graphs(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    element **labelled = UW_NEW_ARRAY(c->arena, element *, p->labels.count);
    uw_expr_list *remotes = UW_NEW_ARRAY(c->arena, uw_expr_list, c->model->units.count);
    UW_EACH (remote, p->remote_labels)
        UW_PUSH(c->arena, remotes[remote->expr->label->unit->id], remote->expr);
    c->made = 0; /* What the parser has made is counted again here. */
    UW_EACH (unit, c->model->units)
        build_graph(&(builder){.cursor = c, .unit = *unit, .labelled = labelled}, remotes[(*unit)->id]);
    UW_EACH (label, p->labels)
        if (labelled[(*label)->id])
            (*label)->point = labelled[(*label)->id]->point;
}
