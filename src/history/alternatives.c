#include "history/alternatives.h"

#include "base/names.h"
#include "history/inspect.h"
#include "history/story.h"

/* The item that a move takes from a queue, or that its silent choice wakes a frame for. */
static bool find_item(const uw_machine *m, const uw_move *move, int64_t *item) {
    const uw_action *action = uw_edge_action(m->program->model->edges.items[move->edge]);
    if (move->picks) {
        const uw_pick *pick = &m->picks.items[move->picks - 1];
        if (uw_edge_action(m->program->model->edges.items[pick->edge])->kind != UW_DO_WAKE)
            return false;
        uint32_t frame = pick->frame + pick->value;
        *item =
            uw_read_i64(m->state.items +
                        uw_variable_offset(m, uw_unit_of(m, frame)->parameters.items[0]->variable, frame));
        return true;
    }
    for (uint32_t queue = 0; action->kind == UW_DO_TAKE && action->anywhere; queue++) {
        if (m->program->layout.queues.items[queue] == action->value->variable) {
            *item = uw_read_i64(m->state.items + uw_queue_offset(m, queue) + move->value * UW_QUEUE_ITEM);
            return true;
        }
    }
    return false;
}

uw_alternative *uw_describe_moves(uw_arena *arena, uw_scheduler *s, size_t first) {
    const uw_machine *m = s->machine;
    const uw_model *model = m->program->model;
    uw_alternative *all = UW_NEW_ARRAY(arena, uw_alternative, m->moves.count - first);
    uw_names last_of_thread = {0};
    for (size_t i = first; i < m->moves.count; i++) {
        if (!uw_name_move(s, i))
            uw_arena_escape(arena);
        const uw_move *move = &m->moves.items[i];
        uw_alternative *one = &all[i - first];
        one->statement = uw_describe_edge(arena, model, model->edges.items[move->edge]);
        one->statement.thread = uw_copy(arena, s->thread.bytes, s->thread.size);
        const uw_alternative *before = uw_names_get(&last_of_thread, one->statement.thread);
        uw_names_set(arena, &last_of_thread, one->statement.thread, one);
        one->number = before ? before->number + before->span + 1 : 0;
        one->span = move->span;
        one->value = move->value;
        one->has_value =
            !move->fault && (uw_edge_action(model->edges.items[move->edge])->kind == UW_DO_CHOOSE ||
                             find_item(m, move, &one->value));
        if (move->partner == UW_NOBODY)
            continue;
        uw_statement *partner = UW_NEW(arena, uw_statement);
        *partner = uw_describe_edge(arena, model, model->edges.items[move->partner_edge]);
        partner->thread = uw_thread_name(arena, m, move->partner);
        one->partner = partner;
    }
    return all;
}
