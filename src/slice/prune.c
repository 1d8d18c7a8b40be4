/* The trees of a slice: copies of what is needed, with a skip where only a step or a label is. */
#include "base/names.h"
#include "slice/cut.h"

enum { LONGEST_WAY_ROUND = 256 };

typedef struct {
    const uw_cut *cut;
    const uw_graph *g;
    uw_arena *arena;
    /* Of the unit */
    bool is_watched; /* others can tell that it is between two kept steps, so a step between them stays */
    bool has_d_step, has_unless;
} pruner;

static uw_node *prune(const pruner *p, uint32_t spot);

static const uw_kept_node *kept(const uw_node *node) {
    return (const uw_kept_node *)node;
}

static uw_node *new_node(const pruner *p, uw_node node, uint32_t origin, bool stands_in) {
    uw_kept_node *copy = UW_NEW(p->arena, uw_kept_node);
    *copy = (uw_kept_node){node, origin, stands_in};
    return &copy->node;
}

static uw_node *made_up(const pruner *p, uw_node_kind kind, const char *text) {
    return new_node(p, (uw_node){.kind = kind, .text = text}, UW_NONE, true);
}

/* A kept statement keeps its `end` labels too, for those who go on to look at deadlocks. */
static void copy_labels(const pruner *p, uint32_t spot, uw_node *to) {
    UW_EACH (label, p->g->spots[spot].node->labels)
        if (p->cut->needed[p->g->first_labels + (*label)->id] ||
            (uw_keeps(p->cut, spot, UW_TEXT) && uw_starts_with((*label)->name, "end")))
            UW_PUSH(p->arena, to->labels, *label);
}

static uw_node *copy_of(const pruner *p, uint32_t spot) {
    uw_node *copy = new_node(p, *p->g->spots[spot].node, spot, false);
    copy->children = (uw_node_list){0};
    copy->labels = (uw_node){0}.labels;
    copy_labels(p, spot, copy);
    return copy;
}

/* ---- Stand-ins ---- */

/* A step that does nothing, but is not the constant 1. Spin deletes some skips, and refuses others. */
static void make_solid(uw_node *skip) {
    skip->kind = UW_NODE_ACTION;
    skip->text = "_ = 0";
    skip->spelling = NULL;
}

/* Whether the step after `spot` may be the same step again. */
static bool comes_straight_back(const pruner *p, uint32_t spot) {
    const uw_flow *flow = p->g->flow;
    uint32_t first = p->g->spots[spot].choice == UW_NONE ? spot : p->g->spots[spot].choice;
    uint32_t at = spot;
    for (unsigned hops = 0; hops < LONGEST_WAY_ROUND; hops++) {
        at = flow->augmented.of[at].items[p->g->spots[at].escape != UW_NONE];
        if (at == flow->spots.count)
            return false;
        const uw_node *node = p->g->spots[at].node;
        if (at == spot || (uw_keeps(p->cut, at, UW_STEP) && !uw_is_jump(node)))
            return first <= at && at <= spot && spot < p->g->spots[at].end;
    }
    return false;
}

static uw_node *stand_in(const pruner *p, uint32_t spot) {
    uw_node *skip = new_node(p, (uw_node){.kind = UW_NODE_SKIP, .text = "skip"}, spot, true);
    if (spot != UW_NONE && p->g->spots[spot].node->kind == UW_NODE_SKIP)
        skip->spelling = p->g->spots[spot].node->spelling;
    if (spot != UW_NONE && p->cut->model->skip_is_step && comes_straight_back(p, spot))
        make_solid(skip);
    return skip;
}

static uw_node *labelled_stand_in(const pruner *p, uint32_t spot) {
    uw_node *skip = stand_in(p, spot);
    copy_labels(p, spot, skip);
    return skip;
}

