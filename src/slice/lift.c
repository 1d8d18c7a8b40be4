/* The two programs run side by side. Each step of the slice that matters is an *anchor*: the original makes
 * the same one. Its other steps are free. Those on the way to an anchor cannot block or loop, and lead there
 * whatever they choose, so they are made as early as possible. The rest are made only when they must be. */
#include "slice/lift.h"

#include "base/byte_set.h"
#include "base/map.h"
#include "history/scheduler.h"

enum {
    MOST_STEPS = 4000000,
    MOST_STEPS_TO_AN_ANCHOR = 1000000,
    STEPS_BETWEEN_LOOKS = 256,
    MOST_CYCLE_BYTES = 64 << 20
};

/* A process is known by its proctype and by how many of those came before it, since pids differ. */
typedef struct {
    uw_machine machine;
    uw_scheduler scheduler;
    uw_id_list births; /* by pid */
    uint32_t *born;    /* by unit */
} side;

/* Who takes which step, in terms that both sides share. */
typedef struct {
    uint32_t spot, birth;
    const uw_unit *unit;
} part;

typedef struct {
    part mover, partner;   /* with no partner, its spot is UW_NONE */
    const char *thread;    /* in .par */
    uint64_t rank, within; /* among the moves that differ only in a value */
} wanted_move;

typedef struct {
    const uw_cut *cut;
    const uw_flow *flow;
    const uw_trail *trail;
    bool (*keep_going)(void *context);
    void *context;
    uw_budget budget;
    side slice, whole;
    uint32_t *origins; /* by edge of the slice: a spot; UW_NONE if it is no anchor */
    uint32_t *anchors; /* by edge of the original: the spot that it answers to; UW_NONE if it is free */
    uw_schedule_writer schedule;
    uint64_t steps;
    uw_byte_set laps;         /* the original's states where the slice's cycle starts */
    UW_LIST(uint64_t) starts; /* of each lap, as a step */
    bool has_failed;          /* a step of the original has */
    uw_trail result;
} lifter;

/* ---- Anchors ---- */

static void pair_nodes(const lifter *l, uw_map *spots, const uw_node *kept, const uw_node *loaded) {
    uw_map_at(l->cut->arena, spots, (uintptr_t)loaded)->number = ((const uw_kept_node *)kept)->origin;
    for (uint32_t i = 0; i < kept->children.count && i < loaded->children.count; i++)
        if (loaded->kind != UW_NODE_SCOPE || i + 1 < loaded->children.count) /* Removals have no spots. */
            pair_nodes(l, spots, kept->children.items[i], loaded->children.items[i]);
}

/* The close of an `if` and the return of a call may lie behind dropped steps that never end. */
static bool only_closes(const uw_edge *edge) {
    return edge->node->kind == UW_NODE_IF ? !edge->guard && !edge->otherwise
                                          : edge->node->kind == UW_NODE_CALL && edge->guard;
}

/* Makes the first steps of `spot` answer to `origin`. False if it has none. */
static bool anchor(const lifter *l, uint32_t spot, uint32_t origin) {
    const uw_node *node = l->flow->spots.items[spot].node;
    bool found = l->flow->edges.of[spot].count > 0;
    UW_EACH (edge, l->flow->edges.of[spot])
        l->anchors[*edge] = only_closes(l->cut->model->edges.items[*edge]) ? UW_NONE : origin;
    if (!found && uw_is_choice(node))
        UW_EACH_PART (option, l->flow, spot)
            found |= anchor(l, option, origin);
    uint32_t first = found ? UW_NONE : uw_first_part(l->flow, spot);
    return found || (first != UW_NONE && anchor(l, first, origin));
}

