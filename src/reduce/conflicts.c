#include "reduce/conflicts.h"

#include "machine/runtime.h"
#include "reduce/slots.h"

enum { MOST_SUMMARIES = 1 << 14 };

static void list_options(uw_conflicts *c, const uw_point *point) {
    if (c->stamps.items[point->id] == c->stamp)
        return;
    c->stamps.items[point->id] = c->stamp;
    uint32_t *edge_stamps = c->stamps.items + c->plan->study->model->points.count;
    UW_EACH (option, point->options) {
        if (edge_stamps[option->edge->id] != c->stamp)
            c->edges.items[c->edges.count++] = option->edge->id;
        edge_stamps[option->edge->id] = c->stamp;
    }
}

/* Leaves in `edges` those that can be passed from any of the points on. */
static void list_edges(uw_conflicts *c, const uint32_t *points, size_t count, uw_horizon horizon) {
    const uw_study *s = c->plan->study;
    if (++c->stamp == 0) {
        memset(c->stamps.items, 0, c->stamps.capacity * sizeof *c->stamps.items);
        c->stamp = 1;
    }
    c->edges.count = 0;
    for (size_t i = 0; i < count; i++)
        list_options(c, s->model->points.items[points[i]]);
    for (size_t i = 0; i < c->edges.count; i++) {
        const uw_edge *edge = s->model->edges.items[c->edges.items[i]];
        if (uw_edge_action(edge)->body)
            list_options(c, uw_edge_action(edge)->body);
        if (uw_goes_on(s, edge, horizon))
            list_options(c, edge->target);
    }
}

static void learn(const uw_conflict_plan *plan, uw_knowledge *k, const uw_variable *variable,
                  const uw_knowledge *from, const uw_expr *value) {
    uint8_t number = plan->selector_numbers[variable->id];
    int64_t result = 0;
    if (number && uw_work_out(plan, from, value, &result)) {
        k->values[number - 1] = uw_truncate(variable->type, result);
        k->known |= UINT64_C(1) << (number - 1);
    }
}

static uw_knowledge know_child(const uw_conflict_plan *plan, const uw_knowledge *parent, const uw_expr *run) {
    uw_knowledge child = {.unit = run->unit, .globals = parent->globals};
    for (uint32_t i = 0; i < run->arguments.count; i++)
        learn(plan, &child, uw_place_variable(run->unit->parameters.items[i]), parent,
              run->arguments.items[i]);
    UW_EACH (variable, run->unit->variables)
        if (!(*variable)->is_parameter && (*variable)->initial.count == 1)
            learn(plan, &child, *variable, &child, (*variable)->initial.items[0]);
    child.known &= ~plan->ever_written[run->unit->id];
    return child;
}

static void add_offspring(const uw_conflict_plan *plan, const uw_unit *unit, uw_use_set *deeds) {
    for (size_t i = 0; unit && i < UW_USE_WORDS; i++)
        deeds->words[i] |= plan->blind[unit->id].words[i];
}

/* Of the edges that are listed. With `lists_starts`, the processes that it may start are left to the caller.
 */
static void add_future(uw_conflicts *c, const uw_knowledge *k, bool lists_starts, uw_use_set *deeds) {
    const uw_study *s = c->plan->study;
    for (size_t i = 0; i < c->edges.count; i++) {
        uint32_t id = c->edges.items[i];
        uw_add_deeds(c->plan, k, s->steps[id].uses, deeds);
        if (!s->steps[id].is_exposed)
            continue;
        if (lists_starts && s->facts->of_edge[id].starts)
            c->starts.items[c->starts.count++] = id;
        else
            add_offspring(c->plan, s->facts->of_edge[id].starts, deeds);
        UW_EACH (action, s->model->edges.items[id]->actions)
            add_offspring(c->plan, action->unit, deeds);
    }
}