static void save_skips_from_deletion(const pruner *p, uw_node *option) {
    for (uint32_t i = 1; i + 1 < option->children.count; i++) {
        uw_node *node = option->children.items[i];
        const uw_node *before = option->children.items[i - 1];
        uint32_t origin = kept(node)->origin;
        if (node->kind == UW_NODE_SKIP && origin != UW_NONE && p->g->spots[origin].has_steps &&
            !node->labels.count && !before->labels.count &&
            (before->kind == UW_NODE_SKIP || before->action.kind == UW_DO_PRINT))
            make_solid(node);
    }
}

/* ---- Sequences, where a skip is a step and can stand in for one ---- */

typedef struct {
    uw_node *sequence;
    bool is_body;
    uw_node *last; /* the last that takes a step, or NULL */
    uint32_t gap;  /* the first of the steps dropped since; or UW_NONE */
} pile;

static void push(const pruner *p, pile *to, uw_node *node) {
    UW_PUSH(p->arena, to->sequence->children, node);
    bool opens_body = to->is_body && !to->last && !node->labels.count;
    if (uw_is_inert(node) || (opens_body && node->kind == UW_NODE_DECLARATION))
        return;
    to->gap = UW_NONE;
    to->last = node;
}

static bool ends_with_loop(const uw_node *node) {
    if (node->kind == UW_NODE_REPETITION)
        return true;
    for (uint32_t i = 0; node->kind != UW_NODE_D_STEP && i < node->children.count; i++)
        if ((node->kind != UW_NODE_SEQUENCE || i + 1 == node->children.count) &&
            ends_with_loop(node->children.items[i]))
            return true;
    return false;
}

/* Whether the dropped steps before `next` must leave a skip. At the end of a sequence, `next` is NULL. */
static bool gap_matters(const pruner *p, const pile *to, const uw_node *next) {
    int64_t value = 0;
    if (p->is_watched)
        return true;
    /* Spin refuses a break that leads straight into a d_step. */
    if (p->has_d_step && !p->g->spots[to->gap].in_d_step &&
        (to->last ? ends_with_loop(to->last) : !to->is_body && next && next->kind == UW_NODE_D_STEP))
        return true;
    if (to->last || !next)
        return false;
    if (!to->is_body)
        return p->cut->for_replay || (next->label_bearer ? next->label_bearer : next)->labels.count;
    /* Without a statement before it, a declaration is evaluated as the process starts. */
    return next->kind == UW_NODE_DECLARATION && !uw_is_inert(next) &&
           (p->cut->for_replay || !uw_fold(next->action.value, p->cut->model->arithmetic, false, &value));
}

static void close_gap(const pruner *p, pile *to, const uw_node *next) {
    if (to->gap != UW_NONE && gap_matters(p, to, next))
        push(p, to, stand_in(p, to->gap));
}

/* Whether `next` can do the job of the skip before it: to bear its labels, or to open an option. */
static bool can_take_over(const pruner *p, const pile *to, const uw_node *next) {
    const uw_node *skip = to->last;
    if (!skip || !kept(skip)->stands_in || kept(skip)->origin == UW_NONE || kept(next)->origin == UW_NONE ||
        p->is_watched || p->has_unless || p->cut->for_replay ||
        skip != to->sequence->children.items[to->sequence->children.count - 1])
        return false;
    bool is_first = to->sequence->children.count == 1 && !to->is_body;
    bool is_plain = next->kind == UW_NODE_ACTION || next->kind == UW_NODE_CONDITION;
    if (!is_first)
        return skip->labels.count && (is_plain || uw_is_choice(next));
    return is_plain && !skip->labels.count && !next->labels.count && !kept(next)->stands_in &&
           uw_is_never_blocked(p->g, kept(next)->origin);
}

static void add_statement(const pruner *p, pile *to, uw_node *node) {
    if (can_take_over(p, to, node)) {
        UW_EACH (label, to->last->labels)
            UW_PUSH(p->arena, node->labels, *label);
        to->sequence->children.count--;
    } else if (!uw_is_inert(node)) {
        close_gap(p, to, node);
    }
    push(p, to, node);
}

static bool has_needed_label(const pruner *p, uint32_t spot) {
    UW_EACH (label, p->g->spots[spot].node->labels)
        if (p->cut->needed[p->g->first_labels + (*label)->id])
            return true;
    return false;
}

