#include "slice/flow.h"

#include <stdlib.h>

bool uw_is_container(const uw_node *node) {
    switch (node->kind) {
    case UW_NODE_SEQUENCE:
    case UW_NODE_ATOMIC:
    case UW_NODE_BLOCK:
    case UW_NODE_D_STEP:
    case UW_NODE_INLINE:
    case UW_NODE_UNLESS:
    case UW_NODE_SHORTHAND:
    case UW_NODE_SCOPE:
    case UW_NODE_PARALLEL:
    case UW_NODE_DETERMINISTIC: return true;
    default: return false;
    }
}

uint32_t uw_first_part(const uw_flow *flow, uint32_t spot) {
    UW_EACH_PART (part, flow, spot)
        if (!flow->spots.items[part].is_closer && !uw_is_inert(flow->spots.items[part].node))
            return part;
    return UW_NONE;
}

bool uw_opens_with_else(const uw_flow *flow, uint32_t spot) {
    const uw_node *node = spot == UW_NONE ? NULL : flow->spots.items[spot].node;
    if (!node || node->kind == UW_NODE_ELSE)
        return node != NULL;
    if (!uw_is_choice(node) && node->kind != UW_NODE_UNLESS)
        return uw_opens_with_else(flow, uw_first_part(flow, spot));
    UW_EACH_PART (option, flow, spot)
        if (uw_opens_with_else(flow, option))
            return true;
    return false;
}

/* ---- Spots ---- */

static uint32_t add_spot(uw_flow *f, uw_spot spot) {
    spot.end = f->spots.count + 1;
    UW_PUSH(f->arena, f->spots, spot);
    return f->spots.count - 1;
}

/* What the part number `index` of a statement inherits from it. */
static uw_spot surroundings(const uw_flow *f, uint32_t whole, uint32_t index, bool is_first) {
    uw_spot part = f->spots.items[whole];
    const uw_node *node = part.node;
    part.parent = whole;
    part.node = node->children.items[index];
    part.unit = part.node->kind == UW_NODE_SEQUENCE && part.node->unit ? part.node->unit : part.unit;
    if (node->unit && node->unit->body == part.node)
        part.unit = node->unit;
    if (uw_is_choice(node) || (node->kind == UW_NODE_UNLESS && index == 1)) {
        part.choice = part.choice == UW_NONE ? whole : part.choice;
        part.is_weighed = true;
    } else if (!is_first) {
        part.choice = UW_NONE;
        part.is_weighed = part.leads_d_step = false;
    }
    part.is_weighed &= !part.node->labels.count && part.node->kind != UW_NODE_REPETITION;
    if ((node->kind == UW_NODE_ATOMIC || node->kind == UW_NODE_D_STEP) && part.atomic == UW_NONE)
        part.atomic = whole;
    if (node->kind == UW_NODE_D_STEP && !part.in_d_step)
        part.in_d_step = part.leads_d_step = true;
    if (node->kind == UW_NODE_PROCEDURE) {
        part.home = f->spots.count;
        part.atomic = UW_NONE;
    }
    return part;
}

static void add_spots(uw_flow *f, uw_spot spot) {
    enum { REMOVALS = 2 };
    const uw_node *node = spot.node;
    uint32_t self = add_spot(f, spot);
    if (node == spot.unit->body)
        f->bodies[spot.unit->id] = self;
    UW_EACH (label, node->labels) {
        while (f->label_spots.count <= (*label)->id)
            UW_PUSH(f->arena, f->label_spots, UW_NONE);
        f->label_spots.items[(*label)->id] = self;
    }
    bool is_first = true;
    for (uint32_t i = 0; i < node->children.count && (node->kind != UW_NODE_SCOPE || i != REMOVALS); i++) {
        add_spots(f, surroundings(f, self, i, is_first));
        is_first &= uw_is_inert(node->children.items[i]);
    }
    if (self == spot.home || f->spots.items[spot.parent].node->kind == UW_NODE_REPETITION) {
        spot.parent = self;
        spot.is_closer = true;
        add_spot(f, spot);
    }
    f->spots.items[self].end = f->spots.count;
}

static int compare_entries(const void *one, const void *other) {
    uintptr_t a = (uintptr_t)((const uw_spot_entry *)one)->node;
    uintptr_t b = (uintptr_t)((const uw_spot_entry *)other)->node;
    return (a > b) - (a < b);
}

uint32_t uw_spot_of(const uw_flow *flow, const uw_node *node) {
    const uw_spot_entry *found = bsearch(&(uw_spot_entry){.node = node}, flow->by_node, flow->spots.count,
                                         sizeof *flow->by_node, compare_entries);
    return found ? found->spot : UW_NONE;
}

static void attach_edges(uw_flow *f) {
    f->by_node = UW_NEW_ARRAY(f->arena, uw_spot_entry, f->spots.count);
    for (uint32_t i = 0; i < f->spots.count; i++)
        f->by_node[i] = (uw_spot_entry){f->spots.items[i].is_closer ? NULL : f->spots.items[i].node, i};
    qsort(f->by_node, f->spots.count, sizeof *f->by_node, compare_entries);
    f->edge_spots = UW_NEW_ARRAY(f->arena, uint32_t, f->model->edges.count);
    uw_pair_list pairs = {0};
    UW_EACH (edge, f->model->edges) {
        uint32_t spot = uw_spot_of(f, (*edge)->node);
        if (spot < f->spots.count && uw_edge_action(*edge)->kind == UW_DO_EXIT)
            spot = spot == f->spots.items[spot].home ? f->spots.items[spot].end - 1 : UW_NONE;
        f->edge_spots[(*edge)->id] = spot;
        if (spot != UW_NONE && uw_edge_action(*edge)->kind != UW_DO_EXIT)
            UW_PUSH(f->arena, pairs, (uw_pair){spot, (*edge)->id});
    }
    f->edges = uw_digraph_from(f->arena, f->spots.count, pairs);
    for (uint32_t i = f->spots.count; i-- > 0;) {
        uw_spot *spot = &f->spots.items[i];
        spot->has_steps |= f->edges.of[i].count > 0;
        if (spot->parent != UW_NONE)
            f->spots.items[spot->parent].has_steps |= spot->has_steps;
    }
}