/* Of the edges that are listed. */
static bool flows_onwards(const uw_conflicts *c, const uw_knowledge *k) {
    uint32_t last_taken = 0;
    uint32_t first_filled = UINT32_MAX;
    for (size_t i = 0; i < c->edges.count; i++) {
        UW_EACH (use, c->plan->study->steps[c->edges.items[i]].uses) {
            if (use->subject != UW_OF_CHANNEL || use->only_asks || !use->does)
                continue;
            uint32_t number = uw_channel_number(c->plan, k, use);
            if (!number)
                return false;
            last_taken = use->does & UW_TAKES && number > last_taken ? number : last_taken;
            first_filled = use->does & UW_ADDS && number < first_filled ? number : first_filled;
        }
    }
    return last_taken < first_filled;
}

static void summarise_future(uw_conflicts *c, const uw_knowledge *k, const uw_point *point,
                             uw_frame_summary *summary) {
    const uw_study *s = c->plan->study;
    const uw_id_list *peers = c->plan->points[c->plan->program->layout.pcs[point->id]].peers;
    c->starts.count = 0;
    list_edges(c, peers->items, peers->count, UW_IN_FUTURE);
    add_future(c, k, true, &summary->set);
    summary->flows_onwards = flows_onwards(c, k);
    for (size_t i = 0; i < c->starts.count; i++) {
        const uw_expr *run = uw_find_spawn(uw_edge_action(s->model->edges.items[c->starts.items[i]]));
        uw_knowledge child = know_child(c->plan, k, run);
        uw_add_deeds(c->plan, &(uw_knowledge){0}, s->set_up_uses[run->unit->id], &summary->set);
        list_edges(c, &run->unit->entry->id, 1, UW_IN_FUTURE);
        add_future(c, &child, false, &summary->set);
    }
}

/* The first steps are alternatives, so they count as one; the later ones add up. */
typedef struct {
    bool is_first;
    uint32_t later;
} demand;

typedef struct {
    const uw_conflict_plan *plan;
    uw_frame_summary *summary;
    demand room[UW_MOST_NEEDS], messages[UW_MOST_NEEDS];
    bool can_count; /* how often a later step is made */
} need_finder;

static bool add_need(need_finder *f, uint32_t channel, const uw_usage *use) {
    uw_frame_summary *summary = f->summary;
    size_t i = 0;
    while (i < summary->need_count && summary->needs[i].channel != channel)
        i++;
    if (i == UW_MOST_NEEDS || (use->is_later && !f->can_count))
        return false;
    if (i == summary->need_count)
        summary->need_count++;
    demand *d = use->needs == UW_ADDS ? &f->room[i] : &f->messages[i];
    d->is_first |= !use->is_later && !use->only_asks;
    d->later += use->is_later;
    uint32_t amount = d->is_first + d->later;
    amount = !amount ? 1 : amount < UINT16_MAX ? amount : UINT16_MAX;
    summary->needs[i].channel = (uint16_t)channel;
    summary->needs[i].first_bit =
        (uint16_t)(UW_FIRST_CHANNEL_BIT +
                   UW_BITS_PER_CHANNEL * __builtin_ctzll(uw_slot_of_channel(f->plan, channel)));
    *(use->needs == UW_ADDS ? &summary->needs[i].room : &summary->needs[i].messages) = (uint16_t)amount;
    return d->later < UINT16_MAX - 1;
}

static void mind_use(const uw_conflict_plan *plan, const uw_knowledge *k, const uw_usage *use,
                     need_finder *f) {
    uw_frame_summary *summary = f->summary;
    unsigned minds = use->minds;
    if (use->subject == UW_OF_CHANNEL && use->does) {
        uint32_t number = uw_channel_number(plan, k, use);
        summary->last_channel = number > summary->last_channel ? (uint8_t)number : summary->last_channel;
        summary->minds_all |= !number && use->channels & plan->local_channels; /* Its owner may go. */
        if (use->needs && (!number || !add_need(f, number, use)))
            minds = UW_USES;
    }
    uw_add_use(plan, k, use, minds, &summary->set);
}

