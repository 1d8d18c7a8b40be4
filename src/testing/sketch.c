#include "testing/sketch.h"

enum {
    /* A graph may cost this much, which is what keeps a run's time linear in its length. */
    FIRST_WORK = 20000,
    WORK_PER_STEP = 48,
    DOUBTS_AT_A_TIME = 6,
    LONGEST_SECTION = 1 << 14, /* in steps */
    SPARE_NODES = 2            /* for the last node, which reads everything */
};

static uw_graph_area *area_at(const uw_sketch *s, uint32_t area) {
    return &s->graph.areas.items[area];
}

static uint32_t area_of(const uw_sketch *s, uint32_t frame) {
    return s->seats.of_frame.items[frame].area;
}

static uw_graph_area *thread_of(const uw_sketch *s, uint32_t area) {
    return area_at(s, area_at(s, area)->thread);
}

static uint32_t statement_of(const uw_sketch *s, const uw_edge *edge) {
    return s->graph.walk->facts->statements.of_edge[edge->id];
}

/* ---- Threads and lanes ---- */

/* With too many threads, some share a lane. That orders their steps as they were made, which loses runs but
 * invents none. No unit gets more than half of the lanes, so that a crowd shares with its own kind. */
static unsigned choose_lane(const uw_sketch *s, const uw_graph_area *thread) {
    const uw_precedence *g = &s->graph.order;
    unsigned of_its_unit = 0;
    unsigned best = 0;
    uint64_t least_cost = UINT64_MAX;
    for (unsigned lane = 0; lane < g->lane_count; lane++) {
        const uw_lane_use *use = &s->lanes[lane];
        if (!use->threads && uw_precedes(g, uw_lane_end(g, lane), thread->last))
            return lane;
        of_its_unit += use->unit == thread->unit;
        uint64_t cost = (uint64_t)(use->unit != thread->unit) << 63 | (uint64_t)use->threads << 32 |
                        uw_scramble(thread->key + lane) >> 32;
        if (cost < least_cost) {
            least_cost = cost;
            best = lane;
        }
    }
    return of_its_unit < UW_LANES - g->lane_count ? g->lane_count : best;
}

uw_node_id uw_sketch_add_node(uw_sketch *s, unsigned lane, uint32_t area) {
    uw_visibility *v = &s->graph;
    UW_ADD(v->walk->purse, v->nodes,
           (uw_graph_node){
               .area = area, .first_move = (uint32_t)s->moves.count, .first_slot = (uint32_t)v->slots.count});
    return uw_add_node(&v->order, lane);
}

static uw_node_id add_node_of(uw_sketch *s, uint32_t area) {
    uw_graph_area *thread = thread_of(s, area);
    if (thread->lane == UW_NOBODY) {
        thread->lane = choose_lane(s, thread);
        s->lanes[thread->lane].threads++;
        s->lanes[thread->lane].unit = thread->unit;
    }
    uw_node_id node = uw_sketch_add_node(s, thread->lane, area);
    uw_order(&s->graph.order, thread->last, node, UW_LINK_THREAD);
    return node;
}

static bool has_room(const uw_sketch *s) {
    return s->graph.nodes.count + SPARE_NODES < UW_MOST_NODES;
}

static void follow_ended_threads(uw_sketch *s, uint32_t area, uw_node_id node) {
    for (uint32_t child = area_at(s, area)->first_ended; child; child = area_at(s, child)->next_ended)
        if (!uw_order(&s->graph.order, area_at(s, child)->last, node, UW_LINK_THREAD))
            uw_have_trouble(&s->graph, UW_CYCLE_AHEAD);
}

/* A join takes no step, and the machine makes it along with whichever child ends last. In the graph, that is
 * not yet decided, so it has a node of its own. */
static void join(uw_sketch *s, uint32_t area) {
    if (!has_room(s)) {
        uw_have_trouble(&s->graph, UW_TOO_COSTLY);
        return;
    }
    uw_node_id node = thread_of(s, area)->last = add_node_of(s, area);
    follow_ended_threads(s, area, node);
    area_at(s, area)->first_ended = 0;
}

