/* The relevant steps are those that a sequential run must repeat with the same values. */
#include "model/stars.h"
#include "ndseq/order.h"

/* Items in groups, as linked lists of numbers plus one. */
typedef struct {
    uint32_t *first, *next;
} groups;

typedef struct {
    uw_order *o;
    const uw_chronicle *record;
    groups controls; /* deeds, by attempt */
    groups writes;   /* uses, by cell */
    UW_LIST(uint32_t) waiting;
} closure;

static void add_to_group(groups *g, uint32_t group, uint32_t item) {
    g->next[item] = g->first[group];
    g->first[group] = item + 1;
}

static void make_relevant(closure *c, uint32_t deed) {
    if (!c->o->is_relevant[deed])
        UW_PUSH(c->o->arena, c->waiting, deed);
    c->o->is_relevant[deed] = true;
}

static void keep(closure *c, uint32_t attempt) {
    for (; attempt != UW_NOBODY && !c->o->is_kept[attempt];
         attempt = c->record->attempts.items[attempt].outer) {
        c->o->is_kept[attempt] = true;
        for (uint32_t deed = c->controls.first[attempt]; deed; deed = c->controls.next[deed - 1])
            make_relevant(c, deed - 1);
    }
}

/* A write that nobody read could come between another and its reader, unless it too is put in order. */
static void need_writes(closure *c, uint32_t cell) {
    for (uint32_t use = c->writes.first[cell]; use; use = c->writes.next[use - 1])
        make_relevant(c, c->record->uses.items[use - 1].deed);
    c->writes.first[cell] = 0;
}

static bool is_always_relevant(const uw_edge *edge) {
    switch (uw_edge_action(edge)->kind) {
    case UW_DO_APPEND:
    case UW_DO_ACQUIRE:
    case UW_DO_RELEASE:
    case UW_DO_ASSERT:
    case UW_DO_PRINT: return true;
    default: return edge->part == UW_PART_TAKE || edge->node->kind == UW_NODE_CONDITION;
    }
}

/* Whether what it reads decides which steps follow. */
static bool controls(const uw_edge *edge) {
    if (edge->part == UW_PART_TRUE || edge->part == UW_PART_FALSE)
        return !uw_stars_can_force(edge->node->condition, edge->part == UW_PART_TRUE);
    uw_node_kind kind = edge->node->kind;
    return !edge->silent && (kind == UW_NODE_CALL || kind == UW_NODE_FOR || kind == UW_NODE_PARALLEL_FOR ||
                             kind == UW_NODE_ANY_ORDER_FOR);
}

static void begin(closure *c) {
    const uw_chronicle *r = c->record;
    for (uint32_t i = 0; i < r->deeds.count; i++) {
        const uw_recorded_deed *deed = &r->deeds.items[i];
        if (!deed->edge)
            continue;
        if (is_always_relevant(deed->edge) || (deed->attempt == UW_NOBODY && controls(deed->edge)))
            make_relevant(c, i);
        else if (controls(deed->edge))
            add_to_group(&c->controls, deed->attempt, i);
    }
    for (uint32_t i = 0; i < r->uses.count; i++)
        if (r->uses.items[i].kind == UW_USE_WRITE && r->cells.items[r->uses.items[i].cell].is_shared)
            add_to_group(&c->writes, r->uses.items[i].cell, i);
    for (uint32_t i = 0; i < r->cells.count; i++)
        if (!c->o->matters || c->o->matters[r->cells.items[i].variable->id])
            need_writes(c, i);
    for (uint32_t i = 0; i < r->attempts.count; i++)
        if (!r->attempts.items[i].is_closed)
            keep(c, i);
    if (r->verdict != UW_OK && r->last_step != UW_NOBODY)
        make_relevant(c, r->last_step);
}

void uw_find_relevant(uw_order *o) {
    const uw_chronicle *r = o->record;
    o->is_relevant = UW_NEW_ARRAY(o->arena, bool, r->deeds.count);
    o->is_kept = UW_NEW_ARRAY(o->arena, bool, r->attempts.count);
    closure c = {
        o,
        r,
        {UW_NEW_ARRAY(o->arena, uint32_t, r->attempts.count),
         UW_NEW_ARRAY(o->arena, uint32_t, r->deeds.count)},
        {UW_NEW_ARRAY(o->arena, uint32_t, r->cells.count), UW_NEW_ARRAY(o->arena, uint32_t, r->uses.count)},
        {0}};
    begin(&c);
    while (c.waiting.count) {
        uint32_t deed = c.waiting.items[--c.waiting.count];
        keep(&c, r->deeds.items[deed].attempt);
        for (uint32_t i = r->deeds.items[deed].first_use; i < uw_end_of_uses(r, deed); i++) {
            const uw_use *use = &r->uses.items[i];
            if (use->source != UW_NOBODY)
                make_relevant(&c, r->uses.items[use->source].deed);
            if (use->kind == UW_USE_READ)
                need_writes(&c, use->cell);
        }
    }
}