/* Braces count as an option, but not those of a process, a `for` or an `unless`. */
static bool opens_option(const pruner *p, uint32_t part) {
    const uw_spot *spots = p->g->spots;
    uint32_t sequence = spots[part].parent;
    uint32_t whole = spots[sequence].parent;
    if (whole == UW_NONE || part != uw_first_part(p->g->flow, sequence))
        return false;
    uw_node_kind kind = spots[whole].node->kind;
    bool is_plain = kind == UW_NODE_BLOCK || kind == UW_NODE_INLINE;
    return is_plain ? spots[spots[whole].parent].node->kind != UW_NODE_UNLESS : kind != UW_NODE_SEQUENCE;
}

static void add_part(const pruner *p, pile *to, uint32_t part) {
    const uw_spot *at = &p->g->spots[part];
    if (uw_keeps(p->cut, part, UW_TEXT)) {
        uw_node *node = prune(p, part);
        if (uw_is_jump(at->node) && at->has_steps && !opens_option(p, part)) {
            /* Only a label made the jump a step, and what refers to that label may be gone. */
            add_statement(p, to, labelled_stand_in(p, part));
            node->labels.count = 0;
        }
        add_statement(p, to, node);
    } else if (uw_keeps(p->cut, part, UW_STEP) || has_needed_label(p, part)) {
        add_statement(p, to, labelled_stand_in(p, part));
    } else if (at->has_steps && to->gap == UW_NONE) {
        to->gap = part;
    }
}

static uw_node *prune_with_stand_ins(const pruner *p, uint32_t spot) {
    const uw_spot *at = &p->g->spots[spot];
    pile to = {.sequence = copy_of(p, spot), .is_body = at->parent == UW_NONE, .gap = UW_NONE};
    UW_EACH_PART (part, p->g->flow, spot)
        if (!p->g->spots[part].is_closer)
            add_part(p, &to, part);
    close_gap(p, &to, NULL);
    bool would_add_step = !at->has_steps && !to.is_body && p->cut->needed[p->g->system.steps];
    if (!to.sequence->children.count ? at->node->children.count && !would_add_step
                                     : !to.last && at->has_steps)
        push(p, &to, stand_in(p, to.gap));
    if (p->is_watched && !to.is_body && uw_is_choice(p->g->spots[at->parent].node))
        save_skips_from_deletion(p, to.sequence);
    return to.sequence;
}

/* ---- Sequences, where it is none ---- */

static void add_kept_parts(const pruner *p, uw_node *sequence, uint32_t spot) {
    UW_EACH_PART (part, p->g->flow, spot) {
        const uw_spot *at = &p->g->spots[part];
        if (at->is_closer || !uw_keeps(p->cut, part, UW_TEXT))
            continue;
        if (at->node->kind == UW_NODE_DETERMINISTIC && !p->cut->needed[p->g->system.all])
            add_kept_parts(p, sequence, part + 1);
        else if (at->node->kind == UW_NODE_SCOPE && !uw_keeps(p->cut, part + 1, UW_TEXT))
            add_kept_parts(p, sequence, p->g->spots[part + 1].end);
        else
            UW_PUSH(p->arena, sequence->children, prune(p, part));
    }
}

static uw_node *prune_plainly(const pruner *p, uint32_t spot) {
    const uw_spot *at = &p->g->spots[spot];
    uw_node *sequence = copy_of(p, spot);
    add_kept_parts(p, sequence, spot);
    bool declares = at->parent != UW_NONE && p->g->spots[at->parent].node->kind == UW_NODE_SCOPE &&
                    at->parent + 1 == spot;
    if (!sequence->children.count && !declares)
        UW_PUSH(p->arena, sequence->children, stand_in(p, UW_NONE));
    return sequence;
}

/* ---- Statements ---- */

static bool is_needless_part(const pruner *p, const uw_node *whole, uint32_t part) {
    return !uw_keeps(p->cut, part, UW_TEXT) &&
           (whole->kind == UW_NODE_REPETITION || (whole->kind == UW_NODE_IF && whole->children.count == 1));
}