static uint32_t add_area_for(uw_sketch *s, uint32_t frame) {
    const uw_machine *m = &s->machine;
    const uw_unit *unit = uw_unit_of(m, frame);
    uint32_t number = s->seats.of_frame.items[frame].area = uw_add_area(&s->graph, unit);
    uw_graph_area *area = area_at(s, number);
    area->key = s->seats.of_frame.items[frame].key;
    area->pid = m->program->has_children ? 0 : frame;
    if (!m->program->has_children || m->frames.items[frame].parent == UW_NOBODY)
        return number;
    uint32_t parent = area_of(s, m->frames.items[frame].parent);
    area->outer = area_of(s, m->frames.items[frame].outer);
    area->last = thread_of(s, parent)->last;
    if (unit->kind == UW_UNIT_PROCEDURE)
        area->thread = area_at(s, parent)->thread;
    return number;
}

/* ---- Listening to the machine ---- */

static uint32_t location_in(uw_sketch *s, uint32_t frame, uint32_t within) {
    const uw_machine *m = &s->machine;
    return frame == UW_NOBODY ? uw_location_at(&s->graph, 0, within, m->state.items)
                              : uw_location_at(&s->graph, area_of(s, frame), within,
                                               m->state.items + m->frames.items[frame].offset);
}

/* Turns an offset in the state into one in the frame that it returns. */
static uint32_t split_offset(const uw_machine *m, uint32_t *offset) {
    if (*offset < m->program->layout.globals.size)
        return UW_NOBODY;
    uint32_t frame = uw_frame_at(m, *offset);
    *offset -= m->frames.items[frame].offset;
    return frame;
}

static void use_object_at(uw_sketch *s, uint32_t offset) {
    uint32_t frame = split_offset(&s->machine, &offset);
    uw_use_in_order(&s->graph, location_in(s, frame, offset), s->node);
}

static void access_data(uw_sketch *s, const uw_touch_event *event, uint32_t number) {
    uw_visibility *v = &s->graph;
    uint32_t statement = statement_of(s, event->site ? event->site->edge : s->asserting);
    bool is_settled = v->locations.items[number].settled_in == s->try_number;
    v->locations.items[number].settled_in = s->try_number;
    if (event->kind == UW_TOUCH_WRITE) {
        uw_follow_readers(v, number, uw_newest_node(&v->order));
        uint32_t slot = uw_add_write(v, number, statement, false);
        UW_ADD(v->walk->purse, s->pending, (uw_pending_write){slot, event->where});
        if (v->order.work > v->most_work)
            uw_have_trouble(v, UW_TOO_COSTLY);
    } else if (!is_settled) {
        int64_t value = uw_read(v, number, s->node, statement);
        uw_write_sized(s->machine.state.items + event->where, v->locations.items[number].type->size, value);
    }
}

static void access(uw_sketch *s, const uw_touch_event *event) {
    uint32_t within = event->where;
    uint32_t frame = split_offset(&s->machine, &within);
    switch ((uw_byte_role)area_at(s, frame == UW_NOBODY ? 0 : area_of(s, frame))->roles[within]) {
    case UW_BYTE_PRIVATE: break;
    case UW_BYTE_FOREIGN: uw_have_trouble(&s->graph, UW_BEYOND_GRAPH); break;
    case UW_BYTE_ORDERED: uw_use_in_order(&s->graph, location_in(s, frame, within), s->node); break;
    case UW_BYTE_DATA:
        if (event->site && !event->site->edge) /* It is the monitor that looks. */
            uw_have_trouble(&s->graph, UW_BEYOND_GRAPH);
        else
            access_data(s, event, location_in(s, frame, within));
    }
}

/* A step writes only frames that stand before any that it starts, so the offsets hold until a frame goes. */
static void fetch_written_values(uw_sketch *s) {
    uw_visibility *v = &s->graph;
    UW_EACH (write, s->pending) {
        uw_slot *slot = &v->slots.items[write->slot];
        slot->value = uw_read_sized(s->machine.state.items + write->offset,
                                    v->locations.items[slot->location].type->size);
    }
    s->pending.count = 0;
}