static void find_anchors(lifter *l) {
    const uw_cut *cut = l->cut;
    uw_map spots = {0};
    uint32_t next_unit = 0;
    UW_EACH (unit, cut->model->units) {
        if (!cut->bodies[(*unit)->id])
            continue;
        while (cut->slice->units.items[next_unit]->kind != UW_UNIT_PROCESS)
            next_unit++;
        pair_nodes(l, &spots, cut->bodies[(*unit)->id], cut->slice->units.items[next_unit++]->body);
    }
    l->origins = uw_new_unset(cut->arena, cut->slice->edges.count);
    l->anchors = uw_new_unset(cut->arena, cut->model->edges.count);
    bool ends_matter = cut->model->named_by_pid && cut->needed[cut->graph->system.table];
    UW_EACH (edge, cut->slice->edges) {
        uw_entry entry = uw_map_get(&spots, (uintptr_t)(*edge)->node);
        uint32_t spot =
            entry.is_used && !only_closes(*edge) && !(*edge)->inner ? (uint32_t)entry.number : UW_NONE;
        if (spot != UW_NONE && uw_edge_action(*edge)->kind == UW_DO_EXIT)
            l->origins[(*edge)->id] = ends_matter ? l->flow->spots.items[spot].end - 1 : UW_NONE;
        else if (spot != UW_NONE && uw_keeps(cut, spot, UW_ARRIVAL) && anchor(l, spot, spot))
            l->origins[(*edge)->id] = spot;
    }
    UW_EACH (edge, cut->model->edges)
        if (ends_matter && uw_edge_action(*edge)->kind == UW_DO_EXIT)
            l->anchors[(*edge)->id] = l->flow->edge_spots[(*edge)->id];
}

/* ---- Either side ---- */

static void count_births(const lifter *l, side *s) {
    const uw_machine *m = &s->machine;
    if (s->births.count > m->frames.count)
        s->births.count = (uint32_t)m->frames.count;
    while (l->cut->model->named_by_pid && s->births.count < m->frames.count)
        UW_PUSH(l->cut->arena, s->births, s->born[uw_unit_of(m, s->births.count)->id]++);
}

static void start_side(lifter *l, side *s, const uw_model *model) {
    uw_arena *arena = l->cut->arena;
    uw_compile_options variant = {.ignore_assertions = l->trail->ignore_assertions};
    const uw_program *program = uw_compile(arena, model, variant, l->cut->diagnostics);
    if (!uw_machine_init(&s->machine, program, &l->budget))
        uw_arena_escape(arena);
    s->machine.observer = (uw_observer){.keep_going = l->keep_going, .context = l->context};
    s->scheduler =
        (uw_scheduler){.machine = &s->machine, .diagnostics = l->cut->diagnostics, .thread.arena = arena};
    s->born = UW_NEW_ARRAY(arena, uint32_t, model->units.count);
    if (!uw_machine_start(&s->machine))
        uw_arena_escape(arena);
    count_births(l, s);
}

static uint32_t birth_of(const side *s, uint32_t frame) {
    return frame < s->births.count ? s->births.items[frame] : 0;
}

static bool make_move(const lifter *l, side *s, uw_choice choice) {
    uw_move move = s->machine.moves.items[choice.move];
    bool fine =
        uw_make_move(&s->machine, &move, (int64_t)((uint64_t)move.value + choice.within)) != UW_FAULTED;
    if (fine)
        count_births(l, s);
    return fine;
}

static bool is_wanted(const lifter *l, side *s, size_t index, const wanted_move *wanted) {
    uw_move move = s->machine.moves.items[index];
    const uint32_t *spots = s == &l->slice ? l->origins : l->anchors;
    if (spots[move.edge] != wanted->mover.spot || birth_of(s, move.frame) != wanted->mover.birth)
        return false;
    if (move.partner != UW_NOBODY)
        return spots[move.partner_edge] == wanted->partner.spot &&
               birth_of(s, move.partner) == wanted->partner.birth;
    return wanted->partner.spot == UW_NONE &&
           (!wanted->thread ||
            (uw_name_move(&s->scheduler, index) && strcmp(s->scheduler.thread.bytes, wanted->thread) == 0));
}

/* ---- The original ---- */

/* Each of these leaves the arena if the lift cannot go on. */
static const uw_machine *offer(lifter *l) {
    uw_choice none;
    if (uw_choose(&l->whole.scheduler, true, &none) == UW_CANNOT_OFFER)
        uw_arena_escape(l->cut->arena);
    return &l->whole.machine;
}

