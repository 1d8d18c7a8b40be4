/* Each child is walked twice, through the procedures that it calls: once to gather its contacts with shared
 * data, and once to class its steps and follow them with the automaton. Nothing here depends on how many
 * items a loop has. */
#include "ndseq/movers.h"

#include <stdlib.h>

#include "base/diagnostics.h"
#include "model/stars.h"
#include "ndseq/sharing.h"

enum { DEEPEST_WALK = 2000, MOST_CONTEXTS = 256 };

typedef struct {
    const uw_node *node;
    uw_edge_part part;
} step;

/* An atomic section that does not block is one step, so all of it can be the commit. */
typedef enum { BEFORE_COMMIT, COMMITTING, AFTER_COMMIT } phase;

/* What is known at a point, of all the paths that reach it. They must hold the same locks. */
typedef struct {
    bool is_reached;
    phase phase;
    step commit;
    const uw_held *held;
} flow;

typedef struct {
    const uw_visible *outside; /* as for uw_is_shared */
    const uw_node *atomic;     /* the outermost around it */
    const uw_node *inner_fork; /* likewise, within the child */
    flow *continued;           /* gathers the paths that `continue` */
    uint32_t depth;
} context;

/* What a procedure does, when it is called in one way. */
typedef struct summary {
    context around;
    flow in, out;
    uint32_t round;
    struct summary *next;
} summary;

typedef struct {
    step step;
    const uw_statement *fork;
    uint32_t fork_number;
    uw_mover_class moves;
    const char *reason;
} row;

typedef struct {
    const uw_expr *outer, *inner;
    const uw_node *outer_at, *inner_at;
} nesting;

typedef struct {
    uw_arena *arena;
    uw_ndseq_result *result;
    UW_LIST(row) rows;
    uint32_t forks;

    /* This fork */
    uw_shared_data data;
    const uw_statement *fork;
    const uw_variable *work_list; /* its queue, if its children only add to that */
    uw_map row_numbers;
    UW_LIST(nesting) nestings;

    /* This walk */
    bool is_classing;
    uint32_t child, round;
    uw_map summaries; /* by unit */
    bool has_changed;
} prover;

/* A step's contacts, as they are met. */
typedef struct {
    prover *p;
    context around;
    const uw_node *node;
    const uw_held *held;
    uw_rivalry rivalry;
    bool has_contacts;
} weighing;

static flow walk(prover *p, const uw_node *node, context around, flow in);

/* ---- Reports ---- */

static uw_statement describe(uw_arena *arena, step s) {
    static const char *const endings[] = {[UW_PART_WHOLE] = "",
                                          [UW_PART_TRUE] = ": true",
                                          [UW_PART_FALSE] = ": false",
                                          [UW_PART_TAKE] = ": take"};
    const char *text = s.node->kind == UW_NODE_ATOMIC ? "atomic { ... }" : s.node->text;
    return (uw_statement){.text = uw_format(arena, "%s%s", text, endings[s.part]),
                          .place = uw_position_place(arena, s.node->at)};
}

static const char *quote(const prover *p, step s) {
    enum { LONGEST_QUOTE = 60 };
    uw_statement statement = describe(p->arena, s);
    return uw_format(p->arena, "'%s' on line %u", uw_shorten(p->arena, statement.text, LONGEST_QUOTE),
                     (unsigned)statement.place.line);
}

/* Only the first obstacle is kept. It quotes both steps; the second may have no node. */
static void give_up(prover *p, step first, const char *between, step second, const char *after) {
    if (p->result->obstacle || !p->is_classing)
        return;
    uw_statement *clash = UW_NEW_ARRAY(p->arena, uw_statement, 2);
    clash[0] = describe(p->arena, first);
    if (second.node)
        clash[1] = describe(p->arena, second);
    p->result->clash = clash;
    p->result->clash_count = second.node ? 2 : 1;
    p->result->obstacle = uw_format(p->arena, "%s %s%s%s%s", quote(p, first), between, second.node ? " " : "",
                                    second.node ? quote(p, second) : "", after);
}