static uint32_t location_of_place(uw_sketch *s, uint32_t frame, uw_target_cell cell) {
    const uw_machine *m = &s->machine;
    uint32_t offset = uw_variable_offset(m, cell.variable, frame);
    uint32_t holder = split_offset(m, &offset);
    uint32_t location = location_in(s, holder, cell.within == UW_NOBODY ? offset : offset + cell.within);
    return cell.within == UW_NOBODY ? s->graph.locations.items[location].whole : location;
}

static uint32_t fixed_location(uw_sketch *s, uint32_t frame, const uw_expr *place) {
    return location_of_place(
        s, frame,
        (uw_target_cell){uw_place_variable(place), uw_fixed_offset(s->machine.program->model, place)});
}

static void enter(uw_sketch *s, uint32_t frame) {
    uw_seats_enter(s->graph.walk->purse, &s->seats, &s->machine, frame);
    add_area_for(s, frame);
    if (uw_unit_of(&s->machine, frame)->kind == UW_UNIT_PROCESS)
        uw_have_trouble(&s->graph, UW_BEYOND_GRAPH);
    if (s->raw_call)
        UW_EACH (parameter, uw_unit_of(&s->machine, frame)->parameters)
            uw_add_write(&s->graph, fixed_location(s, frame, *parameter), statement_of(s, s->raw_call), true);
    s->raw_call = NULL;
}

static void leave(uw_sketch *s, uint32_t frame) {
    const uw_machine *m = &s->machine;
    uint32_t number = area_of(s, frame);
    uw_graph_area *area = area_at(s, number);
    fetch_written_values(s);
    if (area->thread == number && area->lane != UW_NOBODY)
        s->lanes[area->lane].threads--;
    if (area->unit->kind == UW_UNIT_BRANCH) {
        uw_graph_area *parent = area_at(s, area_of(s, m->frames.items[frame].parent));
        area->next_ended = parent->first_ended;
        parent->first_ended = number;
    }
    uw_seats_leave(&s->seats, m, frame);
}

static void touched(void *context, const uw_touch_event *event) {
    uw_sketch *s = context;
    const uw_machine *m = &s->machine;
    const uw_layout *layout = &m->program->layout;
    if (s->graph.trouble)
        return;
    switch (event->kind) {
    case UW_TOUCH_READ:
    case UW_TOUCH_WRITE: access(s, event); break;
    case UW_TOUCH_CHANNEL:
    case UW_TOUCH_SEND:
    case UW_TOUCH_RECEIVE:
        if (event->where - 1 < m->channel_count && m->channels[event->where].type->capacity)
            use_object_at(s, m->channels[event->where].offset);
        break;
    case UW_TOUCH_APPEND:
    case UW_TOUCH_DROP: use_object_at(s, layout->offsets[layout->queues.items[event->where]->id]); break;
    case UW_TOUCH_RECEIVERS:
    case UW_TOUCH_ALL: uw_have_trouble(&s->graph, UW_BEYOND_GRAPH); break;
    case UW_TOUCH_BEGIN: enter(s, event->where); break;
    case UW_TOUCH_END: leave(s, event->where); break;
    case UW_TOUCH_SETTLE: s->is_silent = true; break;
    case UW_TOUCH_EDGE:
        if (s->is_silent && area_at(s, area_of(s, event->where))->first_ended)
            join(s, area_of(s, event->where));
        break;
    default: break; /* Which processes exist stays the same throughout a graph. */
    }
}

void uw_sketch_open(uw_sketch *s) {
    uw_walk *w = s->graph.walk;
    uw_machine *m = &s->machine;
    if ((!m->program && !uw_machine_init(m, w->facts->traced, w->purse.budget)) ||
        !uw_load(m, w->machine.state.items, w->machine.state.count))
        uw_arena_escape(w->purse.arena);
    m->listener = (uw_listener){touched, s};
    m->observer = w->observer;
    s->graph.order.keeps_links = s->picture != NULL;
    uw_visibility_clear(&s->graph);
    uw_seats_copy(w->purse, &s->seats, &w->seats);
    for (uint32_t frame = 0; frame < m->frames.count; frame++) {
        add_area_for(s, frame);
        s->seats.of_frame.items[frame].resumes = s->seats.of_frame.items[frame].burst = 0;
    }
    memset(s->lanes, 0, sizeof s->lanes);
    s->graph.most_work = FIRST_WORK;
    s->moves.count = s->pending.count = 0;
    s->has_failed = false;
    s->sound_slots = SIZE_MAX;
}