static void take(lifter *l, uw_choice choice) {
    uint64_t number = 0;
    if (!uw_name_choice(&l->whole.scheduler, choice, &number) || ++l->steps > MOST_STEPS ||
        (l->steps % STEPS_BETWEEN_LOOKS == 0 && !l->keep_going(l->context)))
        uw_arena_escape(l->cut->arena);
    uw_schedule_add(&l->schedule, l->whole.scheduler.thread.bytes, number);
    l->has_failed = !make_move(l, &l->whole, choice);
}

static bool is_free(const lifter *l, const uw_move *move) {
    return l->anchors[move->edge] == UW_NONE &&
           (move->partner == UW_NOBODY || l->anchors[move->partner_edge] == UW_NONE);
}

/* To take control of a kept atomic sequence too early would force its next anchor. */
static bool is_on_the_way(const lifter *l, const uw_move *move) {
    uint32_t spot = l->flow->edge_spots[move->edge];
    if (!is_free(l, move) || spot == UW_NONE)
        return is_free(l, move);
    uint32_t atomic = l->flow->spots.items[spot].atomic;
    return uw_keeps(l->cut, spot, UW_ARRIVAL) &&
           (l->whole.machine.holder != UW_NOBODY || atomic == UW_NONE || !uw_keeps(l->cut, atomic, UW_TEXT));
}

static bool is_own(const lifter *l, const uw_move *move, part who) {
    const uw_edge *edge = l->cut->model->edges.items[move->edge];
    uint32_t spot = l->flow->edge_spots[move->edge];
    return who.spot != UW_NONE && edge->unit == who.unit && birth_of(&l->whole, move->frame) == who.birth &&
           spot != UW_NONE && move->partner == UW_NOBODY && uw_keeps(l->cut, spot, UW_ARRIVAL) &&
           !uw_keeps(l->cut, spot, UW_STEP);
}

/* Makes one move that passes the test, if there is one. */
static bool advance(lifter *l, bool (*test)(const lifter *l, const uw_move *move)) {
    const uw_machine *m = l->has_failed ? NULL : offer(l);
    for (size_t i = 0; m && i < m->moves.count; i++) {
        if (test(l, &m->moves.items[i])) {
            take(l, (uw_choice){i, 0});
            return true;
        }
    }
    return false;
}

static void advance_all(lifter *l, bool (*test)(const lifter *l, const uw_move *move)) {
    while (advance(l, test))
        continue;
}

static bool try_wanted(lifter *l, const wanted_move *wanted) {
    const uw_machine *m = offer(l);
    size_t found = SIZE_MAX;
    for (size_t i = 0, rank = 0; i < m->moves.count && rank <= wanted->rank; i++) {
        if (is_wanted(l, &l->whole, i, wanted)) {
            found = i;
            rank++;
        }
    }
    if (found != SIZE_MAX)
        take(l, (uw_choice){found, wanted->within <= m->moves.items[found].span ? wanted->within : 0});
    return found != SIZE_MAX;
}

static bool approach(lifter *l, const wanted_move *wanted) {
    const uw_machine *m = &l->whole.machine;
    for (size_t i = 0; i < m->moves.count; i++) {
        if (is_own(l, &m->moves.items[i], wanted->mover) || is_own(l, &m->moves.items[i], wanted->partner)) {
            take(l, (uw_choice){i, 0});
            return true;
        }
    }
    return advance(l, is_free);
}

static void imitate(lifter *l, const wanted_move *wanted) {
    for (uint32_t steps = 0;; steps++) {
        advance_all(l, is_on_the_way);
        if (l->has_failed || try_wanted(l, wanted))
            return;
        if (steps == MOST_STEPS_TO_AN_ANCHOR || !approach(l, wanted))
            uw_arena_escape(l->cut->arena);
    }
}

/* ---- The slice ---- */

static part part_of(const lifter *l, uint32_t frame, uint32_t edge) {
    uint32_t spot = frame == UW_NOBODY ? UW_NONE : l->origins[edge];
    return (part){spot, birth_of(&l->slice, frame), spot == UW_NONE ? NULL : l->flow->spots.items[spot].unit};
}