static void give_up_at(prover *p, const uw_node *node, const char *why) {
    give_up(p, (step){node, UW_PART_WHOLE}, why, (step){0}, "");
}

/* A statement that is met in several ways has the worst of their classes. */
static void add_row(prover *p, step s, uw_mover_class moves, const char *reason) {
    uw_entry *number = uw_map_at(p->arena, &p->row_numbers, (uintptr_t)s.node + s.part);
    if (!number->number) {
        UW_PUSH(p->arena, p->rows, (row){s, p->fork, p->forks, moves, reason});
        number->number = p->rows.count;
    }
    row *known = &p->rows.items[number->number - 1];
    if (moves == UW_MOVES_BOTH_WAYS || moves == known->moves || known->moves == UW_MOVES_NEITHER_WAY)
        return;
    known->moves = known->moves == UW_MOVES_BOTH_WAYS ? moves : UW_MOVES_NEITHER_WAY;
    known->reason = reason;
}

/* ---- Steps ---- */

static void touch(weighing *w, uw_contact_kind kind, const uw_expr *place) {
    uw_shared_data *data = &w->p->data;
    if (!uw_is_shared(data, w->around.outside, uw_place_variable(place)))
        return;
    uw_contact contact = uw_locate_contact(data, w->around.outside,
                                           (uw_contact){kind, place, w->node, w->held, .child = w->p->child});
    w->has_contacts = true;
    if (!w->p->is_classing) {
        uw_add_contact(data, contact);
    } else if (!w->rivalry.rival) {
        uw_rivalry found = uw_find_rival(data, &contact);
        w->rivalry = found.rival || found.guard ? found : w->rivalry;
    }
}

static void look(weighing *w, const uw_expr *expr) {
    if (!expr)
        return;
    if (uw_expr_is_place(expr))
        touch(w, UW_LOOKS, expr);
    else
        look(w, expr->left);
    look(w, expr->right);
}

static weighing weigh_reads(prover *p, const uw_node *node, context around, flow in, const uw_expr *expr) {
    weighing w = {p, around, node, in.held, {0}, false};
    look(&w, expr);
    return w;
}

static const char *text_of(const prover *p, const uw_expr *expr) {
    return uw_copy(p->arena, expr->at.source->text + expr->at.offset, expr->at.size);
}

static const char *reason_for(const weighing *w) {
    static const char *const verbs[] = {[UW_LOOKS] = "reads", [UW_CHANGES] = "writes", [UW_ADDS] = "adds to"};
    const uw_contact *rival = w->rivalry.rival;
    if (rival)
        return uw_format(w->p->arena, "a sibling %s %s on line %u",
                         rival->node->action.limit || !rival->node->variable ||
                                 rival->place != rival->node->action.value
                             ? verbs[rival->kind]
                             : "takes from",
                         text_of(w->p, rival->place), (unsigned)uw_position_line(rival->node->at));
    if (w->rivalry.guard)
        return uw_format(w->p->arena, "all that conflicts with it holds %s", text_of(w->p, w->rivalry.guard));
    return w->has_contacts ? "no sibling conflicts with it" : "it touches nothing shared";
}

/* The automaton. */
static flow advance(prover *p, step s, context around, flow in, uw_mover_class moves, const char *reason) {
    if (!p->is_classing)
        return in;
    add_row(p, s, moves, reason);
    if (around.atomic)
        add_row(p, (step){around.atomic, UW_PART_WHOLE}, moves, "as one step");
    if (moves == UW_MOVES_BOTH_WAYS)
        return in;
    if (around.inner_fork)
        give_up(p, (step){around.inner_fork, UW_PART_WHOLE},
                "starts threads that share data with its own siblings, in", s, "");
    if (in.phase == AFTER_COMMIT && moves != UW_MOVES_LEFT && in.commit.node == s.node)
        give_up_at(p, s.node, "cannot be moved either way, and one thread can run it twice");
    if (in.phase == AFTER_COMMIT && moves != UW_MOVES_LEFT)
        give_up(p, in.commit, "cannot be moved later, and", s,
                ", which can follow it, cannot be moved earlier");
    if (in.phase == BEFORE_COMMIT && moves != UW_MOVES_RIGHT)
        return (flow){true, around.atomic ? COMMITTING : AFTER_COMMIT, s, in.held};
    return in;
}