void uw_sketch_free(uw_sketch *s) {
    uw_budget *budget = s->graph.walk->purse.budget;
    if (s->machine.program)
        uw_machine_free(&s->machine);
    if (s->graph.order.purse.budget)
        uw_visibility_free(&s->graph);
    uw_seats_free(budget, &s->seats);
    UW_RELEASE(budget, s->moves);
    UW_RELEASE(budget, s->pending);
}

/* ---- Choosing a move ---- */

/* A step that reads before it writes may by then precede a reader that it has to follow. So it follows, from
 * the start, the readers of all that it might write. */
static void follow_all_readers(uw_sketch *s, uint32_t frame, const uw_section *section) {
    if (!section->reads_uncertain)
        return;
    UW_EACH (cell, section->targets)
        uw_follow_readers(&s->graph, location_of_place(s, frame, *cell), s->node);
    if (section->uses_channels && section->size > 1)
        uw_follow_readers(&s->graph, UW_ALL_CHANNELS, s->node);
}

static bool is_untaken(const uw_sketch *s, const uw_edge *edge) {
    return !s->graph.walk->covered->taken[edge->id] && !s->machine.taken.items[edge->id];
}

/* Whether the values have closed an option that no run has taken, and opened none. */
static bool misses_new_branch(const uw_sketch *s, const uw_point *point) {
    UW_EACH (move, s->machine.moves)
        if (is_untaken(s, s->machine.program->model->edges.items[move->edge]))
            return false;
    UW_EACH (option, point->options)
        if (is_untaken(s, option->edge))
            return true;
    return false;
}

static bool offer(uw_sketch *s, uint32_t frame) {
    uw_machine *m = &s->machine;
    m->moves.count = 0;
    s->is_silent = false;
    if (!uw_offer_frames(m, frame, frame + 1))
        uw_walk_fail(s->graph.walk, m->fault.kind);
    return !s->graph.walk->is_over && m->moves.count && !s->graph.trouble;
}

static uw_move pick(uw_sketch *s) {
    uint64_t within = 0;
    uw_move move =
        s->machine.moves.items[uw_pick_move(s->graph.walk, &s->machine, 0, s->machine.moves.count, &within)];
    move.value = (int64_t)((uint64_t)move.value + within);
    return move;
}

/* Whether the step is an assertion that holds, but might not with other values. */
static bool is_doubtful(uw_sketch *s, uint32_t frame, const uw_edge *edge) {
    uw_visibility *v = &s->graph;
    const uw_query *condition = &v->walk->facts->edges[edge->id].assertion;
    int64_t holds = 0;
    if (!condition->code || !s->doubts || v->trouble || v->order.work > v->most_work / 2)
        return false;
    s->asserting = edge;
    bool is_known = uw_run_query(&s->machine, condition->code, condition->register_count, frame, &holds);
    if (!is_known || !holds || !v->had_choice || v->trouble)
        return false;
    s->doubts--;
    return s->is_doubted = true;
}

/* Adds a node, and gives its guards values. If that opens no move, the caller takes it back. */
static bool try_guards(uw_sketch *s, uint32_t frame, bool is_choosy, uw_move *move) {
    uw_visibility *v = &s->graph;
    const uw_test_facts *facts = v->walk->facts;
    const uw_point *point = uw_stand_of(&s->machine, frame)->point;
    bool is_only = point->options.count == 1;
    s->try_number++;
    s->node = add_node_of(s, area_of(s, frame));
    v->had_choice = s->is_doubted = false;
    if (is_only)
        follow_all_readers(s, frame, facts->edges[point->options.items[0].edge->id].section);
    if (!offer(s, frame) || (is_choosy && v->had_choice && misses_new_branch(s, point)))
        return false;
    *move = pick(s);
    const uw_edge_plan *plan = &facts->edges[move->edge];
    if (plan->section->is_barrier)
        uw_have_trouble(v, UW_BEYOND_GRAPH);
    else if (!is_only)
        follow_all_readers(s, frame, plan->section);
    if (plan->joins)
        follow_ended_threads(s, area_of(s, frame), s->node);
    return !(is_choosy && is_doubtful(s, frame, facts->model->edges.items[move->edge])) && !v->trouble;
}

