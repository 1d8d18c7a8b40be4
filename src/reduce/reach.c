#include "machine/compiler.h"
#include "model/digraph.h"
#include "reduce/study.h"

/* In a relay, the sender of one rendezvous can be drawn back in as the receiver of the next. */
static bool may_be_drawn_in(const uw_study *s, const uw_edge *edge) {
    if (!s->has_relays || !uw_may_meet(s, edge, UW_DO_SEND))
        return false;
    UW_EACH (option, edge->target->options)
        if (uw_receives(option->edge))
            return true;
    return false;
}

bool uw_goes_on(const uw_study *s, const uw_edge *edge, uw_horizon horizon) {
    return edge->target && (horizon == UW_IN_FUTURE || edge->inner || edge->keeps_control ||
                            uw_point_is_silent(edge->target) || may_be_drawn_in(s, edge) ||
                            (horizon == UW_IN_MERGED_TRANSITION && s->savings.of_edge[edge->id].runs_on));
}

uw_reach uw_find_reach(const uw_study *s, uw_horizon horizon) {
    uw_reach reach = {.study = s, .horizon = horizon};
    uw_links links = {0};
    UW_EACH (point, s->model->points) {
        UW_EACH (option, (*point)->options) {
            const uw_edge *edge = option->edge;
            const uw_point *body = uw_edge_action(edge)->body;
            if (body)
                UW_PUSH(s->arena, links, (uw_link_between){.from = (*point)->id, .to = body->id});
            if (uw_goes_on(s, edge, horizon))
                UW_PUSH(s->arena, links, (uw_link_between){.from = (*point)->id, .to = edge->target->id});
        }
    }
    reach.components = uw_find_components(s->arena, s->model->points.count, links);
    uw_pair_list pairs = {0};
    if (!links.items)
        return reach;
    for (uint32_t i = 0; i < links.count; i++)
        UW_PUSH(s->arena, pairs, (uw_pair){reach.components.of[links.items[i].from], i});
    uw_digraph leaving = uw_digraph_from(s->arena, reach.components.count, pairs);
    for (uint32_t component = 0; component < leaving.count; component++)
        UW_EACH (link, leaving.of[component])
            UW_PUSH(s->arena, reach.links, links.items[*link]);
    return reach;
}

uint64_t *uw_union_ahead(const uw_reach *reach, const uint64_t *by_edge) {
    const uw_study *s = reach->study;
    const uint32_t *of = reach->components.of;
    uint64_t *by_component = UW_NEW_ARRAY(s->arena, uint64_t, reach->components.count);
    UW_EACH (point, s->model->points)
        UW_EACH (option, (*point)->options)
            by_component[of[(*point)->id]] |= by_edge[option->edge->id];
    UW_EACH (link, reach->links)
        by_component[of[link->from]] |= by_component[of[link->to]];
    uint64_t *by_point = UW_NEW_ARRAY(s->arena, uint64_t, s->model->points.count);
    for (uint32_t id = 0; id < s->model->points.count; id++)
        by_point[id] = by_component[of[id]];
    return by_point;
}

uint64_t uw_union_from(const uw_reach *reach, const uint64_t *by_edge, const uint64_t *by_point,
                       const uw_edge *edge) {
    const uw_point *body = uw_edge_action(edge)->body;
    return by_edge[edge->id] | (body ? by_point[body->id] : 0) |
           (uw_goes_on(reach->study, edge, reach->horizon) ? by_point[edge->target->id] : 0);
}