/* Braces that hold only a skip are that skip. */
static uw_node *without_idle_braces(const pruner *p, uw_node *node) {
    bool has_braces = node->kind == UW_NODE_ATOMIC || node->kind == UW_NODE_D_STEP ||
                      node->kind == UW_NODE_BLOCK || node->kind == UW_NODE_INLINE;
    uw_node_list inside =
        has_braces && node->children.count ? node->children.items[0]->children : (uw_node_list){0};
    if (inside.count != 1 || !kept(inside.items[0])->stands_in || inside.items[0]->labels.count ||
        !p->cut->model->skip_is_step)
        return node;
    inside.items[0]->labels = node->labels;
    if (node->kind == UW_NODE_INLINE) /* Its tokens belong to a call that is no longer there. */
        inside.items[0]->spelling = NULL;
    return new_node(p, *inside.items[0], kept(node)->origin, true);
}

static uw_node *prune(const pruner *p, uint32_t spot) {
    const uw_node *node = p->g->spots[spot].node;
    if (node->kind == UW_NODE_SEQUENCE)
        return (p->cut->model->skip_is_step ? prune_with_stand_ins : prune_plainly)(p, spot);
    if (!uw_keeps(p->cut, spot, UW_TEXT))
        return stand_in(p, spot);
    uw_node *copy = copy_of(p, spot);
    UW_EACH_PART (part, p->g->flow, spot) {
        if (is_needless_part(p, copy, part))
            continue;
        UW_PUSH(p->arena, copy->children, prune(p, part));
        if (p->g->spots[part].node == node->label_bearer)
            copy->label_bearer = copy->children.items[copy->children.count - 1];
    }
    if (node->kind == UW_NODE_SCOPE) /* Its removals are generated again. */
        UW_PUSH(p->arena, copy->children, made_up(p, UW_NODE_SEQUENCE, ""));
    if (node->kind == UW_NODE_REPETITION && !copy->children.count) {
        UW_PUSH(p->arena, copy->children, made_up(p, UW_NODE_SEQUENCE, ""));
        UW_PUSH(p->arena, copy->children.items[0]->children, made_up(p, UW_NODE_CONDITION, "false"));
    }
    return without_idle_braces(p, copy);
}

static const uw_node *prune_unit(const uw_cut *cut, const uw_unit *unit) {
    const uw_graph *g = cut->graph;
    uint32_t body = g->flow->bodies[unit->id];
    pruner p = {.cut = cut, .g = g, .arena = cut->arena};
    p.is_watched =
        !cut->options->loose && (cut->needed[g->first_stances + unit->id] || cut->needed[g->system.steps]);
    for (uint32_t spot = body; spot < g->spots[body].end; spot++) {
        p.has_d_step |= g->spots[spot].node->kind == UW_NODE_D_STEP && uw_keeps(cut, spot, UW_TEXT);
        p.has_unless |= g->spots[spot].node->kind == UW_NODE_UNLESS;
        /* A goto may come back to it, and a loop of nothing but jumps is refused. */
        p.is_watched |= g->spots[spot].node->kind == UW_NODE_BREAK && has_needed_label(&p, spot);
    }
    return prune(&p, body);
}

void uw_prune(uw_cut *cut) {
    const uw_model *model = cut->model;
    bool starts = false;
    cut->bodies = UW_NEW_ARRAY(cut->arena, const uw_node *, model->units.count);
    UW_EACH (unit, model->units)
        if ((*unit)->kind == UW_UNIT_PROCESS && uw_keeps(cut, cut->graph->flow->bodies[(*unit)->id], UW_TEXT))
            cut->bodies[(*unit)->id] = prune_unit(cut, *unit);
    UW_EACH (unit, model->initial)
        starts |= cut->bodies[(*unit)->id] != NULL;
    if (!starts)
        cut->bodies[model->initial.items[0]->id] = prune_unit(cut, model->initial.items[0]);
}