static void summarise_now(uw_conflicts *c, const uw_knowledge *k, const uw_point *point,
                          uw_frame_summary *summary) {
    const uw_conflict_plan *plan = c->plan;
    const uw_study *s = plan->study;
    const uw_point_plan *facts = &plan->points[plan->program->layout.pcs[point->id]];
    need_finder f = {.plan = plan, .summary = summary, .can_count = !facts->may_loop};
    summary->minds_all = facts->is_exposed;
    list_edges(c, &point->id, 1, UW_IN_TRANSITION);
    for (size_t i = 0; i < c->edges.count; i++) { /* A partner's steps would have to be counted too. */
        f.can_count &= !s->facts->of_edge[c->edges.items[i]].may_rendezvous;
        summary->removes |= uw_edge_action(s->model->edges.items[c->edges.items[i]])->kind == UW_DO_EXIT;
    }
    for (size_t i = 0; i < c->edges.count; i++)
        UW_EACH (use, s->steps[c->edges.items[i]].uses)
            mind_use(plan, k, use, &f);
    if (summary->removes && plan->program->layout.frames[point->unit->id].channels.count)
        uw_add_channels(&summary->set, plan->local_channels, UW_USES);
}

static void summarise(uw_conflicts *c, uint32_t frame, bool is_future, uw_frame_summary *summary) {
    const uw_machine *m = c->machine;
    const uw_point *point = uw_stand_of(m, frame)->point;
    const uw_point_plan *facts = &c->plan->points[uw_pc_of(m, frame)];
    uw_knowledge k = {.unit = point->unit,
                      .globals = m->state.items,
                      .has_pid = !m->program->has_children,
                      .pid = frame,
                      .known = is_future ? facts->future.known : facts->now.known};
    for (uint64_t left = k.known; left; left &= left - 1) {
        unsigned i = (unsigned)__builtin_ctzll(left);
        const uw_variable *variable = c->plan->selectors[point->unit->id].items[i];
        k.values[i] =
            uw_read_sized(m->state.items + uw_variable_offset(m, variable, frame), variable->type->size);
    }
    (is_future ? summarise_future : summarise_now)(c, &k, point, summary);
}

bool uw_fetch_summary(uw_conflicts *c, uint32_t frame, const uw_summary_key *key, bool is_future) {
    uw_budget *budget = c->machine->budget;
    const uw_model *model = c->plan->study->model;
    uw_summaries *summaries = is_future ? &c->future : &c->now;
    if (summaries->all.count == MOST_SUMMARIES) {
        uw_byte_set_clear(&summaries->keys);
        summaries->all.count = 0;
    }
    if (!UW_RESERVE(budget, summaries->all, summaries->all.count + 1) ||
        !UW_RESERVE(budget, c->stamps, (size_t)model->points.count + model->edges.count) ||
        !UW_RESERVE(budget, c->edges, model->edges.count) ||
        !UW_RESERVE(budget, c->starts, model->edges.count))
        return uw_fail(c->machine, UW_FAULT_MEMORY, 0);
    uw_set_result result = uw_byte_set_add(budget, &summaries->keys, (const uint8_t *)key, sizeof *key);
    if (result == UW_SET_FULL)
        return uw_fail(c->machine, UW_FAULT_MEMORY, 0);
    if (result == UW_SET_ADDED) {
        uw_frame_summary *summary = &summaries->all.items[summaries->all.count++];
        *summary = (uw_frame_summary){.key = *key};
        summarise(c, frame, is_future, summary);
    }
    summaries->latest[frame % UW_FRAMES_IN_SET] = summaries->all.items[summaries->keys.last];
    c->changes += is_future;
    return true;
}

void uw_conflicts_free(uw_conflicts *c) {
    uw_budget *budget = c->machine->budget;
    uw_byte_set_free(budget, &c->now.keys);
    uw_byte_set_free(budget, &c->future.keys);
    UW_RELEASE(budget, c->now.all);
    UW_RELEASE(budget, c->future.all);
    UW_RELEASE(budget, c->stamps);
    UW_RELEASE(budget, c->edges);
    UW_RELEASE(budget, c->starts);
}