static uw_sketch_status close_sketch(uw_sketch *s) {
    s->has_failed = s->graph.trouble == UW_RAW_FAULT;
    if (s->has_failed)
        s->failure = s->graph.order.horizons.items[s->graph.failed];
    return UW_SKETCH_CLOSED;
}

/* The last try takes the latest writes. Its node then precedes nothing, so any edge can lead into it. */
static uw_sketch_status find_move(uw_sketch *s, uint32_t frame, uw_move *move) {
    uw_visibility *v = &s->graph;
    for (unsigned tries_left = s->tries, doubts = 0;;
         tries_left -= !s->is_doubted || ++doubts >= DOUBTS_AT_A_TIME) {
        uw_visibility_mark(v);
        v->takes_latest = !tries_left;
        bool is_open = try_guards(s, frame, tries_left > 1 && v->walk->taste.is_curious, move);
        if (is_open || v->trouble == UW_RAW_FAULT) {
            uw_precedence_keep(&v->order);
            return is_open ? UW_SKETCH_STEPPED : close_sketch(s);
        }
        uw_trouble trouble = v->trouble;
        uw_visibility_undo(v);
        if (trouble == UW_TOO_COSTLY || v->walk->is_over)
            return UW_SKETCH_CLOSED;
        if (trouble == UW_BEYOND_GRAPH)
            return UW_SKETCH_BARRED;
        if (!tries_left || !v->had_choice)
            return trouble ? UW_SKETCH_BARRED : UW_SKETCH_BLOCKED;
    }
}

/* ---- Making it ---- */

static void leave_raw(uw_sketch *s, uint32_t frame, const uw_edge *edge) {
    uw_visibility *v = &s->graph;
    const uw_machine *m = &s->machine;
    const uw_action *action = uw_edge_action(edge);
    v->nodes.items[s->node].is_raw = v->nodes.items[s->node].was_raw = true;
    for (uint32_t outer = frame; outer != UW_NOBODY && !area_at(s, area_of(s, outer))->copy;) {
        uw_copy_area(v, area_of(s, outer), m->state.items + m->frames.items[outer].offset);
        outer = m->program->has_children ? m->frames.items[outer].outer : UW_NOBODY;
    }
    if (action->kind == UW_DO_START) {
        s->raw_call = edge;
        return;
    }
    uint32_t location = fixed_location(s, frame, action->target);
    uw_follow_readers(v, location, s->node);
    uw_add_write(v, location, statement_of(s, edge), true);
}

static uw_status make_move(uw_sketch *s, const uw_move *move, bool stays_raw) {
    uw_machine *m = &s->machine;
    const uw_test_facts *facts = s->graph.walk->facts;
    UW_ADD(s->graph.walk->purse, s->moves,
           (uw_planned_move){area_of(s, move->frame), move->edge, move->value, move->fault != 0});
    s->graph.most_work += WORK_PER_STEP;
    s->seats.current = move->frame;
    m->program = stays_raw ? &facts->deferring : facts->traced;
    uw_status status = uw_make_move(m, move, move->value);
    m->program = facts->traced;
    s->raw_call = NULL;
    if (!s->graph.trouble)
        fetch_written_values(s);
    return status;
}

/* All the steps of an atomic section are one node, or the sort could part them. */
static uw_status finish_section(uw_sketch *s, uw_status status) {
    uw_machine *m = &s->machine;
    const uw_walk *w = s->graph.walk;
    for (uint32_t steps = 1; status == UW_HELD && !s->graph.trouble; steps++) {
        if (steps == LONGEST_SECTION || s->moves.count >= w->most_steps - w->steps)
            uw_have_trouble(&s->graph, UW_TOO_COSTLY);
        else if (uw_plan_at(w->facts, m, m->holder)->is_barrier)
            uw_have_trouble(&s->graph, UW_BEYOND_GRAPH);
        if (s->graph.trouble || !offer(s, m->holder))
            break;
        uw_move move = pick(s);
        status = make_move(s, &move, false);
    }
    m->holder = UW_NOBODY;
    return status;
}