/* Follows the slice's schedule up to a step, or to its end. */
static void follow_until(lifter *l, uint64_t end) {
    side *s = &l->slice;
    uw_choice choice;
    for (bool fine = true; fine && !l->has_failed && s->scheduler.step < end &&
                           uw_choose(&s->scheduler, false, &choice) == UW_CHOSEN;
         s->scheduler.step++) {
        uw_move move = s->machine.moves.items[choice.move];
        wanted_move wanted = {part_of(l, move.frame, move.edge), part_of(l, move.partner, move.partner_edge),
                              .within = choice.within};
        if (!l->cut->model->named_by_pid && uw_name_move(&s->scheduler, choice.move))
            wanted.thread = uw_format(l->cut->arena, "%s", s->scheduler.thread.bytes);
        for (size_t i = 0; i < choice.move; i++)
            wanted.rank += is_wanted(l, s, i, &wanted);
        if (wanted.mover.spot != UW_NONE)
            imitate(l, &wanted);
        fine = make_move(l, s, choice);
    }
}

/* What was dropped may need several laps to come back to the same state. For a claim it has no loop, so it
 * can all be run to its end at each lap; and then no thread that the slice leaves out is starved. */
static void close_cycle(lifter *l) {
    const uw_machine *m = &l->whole.machine;
    follow_until(l, l->trail->claim.cycle_start);
    uw_scheduler at_start = l->slice.scheduler;
    for (;;) {
        advance_all(l, is_free);
        l->result.claim.cycle_start = l->steps;
        if (l->has_failed || !offer(l)->moves.count)
            return;
        uw_set_result lap = uw_byte_set_add(&l->budget, &l->laps, m->state.items, m->state.count);
        if (lap == UW_SET_FULL || l->laps.bytes.count > MOST_CYCLE_BYTES)
            uw_arena_escape(l->cut->arena);
        if (lap == UW_SET_PRESENT) {
            l->result.claim.cycle_start = l->starts.items[l->laps.last];
            return;
        }
        UW_PUSH(l->cut->arena, l->starts, l->steps);
        l->slice.scheduler.schedule = at_start.schedule;
        follow_until(l, UINT64_MAX);
    }
}

static bool is_overdue(const lifter *l, const uw_move *move) {
    return is_on_the_way(l, move) || (l->whole.machine.holder != UW_NOBODY && is_free(l, move));
}

static void lift(void *context) {
    lifter *l = context;
    find_anchors(l);
    start_side(l, &l->slice, l->cut->slice);
    start_side(l, &l->whole, l->cut->model);
    l->slice.scheduler.schedule.schedule = l->trail->schedule;
    if (l->trail->claim.has_cycle) {
        close_cycle(l);
    } else {
        follow_until(l, UINT64_MAX);
        uw_choice none;
        /* The claim may have read the last state, and perhaps more than once. */
        if (l->trail->claim.property)
            advance_all(l, uw_choose(&l->slice.scheduler, true, &none) == UW_NOTHING_ENABLED ? is_free
                                                                                             : is_overdue);
    }
    l->result.claim.has_cycle &= !l->has_failed;
    l->result.schedule = uw_schedule_finish(&l->schedule);
}

uw_trail uw_lift(const uw_cut *cut, const uw_trail *trail, bool (*keep_going)(void *context), void *context) {
    lifter l = {.cut = cut,
                .flow = cut->graph->flow,
                .trail = trail,
                .keep_going = keep_going,
                .context = context,
                .budget.limit = UINT64_MAX,
                .slice.machine.budget = &l.budget,
                .whole.machine.budget = &l.budget,
                .schedule.text.arena = cut->arena,
                .result = {.model = cut->model,
                           .ignore_assertions = trail->ignore_assertions,
                           .claim = trail->claim}};
    uw_arena_try(cut->arena, lift, &l);
    uw_machine_free(&l.slice.machine);
    uw_machine_free(&l.whole.machine);
    uw_byte_set_free(&l.budget, &l.laps);
    return l.result;
}
