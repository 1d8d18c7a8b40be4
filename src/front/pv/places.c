/* A tree to a graph of places. Parts are lowered last to first, each given the place that follows it. */
#include "front/pv/pv.h"

typedef struct {
    uw_cursor *cursor;
    uw_skeleton *skeleton;
    const uw_pv_thread *thread;
} builder;

static uw_pv_place *lower(builder b, const uw_node *node, uw_pv_place *next);

static uw_pv_place *add_place(builder b, uw_pv_kind kind, const uw_node *node, uw_pv_place *next) {
    uw_pv_place *place = UW_NEW(b.cursor->arena, uw_pv_place);
    *place = (uw_pv_place){
        .kind = kind, .id = b.skeleton->places.count, .node = node, .thread = b.thread, .next = next};
    UW_PUSH(b.cursor->arena, b.skeleton->places, place);
    return place;
}

static const uw_pv_thread *add_thread(builder b, uw_node *body, const uw_pv_place *fork) {
    uw_model *model = b.cursor->model;
    if (model->units.count > UW_PV_MOST_THREADS)
        uw_refuse(b.cursor, body->at, "this program has more than %d threads", UW_PV_MOST_THREADS);
    uw_unit *unit =
        uw_model_add_unit(model, fork ? UW_UNIT_BRANCH : UW_UNIT_PROCESS, fork ? "par" : "program", body->at);
    unit->body = body;
    unit->outer = fork ? model->units.items[b.thread->id] : NULL;
    uw_pv_thread *thread = UW_NEW(&model->arena, uw_pv_thread);
    *thread = (uw_pv_thread){
        .id = unit->id,
        .name = fork ? uw_format(&model->arena, "%s.%u", b.thread->name, fork->children.count + 1) : "0",
        .fork = fork};
    UW_PUSH(&model->arena, b.skeleton->threads, thread);
    b.thread = thread;
    thread->entry = lower(b, body, add_place(b, UW_PV_END, body, NULL));
    return thread;
}

static uw_pv_place *lower_loop(builder b, const uw_node *node, uw_pv_place *next) {
    uw_pv_place *head = add_place(b, UW_PV_LOOP, node, NULL);
    UW_PUSH(b.cursor->arena, head->ways, (uw_pv_way){.to = lower(b, node->children.items[0], head)});
    UW_PUSH(b.cursor->arena, head->ways, (uw_pv_way){.to = next});
    if (!b.skeleton->first_loop || node->at.offset < b.skeleton->first_loop->at.offset)
        b.skeleton->first_loop = node;
    return head;
}

static uw_pv_place *lower(builder b, const uw_node *node, uw_pv_place *next) {
    uw_pv_place *place = next;
    switch (node->kind) {
    case UW_NODE_ACTION:
        place = add_place(b, node->action.kind == UW_DO_ACQUIRE ? UW_PV_TAKE : UW_PV_GIVE, node, next);
        place->resource = uw_pv_resource(node);
        break;
    case UW_NODE_SEQUENCE:
        for (uint32_t i = node->children.count; i-- > 0;)
            place = lower(b, node->children.items[i], place);
        break;
    case UW_NODE_SELECTION:
        place = add_place(b, UW_PV_CHOICE, node, NULL);
        UW_EACH (branch, node->children)
            UW_PUSH(b.cursor->arena, place->ways, (uw_pv_way){.to = lower(b, *branch, next)});
        break;
    case UW_NODE_PARALLEL:
        place = add_place(b, UW_PV_FORK, node, next);
        UW_EACH (branch, node->children)
            UW_PUSH(b.cursor->arena, place->children, add_thread(b, *branch, place));
        break;
    case UW_NODE_REPETITION: place = lower_loop(b, node, next); break;
    default: break;
    }
    return place;
}

/* ---- Numbering the moves of choices ---- */

/* A choice takes in the moves of one that follows it at once, up to these limits. */
enum { MOST_MOVES_TAKEN_IN = 64, LONGEST_CHAIN = 64 };

static const uint32_t under_way = UINT32_MAX;

static uint32_t count_moves(uint32_t *moves, uw_pv_place *choice, unsigned chain) {
    if (moves[choice->id] || chain > LONGEST_CHAIN)
        return moves[choice->id] ? moves[choice->id] : under_way;
    moves[choice->id] = under_way;
    uint32_t count = 0;
    UW_EACH (way, choice->ways) {
        uint32_t ahead = uw_pv_is_choice(way->to) ? count_moves(moves, way->to, chain + 1)
                         : uw_pv_is_step(way->to) ? 1
                                                  : under_way;
        way->first_move = count;
        way->takes_step = ahead > MOST_MOVES_TAKEN_IN;
        count += way->takes_step ? 1 : ahead;
    }
    return moves[choice->id] = count;
}

uw_skeleton *uw_pv_find_places(uw_cursor *cursor, uw_node *program) {
    uw_skeleton *skeleton = UW_NEW(cursor->arena, uw_skeleton);
    add_thread((builder){.cursor = cursor, .skeleton = skeleton}, program, NULL);
    uint32_t *moves = UW_NEW_ARRAY(cursor->arena, uint32_t, skeleton->places.count);
    UW_EACH (place, skeleton->places)
        if (uw_pv_is_choice(*place))
            count_moves(moves, *place, 0);
    return skeleton;
}