static bool is_in_atomic(const uw_machine *m, uint32_t frame) {
    return m->program->has_children && m->frames.items[frame].in_atomic;
}

/* A step that nothing else can notice needs no node of its own. */
static bool extends_last_node(const uw_sketch *s, uint32_t frame, const uw_point_plan *plan) {
    const uw_graph_area *thread = thread_of(s, area_of(s, frame));
    uw_node_id newest = uw_newest_node(&s->graph.order);
    const uw_graph_node *node = &s->graph.nodes.items[newest];
    return plan->is_inert && thread->last == newest && node->edge && thread_of(s, node->area) == thread &&
           !is_in_atomic(&s->machine, frame);
}

static uw_sketch_status conclude(uw_sketch *s, uw_status status, size_t moves_before, size_t slots_before) {
    uw_visibility *v = &s->graph;
    uw_fault_kind fault = status == UW_FAULTED ? s->machine.fault.kind : UW_FAULT_NONE;
    if (!v->trouble && !fault)
        return v->walk->is_over ? UW_SKETCH_CLOSED : UW_SKETCH_STEPPED;
    s->sound_slots = slots_before;
    if (v->trouble) { /* The step is given up. Its edges stay, and do no harm. */
        s->moves.count = moves_before;
        for (size_t node = (size_t)s->node; node < v->nodes.count; node++)
            if (v->nodes.items[node].first_move >= moves_before) {
                v->nodes.items[node].first_move = (uint32_t)moves_before;
                v->nodes.items[node].is_raw = false;
                v->nodes.items[node].edge = NULL;
            }
        return close_sketch(s);
    }
    if (!uw_fault_is_error(fault))
        uw_walk_fail(v->walk, fault);
    s->has_failed = true;
    s->failure = v->order.horizons.items[s->node];
    uw_widen(&s->failure, &v->order.horizons.items[uw_newest_node(&v->order)]);
    return UW_SKETCH_CLOSED;
}

uw_sketch_status uw_sketch_step(uw_sketch *s, uint32_t frame) {
    uw_visibility *v = &s->graph;
    const uw_test_facts *facts = v->walk->facts;
    const uw_stand *stand = uw_stand_of(&s->machine, frame);
    const uw_point_plan *plan = &facts->points[stand->point->id];
    size_t moves_before = s->moves.count;
    size_t slots_before = v->slots.count;
    if (plan->is_barrier || stand->silent || !stand->point->options.count)
        return plan->is_barrier ? UW_SKETCH_BARRED : UW_SKETCH_BLOCKED;
    if (!has_room(s) || moves_before >= v->walk->most_steps - v->walk->steps)
        return UW_SKETCH_CLOSED;
    uw_move move;
    bool stays_raw = false;
    if (extends_last_node(s, frame, plan)) {
        s->try_number++;
        s->node = uw_newest_node(&v->order);
        if (!offer(s, frame))
            return v->walk->is_over ? UW_SKETCH_CLOSED : UW_SKETCH_BLOCKED;
        move = pick(s);
    } else {
        uw_sketch_status found = find_move(s, frame, &move);
        if (found != UW_SKETCH_STEPPED)
            return found;
        const uw_edge *edge = v->nodes.items[s->node].edge = facts->model->edges.items[move.edge];
        thread_of(s, area_of(s, frame))->last = s->node;
        if (facts->edges[edge->id].joins)
            area_at(s, area_of(s, frame))->first_ended = 0;
        stays_raw =
            s->defers && facts->edges[edge->id].values && !move.fault && !is_in_atomic(&s->machine, frame);
        if (stays_raw)
            leave_raw(s, frame, edge);
    }
    return conclude(s, finish_section(s, make_move(s, &move, stays_raw)), moves_before, slots_before);
}