/* `at_best` is its class if it has a rival. */
static flow take_step(const weighing *w, uw_edge_part part, flow in, uw_mover_class at_best) {
    return advance(w->p, (step){w->node, part}, w->around, in,
                   w->rivalry.rival ? at_best : UW_MOVES_BOTH_WAYS, w->p->is_classing ? reason_for(w) : NULL);
}

static flow out_of_atomic(flow f) {
    f.phase = f.phase == COMMITTING ? AFTER_COMMIT : f.phase;
    return f;
}

/* ---- Locks ---- */

static bool holds(const uw_held *held, const uw_expr *lock) {
    while (held && !uw_is_same_lock(held->lock, lock))
        held = held->others;
    return held != NULL;
}

/* A lock that only the first has, or NULL. */
static const uw_held *extra_lock(const uw_held *held, const uw_held *others) {
    while (held && holds(others, held->lock))
        held = held->others;
    return held;
}

static flow join(prover *p, flow a, flow b) {
    if (!a.is_reached || !b.is_reached)
        return a.is_reached ? a : b;
    const uw_held *extra =
        extra_lock(a.held, b.held) ? extra_lock(a.held, b.held) : extra_lock(b.held, a.held);
    if (extra)
        give_up_at(p, extra->taken_at, "is held on only some of the paths that meet after it");
    return b.phase > a.phase ? (flow){true, b.phase, b.commit, a.held} : a;
}

static bool is_the_variable(const uw_expr *part, void *variable) {
    return part->kind == UW_EXPR_VARIABLE && part->variable == variable;
}

/* A lock that is held is known by its text, so nothing in its index may change. */
static void note_change(prover *p, const uw_node *node, const uw_variable *variable, flow in) {
    for (const uw_held *held = in.held; held; held = held->others)
        if (uw_expr_find(held->lock->right, is_the_variable, (void *)variable))
            give_up(p, (step){node, UW_PART_WHOLE}, "changes which lock is meant by",
                    (step){held->taken_at, UW_PART_WHOLE}, "");
}

static flow walk_lock(prover *p, const uw_node *node, context around, flow in) {
    const uw_expr *lock = node->action.target;
    weighing w = weigh_reads(p, node, around, in, lock->right);
    if (w.rivalry.rival || w.rivalry.guard)
        give_up_at(p, node, "names its lock by a value that a sibling writes");
    touch(&w, UW_CHANGES, lock);
    /* An atomic section loses control where it waits. */
    flow out = advance(p, (step){node, UW_PART_WHOLE}, around, out_of_atomic(in),
                       w.rivalry.rival ? UW_MOVES_RIGHT : UW_MOVES_BOTH_WAYS,
                       w.rivalry.rival ? "it takes a lock" : "no sibling can hold that lock");
    for (const uw_held *held = in.held; held; held = held->others) {
        if (uw_may_be_same_lock(held->lock, lock)) {
            give_up(p, (step){held->taken_at, UW_PART_WHOLE}, "is still held at", (step){node, UW_PART_WHOLE},
                    ", which could deadlock");
            return out;
        }
        bool is_known = !p->is_classing;
        UW_EACH (known, p->nestings)
            is_known |= uw_is_same_lock(known->outer, held->lock) && uw_is_same_lock(known->inner, lock);
        if (!is_known)
            UW_PUSH(p->arena, p->nestings, (nesting){held->lock, lock, held->taken_at, node});
    }
    uw_held *held = UW_NEW(p->arena, uw_held);
    *held = (uw_held){lock, node, in.held};
    out.held = held;
    return out;
}

