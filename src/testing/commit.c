/* From a visibility graph to an ordinary run. The walk's machine has the last word. */
#include "testing/picture.h"

enum { FEW_FRAMES = 32 };

/* A node after all others reads every location, in a random order. That decides which write comes last. */
static void read_everything(uw_sketch *s) {
    uw_visibility *v = &s->graph;
    uw_precedence *g = &v->order;
    uw_node_id last = uw_sketch_add_node(s, 0, 0);
    for (unsigned lane = 1; lane < g->lane_count; lane++)
        uw_order(g, uw_lane_end(g, lane), last, UW_LINK_THREAD);
    size_t count = v->locations.count;
    size_t first = uw_random_up_to(&v->walk->random, count - 1);
    size_t stride = uw_one_in(&v->walk->random, 1) ? 1 : count - 1;
    for (size_t i = 0, at = first; i < count && !v->trouble; i++, at = (at + stride) % count)
        if (v->locations.items[at].first_strand)
            uw_read(v, (uint32_t)at, last, UW_NOBODY);
}

/* If this costs too much, the rest stays raw, and has the values that the sort happens to give it. */
static void process_everything(uw_sketch *s) {
    uw_visibility *v = &s->graph;
    v->takes_latest = false;
    v->most_work += v->most_work / 2;
    read_everything(s);
    for (uw_node_id node = uw_newest_node(&v->order); node > 0 && !v->trouble; node--)
        if (v->nodes.items[node].is_raw)
            uw_process(v, node);
    s->has_failed = v->trouble == UW_RAW_FAULT;
    if (s->has_failed)
        s->failure = v->order.horizons.items[v->failed];
}

static bool replay_move(uw_sketch *s, uw_node_id node, const uw_planned_move *planned) {
    uw_walk *w = s->graph.walk;
    uint32_t frame = uw_find_seat(&w->seats, s->graph.areas.items[planned->area].key);
    uw_offer offer;
    if (uw_walk_begin_step(w, &offer) ? offer.frame != frame
                                      : frame == UW_NOBODY || !uw_walk_offer(w, frame, &offer))
        return false;
    if (s->picture)
        uw_picture_name(s->picture, &w->machine, frame, node);
    for (size_t i = offer.first; i < offer.end; i++) {
        const uw_move *move = &w->machine.moves.items[i];
        uint64_t within = planned->fails ? 0 : (uint64_t)planned->value - (uint64_t)move->value;
        if (move->edge == planned->edge && (move->fault != 0) == planned->fails && within <= move->span) {
            uw_walk_move(w, offer, i, within);
            return true;
        }
    }
    return false;
}

static bool has_written_the_same(const uw_sketch *s, uw_node_id id) {
    const uw_visibility *v = &s->graph;
    const uw_machine *m = &v->walk->machine;
    const uw_graph_node *node = &v->nodes.items[id];
    size_t end = (size_t)id + 1 < v->nodes.count ? node[1].first_slot : v->slots.count;
    for (size_t i = node->first_slot; i < end && i < s->sound_slots; i++) {
        const uw_slot *slot = &v->slots.items[i];
        const uw_graph_location *at = &v->locations.items[slot->location];
        if (slot->is_covered || (slot->waits && node->is_raw) || (at->area && m->frames.count > FEW_FRAMES))
            continue;
        /* If this thread was the last to end, the loop around it has gone on to its next item. */
        if (v->walk->facts->variables[at->variable->id].is_item &&
            v->areas.items[at->area].thread != v->areas.items[node->area].thread)
            continue;
        uint32_t frame = at->area ? uw_find_seat(&v->walk->seats, v->areas.items[at->area].key) : UW_NOBODY;
        uint32_t start = frame == UW_NOBODY ? 0 : m->frames.items[frame].offset;
        if ((!at->area || frame != UW_NOBODY) &&
            uw_read_sized(m->state.items + start + at->offset, at->type->size) != slot->value)
            return false;
    }
    return true;
}

static bool replay_node(uw_sketch *s, uw_node_id id) {
    const uw_visibility *v = &s->graph;
    const uw_graph_node *node = &v->nodes.items[id];
    size_t end = (size_t)id + 1 < v->nodes.count ? node[1].first_move : s->moves.count;
    s->replayed = id;
    for (size_t i = node->first_move; i < end; i++)
        if (!replay_move(s, id, &s->moves.items[i]))
            return false;
    return s->sound_slots <= node->first_slot || (s->sound_slots != SIZE_MAX && id == s->node) ||
           has_written_the_same(s, id);
}

void uw_sketch_commit(uw_sketch *s) {
    uw_visibility *v = &s->graph;
    uw_walk *w = v->walk;
    if (w->is_over || !s->moves.count)
        return;
    if (!s->has_failed && s->sound_slots == SIZE_MAX && v->order.lane_count > 1)
        process_everything(s);
    uw_sorter sorter = {.goal = s->failure};
    for (unsigned lane = 0; !s->has_failed && lane < UW_LANES; lane++)
        sorter.goal.in_lane[lane] = uw_lane_end(&v->order, lane);
    bool agrees = true;
    for (uw_node_id node = 0;
         agrees && !w->is_over && (node = uw_next_in_order(&v->order, &sorter, &w->random));)
        agrees = replay_node(s, node);
    s->divergences += !w->is_over && (!agrees || s->has_failed);
    if (s->picture)
        uw_picture_take(s->picture, s);
}
