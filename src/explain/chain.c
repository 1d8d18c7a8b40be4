#include "explain/chain.h"

uw_compile_options uw_tracing_variant(bool ignore_assertions) {
    return (uw_compile_options){
        .prints = true, .notes = true, .footprints = true, .ignore_assertions = ignore_assertions};
}

const uw_step *uw_tell_marked(uw_player *p, uw_acts acts, const bool *marked) {
    uw_observer before = p->machine.observer;
    while (acts.count && !marked[acts.count - 1])
        acts.count--;
    uw_player_restart(p);
    uw_story_listen(&p->story);
    p->traces = false;
    p->tells = true;
    for (uint32_t i = 0; i < acts.count; i++) {
        p->shows = marked[i];
        uw_play_again(p, acts.items[i]);
    }
    p->tells = false;
    p->machine.observer = before;
    return p->story.steps.items;
}

static uw_cause_kind kind_of(const uw_edge *edge, bool gives_value) {
    uw_action_kind kind = edge ? uw_edge_action(edge)->kind : UW_DO_ASSIGN;
    if (kind == UW_DO_ACQUIRE || kind == UW_DO_RELEASE)
        return UW_CAUSE_LOCK;
    if (kind == UW_DO_SEND || kind == UW_DO_RECEIVE || kind == UW_DO_APPEND || kind == UW_DO_TAKE)
        return UW_CAUSE_MESSAGE;
    return gives_value || kind == UW_DO_ASSIGN || kind == UW_DO_CHOOSE ? UW_CAUSE_WRITE : UW_CAUSE_BRANCH;
}

const uw_cause *uw_list_causes(const uw_causes *c, uw_acts acts, const bool *roots, size_t *count) {
    bool *direct = memcpy(UW_NEW_ARRAY(c->arena, bool, c->acts.count), roots, c->acts.count);
    bool *marked = memcpy(UW_NEW_ARRAY(c->arena, bool, c->acts.count), roots, c->acts.count);
    uw_mark_causes(c, direct, UW_LINKS_OF_SLICE, false);
    uw_mark_causes(c, marked, UW_LINKS_OF_SLICE | 1 << UW_LINK_SKIP, false);
    uw_arena *arena = c->player->story.arena;
    bool *gives_value = UW_NEW_ARRAY(c->arena, bool, c->acts.count);
    for (uint32_t act = 0; act < c->acts.count; act++) {
        uw_link_span links = uw_links_of(c, act);
        for (uint32_t i = 0; marked[act] && i < links.count; i++)
            gives_value[links.items[i].act] |= links.items[i].kind == UW_LINK_VALUE;
    }
    bool *is_last = UW_NEW_ARRAY(c->arena, bool, acts.count);
    UW_LIST(uw_cause) backwards = {UW_NEW(c->arena, uw_cause), 0, 1};
    uw_map numbers = {0};
    for (uint32_t i = acts.count; i-- > 0;) {
        uw_act act = acts.items[i];
        if (!marked[i])
            continue;
        uw_entry *number = uw_map_at(c->arena, &numbers,
                                     uw_is_edit(act) ? ~(uint64_t)i : (uint64_t)act.thread << 32 | act.edge);
        is_last[i] = !number->number;
        if (is_last[i]) {
            UW_PUSH(c->arena, backwards, (uw_cause){.kind = UW_CAUSE_SKIP});
            number->number = backwards.count;
        }
        uw_cause *cause = &backwards.items[number->number - 1];
        cause->times++;
        if (direct[i])
            cause->kind =
                kind_of(uw_is_edit(act) ? NULL : c->player->machine.program->model->edges.items[act.edge],
                        gives_value[i]);
    }
    const uw_step *steps = uw_tell_marked(c->player, acts, is_last);
    uw_cause *causes = UW_NEW_ARRAY(arena, uw_cause, backwards.count);
    for (uint32_t i = 0; i < backwards.count; i++) {
        causes[i] = backwards.items[backwards.count - 1 - i];
        causes[i].step = steps[i];
    }
    *count = backwards.count;
    return causes;
}