static const uw_held *without(uw_arena *arena, const uw_held *held, const uw_expr *lock) {
    if (!held || uw_is_same_lock(held->lock, lock))
        return held ? held->others : NULL;
    uw_held *copy = UW_NEW(arena, uw_held);
    *copy = (uw_held){held->lock, held->taken_at, without(arena, held->others, lock)};
    return copy;
}

static flow walk_unlock(prover *p, const uw_node *node, context around, flow in) {
    const uw_expr *lock = node->action.target;
    if (!holds(in.held, lock))
        give_up_at(p, node, "may give back a lock that its own thread has not taken");
    in.held = without(p->arena, in.held, lock);
    weighing w = weigh_reads(p, node, around, in, lock->right);
    touch(&w, UW_CHANGES, lock);
    return advance(p, (step){node, UW_PART_WHOLE}, around, in,
                   w.rivalry.rival ? UW_MOVES_LEFT : UW_MOVES_BOTH_WAYS,
                   w.rivalry.rival ? "it gives back a lock" : "no sibling can hold that lock");
}

/* Depth first. Returns a nesting that leads back to one on the path. */
static const nesting *find_lock_cycle(const prover *p, uint32_t at, uint8_t *states) {
    enum { UNSEEN, ON_PATH, DONE };
    if (states[at] != UNSEEN)
        return states[at] == ON_PATH ? &p->nestings.items[at] : NULL;
    states[at] = ON_PATH;
    const nesting *found = NULL;
    for (uint32_t next = 0; !found && next < p->nestings.count; next++)
        if (uw_may_be_same_lock(p->nestings.items[at].inner, p->nestings.items[next].outer))
            found = find_lock_cycle(p, next, states);
    states[at] = DONE;
    return found;
}

static void check_lock_order(prover *p) {
    uint8_t *states = UW_NEW_ARRAY(p->arena, uint8_t, p->nestings.count);
    for (uint32_t i = 0; i < p->nestings.count; i++) {
        const nesting *found = find_lock_cycle(p, i, states);
        if (found)
            give_up(p, (step){found->outer_at, UW_PART_WHOLE}, "is held at",
                    (step){found->inner_at, UW_PART_WHOLE},
                    ", but the locks are not always taken in one order, so they could deadlock");
    }
}

/* ---- Conditions ---- */

static bool is_racy(const weighing *w, const uw_expr *expr) {
    weighing own = weigh_reads(w->p, w->node, w->around, (flow){.held = w->held}, expr);
    return own.rivalry.rival != NULL;
}

/* Whether a sibling's write can decide if it fails. With `is_steered`, one decides if it is evaluated. */
static bool may_be_broken(const weighing *w, const uw_expr *expr, bool is_steered) {
    if (!expr)
        return false;
    if (expr->kind == UW_EXPR_AND || expr->kind == UW_EXPR_OR)
        return may_be_broken(w, expr->left, is_steered) ||
               may_be_broken(w, expr->right, is_steered || is_racy(w, expr->left));
    return may_be_broken(w, expr->left, is_steered) || may_be_broken(w, expr->right, is_steered) ||
           (uw_operator_may_fail(&w->p->data, expr) &&
            (is_steered || is_racy(w, expr->kind == UW_EXPR_INDEX ? expr->right : expr)));
}

static flow walk_test(prover *p, const uw_node *node, context around, flow in, bool outcome) {
    const uw_expr *condition = node->condition;
    uw_edge_part part = outcome ? UW_PART_TRUE : UW_PART_FALSE;
    weighing w = weigh_reads(p, node, around, in, condition);
    if (!w.rivalry.rival || !uw_stars_can_force(condition, outcome))
        return take_step(&w, part, in, UW_MOVES_NEITHER_WAY);
    bool is_safe = !may_be_broken(&w, condition, false) &&
                   (uw_count_stars(condition) == 1 || uw_has_plain_stars(condition));
    return advance(p, (step){node, part}, around, in, is_safe ? UW_MOVES_BOTH_WAYS : UW_MOVES_NEITHER_WAY,
                   is_safe ? "a star can force this result"
                           : "a star can force this result, but a sibling's write could make it fail");
}