/* ---- Arcs ---- */

typedef struct {
    uw_flow *flow;
    uw_pair_list real, augmented;
} linker;

typedef struct {
    uint32_t next, after_loop, loop, escape;
} exits;

static void lead(linker *l, uint32_t from, uint32_t to) {
    UW_PUSH(l->flow->arena, l->real, (uw_pair){from, to});
    UW_PUSH(l->flow->arena, l->augmented, (uw_pair){from, to});
}

static void link_spot(linker *l, uint32_t self, exits out);

static void link_body(linker *l, uint32_t body) {
    uint32_t outside = l->flow->spots.count;
    UW_PUSH(l->flow->arena, l->real, (uw_pair){outside, body});
    link_spot(l, body, (exits){outside, UW_NONE, UW_NONE, UW_NONE});
}

static void link_in_order(linker *l, uint32_t self, exits out) {
    const uw_flow *f = l->flow;
    uint32_t end = f->spots.items[self].end;
    lead(l, self, self + 1 < end ? self + 1 : out.next);
    UW_EACH_PART (part, f, self) {
        exits inner = out;
        inner.next = f->spots.items[part].end < end ? f->spots.items[part].end : out.next;
        link_spot(l, part, inner);
    }
}

static void link_side_by_side(linker *l, uint32_t self, exits out) {
    UW_EACH_PART (part, l->flow, self) {
        lead(l, self, part);
        link_spot(l, part, out);
    }
}

static void link_jump(linker *l, uint32_t self, uint32_t destination, exits out) {
    l->flow->spots.items[self].destination = destination;
    lead(l, self, destination);
    UW_PUSH(l->flow->arena, l->augmented, (uw_pair){self, out.next});
}

static void link_spot(linker *l, uint32_t self, exits out) {
    uw_flow *f = l->flow;
    uw_spot *spot = &f->spots.items[self];
    const uw_node *node = spot->node;
    spot->escape = out.escape;
    if (out.escape != UW_NONE)
        lead(l, self, out.escape);
    if (out.next == f->spots.count && spot->is_closer) {
        UW_PUSH(f->arena, l->augmented, (uw_pair){self, out.next});
        return;
    }
    switch (node->kind) {
    case UW_NODE_GOTO: link_jump(l, self, f->label_spots.items[node->destination->id], out); break;
    case UW_NODE_BREAK: link_jump(l, self, out.after_loop, out); break;
    case UW_NODE_CONTINUE: link_jump(l, self, out.loop, out); break;
    case UW_NODE_REPETITION:
        UW_PUSH(f->arena, l->augmented, (uw_pair){self, out.next});
        link_side_by_side(l, self, (exits){self, out.next, self, out.escape});
        break;
    case UW_NODE_WHILE:
    case UW_NODE_FOR:
    case UW_NODE_PARALLEL_FOR:
    case UW_NODE_ANY_ORDER_FOR:
        lead(l, self, out.next);
        link_side_by_side(l, self,
                          (exits){self, UW_NONE, node->kind == UW_NODE_WHILE ? out.loop : self, UW_NONE});
        break;
    case UW_NODE_IF:
        if (node->children.count == 1)
            lead(l, self, out.next); /* fall through */
    case UW_NODE_SELECTION:
    case UW_NODE_PARALLEL: link_side_by_side(l, self, out); break;
    case UW_NODE_UNLESS: {
        uint32_t escape = f->spots.items[self + 1].end;
        lead(l, self, self + 1);
        lead(l, self, escape);
        link_spot(l, self + 1, (exits){out.next, out.after_loop, out.loop, escape});
        link_spot(l, escape, out);
        break;
    }
    case UW_NODE_PROCEDURE:
        lead(l, self, out.next);
        link_body(l, self + 1);
        break;
    case UW_NODE_CALL: spot->destination = f->bodies[node->unit->id]; /* fall through */
    default: link_in_order(l, self, out);
    }
}

uw_flow *uw_find_flow(uw_arena *arena, const uw_model *model) {
    uw_flow *f = UW_NEW(arena, uw_flow);
    *f = (uw_flow){.arena = arena,
                   .model = model,
                   .facts = uw_find_footprints(arena, model),
                   .bodies = UW_NEW_ARRAY(arena, uint32_t, model->units.count)};
    UW_EACH (unit, model->units)
        if (!(*unit)->outer)
            add_spots(f, (uw_spot){.node = (*unit)->body,
                                   .unit = *unit,
                                   .parent = UW_NONE,
                                   .home = f->spots.count,
                                   .destination = UW_NONE,
                                   .atomic = UW_NONE,
                                   .choice = UW_NONE});
    attach_edges(f);
    linker l = {.flow = f};
    for (uint32_t body = 0; body < f->spots.count; body = f->spots.items[body].end)
        link_body(&l, body);
    f->real = uw_digraph_from(arena, f->spots.count + 1, l.real);
    f->augmented = uw_digraph_from(arena, f->spots.count + 1, l.augmented);
    return f;
}