/* ---- Statements ---- */

static flow walk_action(prover *p, const uw_node *node, context around, flow in) {
    const uw_action *action = &node->action;
    if (action->kind == UW_DO_ACQUIRE || action->kind == UW_DO_RELEASE)
        return (action->kind == UW_DO_ACQUIRE ? walk_lock : walk_unlock)(p, node, around, in);
    weighing w = weigh_reads(p, node, around, in, action->value);
    look(&w, action->limit);
    look(&w, node->condition);
    UW_EACH (argument, action->arguments)
        look(&w, *argument);
    if (node->kind == UW_NODE_CONDITION)
        give_up_at(p, node, "can wait for another thread, and movers say nothing of waiting");
    if (action->target)
        note_change(p, node, uw_place_variable(action->target), in);
    if (p->work_list && action->target && action->target->variable == p->work_list && !w.rivalry.rival)
        return advance(p, (step){node, UW_PART_WHOLE}, around, in, UW_MOVES_LEFT,
                       "it adds to the loop's own queue");
    if (action->target && node->kind == UW_NODE_ACTION) {
        look(&w, action->target->right);
        touch(&w, action->kind == UW_DO_APPEND ? UW_ADDS : UW_CHANGES, action->target);
    }
    return take_step(&w, UW_PART_WHOLE, in, UW_MOVES_NEITHER_WAY);
}

/* A second turn can differ from the first only by coming after the commit. */
static flow walk_while(prover *p, const uw_node *node, context around, flow in) {
    for (;;) {
        flow again =
            join(p, in, walk(p, node->children.items[0], around, walk_test(p, node, around, in, true)));
        if (again.phase == in.phase)
            return walk_test(p, node, around, in, false);
        in = again;
    }
}

static flow walk_take(prover *p, const uw_node *node, context around, flow in) {
    weighing w = weigh_reads(p, node, around, in, NULL);
    touch(&w, UW_CHANGES, node->action.value);
    note_change(p, node, node->action.value->variable, in);
    return take_step(&w, UW_PART_TAKE, in, UW_MOVES_NEITHER_WAY);
}

/* The ending of a queue loop is classed with its takes. */
static flow walk_for(prover *p, const uw_node *node, context around, flow in) {
    bool has_range = node->action.limit != NULL;
    if (has_range)
        in = walk_action(p, node, around, in);
    note_change(p, node, node->variable, in);
    for (;;) {
        flow continued = {0};
        flow taken = has_range ? in : walk_take(p, node, around, in);
        around.continued = &continued;
        flow out = walk(p, node->children.items[0], around, taken);
        flow again = join(p, in, join(p, out, continued));
        if (again.phase == in.phase)
            return taken;
        in = again;
    }
}

static flow walk_inner_fork(prover *p, const uw_node *node, context around, flow in) {
    if (around.atomic)
        give_up_at(p, node, "can be reached from inside an atomic section, which is an error");
    around.inner_fork = around.inner_fork ? around.inner_fork : node;
    if (node->kind == UW_NODE_PARALLEL_FOR)
        return walk_for(p, node, around, in);
    UW_EACH (branch, node->children)
        walk(p, *branch, around, in);
    return in;
}

static flow walk_atomic(prover *p, const uw_node *node, context around, flow in) {
    if (around.atomic)
        return walk(p, node->children.items[0], around, in);
    flow continued = {0};
    flow *outer = around.continued;
    around.atomic = node;
    around.continued = &continued;
    flow out = walk(p, node->children.items[0], around, in);
    *outer = join(p, *outer, out_of_atomic(continued));
    return out_of_atomic(out);
}

/* A procedure has variables of its own, and sees only those around its declaration. */
static const uw_visible *seen_from(const uw_unit *procedure, const uw_visible *outside) {
    for (; outside; outside = outside->outer)
        for (const uw_visible *seen = procedure->body->visible; seen; seen = seen->outer)
            if (seen == outside && seen->variable->owner != procedure)
                return outside;
    return NULL;
}

static bool is_same_call(const summary *s, context around, flow in) {
    return s->around.outside == around.outside && s->around.atomic == around.atomic &&
           s->around.inner_fork == around.inner_fork && s->in.phase == in.phase &&
           !extra_lock(s->in.held, in.held) && !extra_lock(in.held, s->in.held);
}

static void give_up_on_size(prover *p, const uw_node *node) {
    bool was_classing = p->is_classing;
    p->is_classing = true;
    give_up_at(p, node, "is reached through too many calls to follow");
    p->is_classing = was_classing;
}

/* A call within itself takes what is known so far; the walk is repeated until that is all. */
static flow walk_call(prover *p, const uw_node *node, context around, flow in) {
    if (node->action.arguments.count)
        in = walk_action(p, node, around, in);
    UW_EACH (parameter, node->unit->parameters)
        note_change(p, node, (*parameter)->variable, in);
    around.outside = seen_from(node->unit, around.outside);
    uw_entry *first = uw_map_at(p->arena, &p->summaries, node->unit->id);
    summary *s = first->pointer;
    uint32_t contexts = 0;
    for (; s && !is_same_call(s, around, in); s = s->next)
        contexts++;
    if (around.depth > DEEPEST_WALK || contexts > MOST_CONTEXTS) {
        give_up_on_size(p, node);
        return in;
    }
    if (!s) {
        s = UW_NEW(p->arena, summary);
        *s = (summary){.around = around, .in = in, .next = first->pointer};
        first->pointer = s;
    }
    if (s->round != p->round) {
        s->round = p->round;
        flow out = walk(p, node->unit->body, around, in);
        out = join(p, s->out, out);
        p->has_changed |= out.is_reached != s->out.is_reached || out.phase != s->out.phase;
        s->out = out;
    }
    flow out = s->out;
    out.commit = in.phase == BEFORE_COMMIT ? out.commit : in.commit;
    return out;
}

static flow walk(prover *p, const uw_node *node, context around, flow in) {
    if (!in.is_reached)
        return in;
    around.depth++;
    switch (node->kind) {
    case UW_NODE_ACTION:
    case UW_NODE_CONDITION:
    case UW_NODE_DECLARATION: return walk_action(p, node, around, in);
    case UW_NODE_IF: {
        flow yes = walk(p, node->children.items[0], around, walk_test(p, node, around, in, true));
        flow no = walk_test(p, node, around, in, false);
        return join(p, yes, node->children.count > 1 ? walk(p, node->children.items[1], around, no) : no);
    }
    case UW_NODE_WHILE: return walk_while(p, node, around, in);
    case UW_NODE_FOR:
    case UW_NODE_ANY_ORDER_FOR: return walk_for(p, node, around, in);
    case UW_NODE_PARALLEL:
    case UW_NODE_PARALLEL_FOR: return walk_inner_fork(p, node, around, in);
    case UW_NODE_ATOMIC: return walk_atomic(p, node, around, in);
    case UW_NODE_CALL: return walk_call(p, node, around, in);
    case UW_NODE_CONTINUE: *around.continued = join(p, *around.continued, in); return (flow){0};
    case UW_NODE_PROCEDURE:
    case UW_NODE_REMOVAL: return in;
    default:
        UW_EACH (child, node->children)
            in = walk(p, *child, around, in);
        return in;
    }
}

/* ---- Forks ---- */

static flow take_own_item(prover *p, context around, flow in) {
    const uw_node *fork = p->data.fork;
    if (fork->kind != UW_NODE_PARALLEL_FOR || fork->action.limit)
        return in;
    return advance(
        p, (step){fork, UW_PART_TAKE}, around, in, p->work_list ? UW_MOVES_RIGHT : UW_MOVES_NEITHER_WAY,
        p->work_list ? "it takes an item" : "the iterations do more with this queue than add to it");
}

static void walk_children(prover *p, bool is_classing) {
    const uw_node *fork = p->data.fork;
    p->is_classing = is_classing;
    for (p->child = 0; p->child < fork->children.count; p->child++) {
        const uw_node *body = fork->children.items[p->child];
        p->summaries = (uw_map){0};
        do {
            flow continued = {0};
            context around = {.outside = body->visible, .continued = &continued};
            p->has_changed = false;
            p->round++;
            flow out = walk(p, body, around, take_own_item(p, around, (flow){.is_reached = true}));
            const uw_held *kept = out.held ? out.held : continued.held;
            if (kept)
                give_up_at(p, kept->taken_at, "can still be held when its thread ends");
        } while (p->has_changed);
    }
}

static void find_work_list(prover *p) {
    const uw_node *fork = p->data.fork;
    if (fork->kind != UW_NODE_PARALLEL_FOR || fork->action.limit)
        return;
    const uw_expr *queue = fork->action.value;
    uw_contact_list contacts = uw_contacts_with(&p->data, queue->variable);
    p->work_list = queue->variable;
    UW_EACH (contact, contacts)
        p->work_list = contact->kind == UW_ADDS ? p->work_list : NULL;
    uw_add_contact(&p->data, (uw_contact){UW_CHANGES, queue, fork, .is_linear = true});
}

static void prove_fork(prover *p, const uw_node *fork) {
    uw_statement *statement = UW_NEW(p->arena, uw_statement);
    *statement = describe(p->arena, (step){fork, UW_PART_WHOLE});
    p->forks++;
    p->fork = statement;
    p->data.fork = fork;
    p->data.contacts = p->row_numbers = (uw_map){0};
    p->work_list = NULL;
    p->nestings.count = 0;
    walk_children(p, false);
    find_work_list(p);
    walk_children(p, true);
    check_lock_order(p);
}

typedef UW_LIST(const uw_node *) node_list;

/* Procedures join `bodies` when their first call is met. */
static void prove_forks_in(prover *p, const uw_node *node, bool *is_called, node_list *bodies) {
    if (node->kind == UW_NODE_PROCEDURE || node->kind == UW_NODE_REMOVAL)
        return;
    if (node->kind == UW_NODE_CALL && !is_called[node->unit->id]) {
        is_called[node->unit->id] = true;
        UW_PUSH(p->arena, *bodies, node->unit->body);
    }
    if (node->kind == UW_NODE_PARALLEL || node->kind == UW_NODE_PARALLEL_FOR)
        prove_fork(p, node);
    UW_EACH (child, node->children)
        prove_forks_in(p, *child, is_called, bodies);
}

static int compare_rows(const void *left, const void *right) {
    const row *a = left;
    const row *b = right;
    if (a->fork_number != b->fork_number)
        return a->fork_number < b->fork_number ? -1 : 1;
    if (a->step.node->at.offset != b->step.node->at.offset)
        return a->step.node->at.offset < b->step.node->at.offset ? -1 : 1;
    return (int)a->step.part - (int)b->step.part;
}

bool uw_prove_by_movers(uw_arena *arena, const uw_model *model, const bool *is_bag, uw_ndseq_result *result) {
    prover p = {.arena = arena,
                .result = result,
                .data = {arena, uw_find_variable_facts(arena, model), .is_bag = is_bag}};
    bool *is_called = UW_NEW_ARRAY(arena, bool, model->units.count);
    node_list bodies = {0};
    UW_PUSH(arena, bodies, model->initial.items[0]->body);
    for (uint32_t i = 0; i < bodies.count; i++)
        prove_forks_in(&p, bodies.items[i], is_called, &bodies);
    if (p.rows.count)
        qsort(p.rows.items, p.rows.count, sizeof *p.rows.items, compare_rows);
    uw_classed_step *movers = UW_NEW_ARRAY(arena, uw_classed_step, p.rows.count);
    UW_EACH (r, p.rows)
        movers[r - p.rows.items] = (uw_classed_step){r->fork, describe(arena, r->step), r->moves, r->reason};
    result->movers = movers;
    result->mover_count = p.rows.count;
    return !result->obstacle;
}
