/* The deciding race. Two conflicting steps of different threads are swapped, and the rest follows the old run
 * as far as it can. If this twin does not fail, their order was the cause. */
#include "explain/twin.h"

enum {
    MOST_SWAPS = 400,
    STEPS_AHEAD = 2000, /* that each other thread is run on, to find a step that the failure came before */
    MOST_AHEAD = 20000, /* for them all */
    QUICK_SHARE = 10,   /* of those two and of a twin's, in a quick search */
    MOST_RIVALS = 100,
    STEPS_COMPARED = 12
};

typedef struct {
    uw_inquiry *q;
    uw_linked_run run; /* the failing run, and after it steps that could have come next */
    uint32_t count;    /* of its own acts */
    bool *in_slice, *delayed;
    uw_twin twin;
    uw_race *races;
    uw_explanation *explanation;
    uw_map found; /* pairs of statements */
} finder;

/* ---- Steps that the failure came before ---- */

/* Runs the other threads on from just before the failing step, and links what they do to it and the rest. */
static void look_ahead(finder *f) {
    uw_inquiry *q = f->q;
    uw_player *p = &q->tracing;
    uint32_t failing = f->run.acts.items[f->count - 1].thread;
    uint32_t start = uw_group_start(&f->run.causes, f->count - 1);
    uw_player_restart(p);
    p->traces = false;
    for (uint32_t i = 0; i < start; i++)
        uw_play_again(p, q->acts.items[i]);
    p->traces = true;
    uw_map steps = {0}; /* by thread */
    bool is_cut = false;
    for (uint32_t made = 0; uw_player_offer(p); made++) {
        uw_choice choice = {0};
        uw_entry *taken = NULL;
        for (; choice.move < p->machine.moves.count; choice.move++) {
            uw_act act = uw_act_of(p, choice);
            taken = uw_map_at(&q->scratch, &steps, act.thread);
            bool is_other = act.thread != failing && uw_partner_of(&q->cast, act) != failing;
            if (is_other && taken->number < STEPS_AHEAD / f->twin.share && made < MOST_AHEAD / f->twin.share)
                break;
            is_cut |= is_other;
        }
        if (!taken || choice.move == p->machine.moves.count)
            break;
        taken->number++;
        UW_PUSH(&q->scratch, f->run.acts, uw_act_of(p, choice));
        uw_play_choice(p, choice);
        uw_link_played(&f->run.causes, f->run.acts.items[f->run.acts.count - 1]);
    }
    f->explanation->is_sequential &= !is_cut;
}

/* ---- Twins ---- */

static void plan_the_rest(finder *f, uint32_t first, uint32_t second) {
    const uw_act *acts = f->run.acts.items;
    f->twin.plan.count = 0;
    for (uint32_t i = first; i < f->count; i++)
        if ((f->delayed[i] || i > second) && !uw_is_edit(acts[i]))
            f->twin.plan.items[f->twin.plan.count++] = acts[i];
}

/* Whether an act comes before a rendezvous only on the receiver's side, so that the sender could go first. */
static bool is_only_receivers(finder *f, uint32_t earlier, uint32_t rendezvous) {
    uw_act before = f->run.acts.items[earlier];
    uint32_t sender = f->run.acts.items[rendezvous].thread;
    uint32_t receiver = uw_partner_of(&f->q->cast, f->run.acts.items[rendezvous]);
    uint32_t partner = uw_partner_of(&f->q->cast, before);
    return receiver != UW_NOBODY && (before.thread == receiver || partner == receiver) &&
           before.thread != sender && partner != sender;
}

/* Delays the first's group, and all that depends on it, until the second has been made. False if it cannot
 * be. */
static bool make_swap(finder *f, uint32_t first, uint32_t second) {
    const uw_causes *causes = &f->run.causes;
    uw_player *p = &f->q->fast;
    uint32_t start = uw_group_start(causes, first);
    uint32_t overtaking = uw_group_start(causes, second);
    memset(f->delayed, false, causes->acts.count);
    f->delayed[first] = true;
    if (second >= f->count && !uw_has_no_failing_step(f->q))
        f->delayed[f->count - 1] = true;
    uw_mark_effects(causes, f->delayed, start, overtaking);
    f->q->effort -= second / 4;
    uw_link_span links = uw_links_of(causes, overtaking);
    UW_EACH (link, links)
        if (link->kind == UW_LINK_ORDER && f->delayed[link->act] &&
            !is_only_receivers(f, link->act, overtaking))
            return false;
    f->q->effort -= second;
    f->twin.acts.count = 0;
    uw_player_restart(p);
    for (uint32_t i = 0; i < overtaking; i++)
        if (!f->delayed[i] && (i < f->count || !uw_has_no_failing_step(f->q)) &&
            uw_play(p, f->run.acts.items[i]))
            UW_PUSH(&f->q->scratch, f->twin.acts, f->run.acts.items[i]);
    plan_the_rest(f, start, second);
    for (uint32_t i = overtaking; i <= second; i++) {
        uw_choice choice;
        uw_act act = f->run.acts.items[i];
        if (!uw_player_offer(p) || !(uw_find_act(p, act, &choice) || uw_find_move_of(p, act.thread, &choice)))
            return i > overtaking;
        uw_twin_step(&f->twin, choice);
    }
    return true;
}

/* ---- Reporting ---- */

static const uw_step *tell_span(finder *f, uw_acts acts, uint32_t first, size_t *count) {
    bool *marked = UW_NEW_ARRAY(&f->q->scratch, bool, acts.count);
    *count = acts.count - first < *count ? acts.count - first : *count;
    memset(marked + first, true, *count);
    return uw_tell_marked(&f->q->tracing, acts, marked);
}

static void report_race(finder *f, uint32_t first, uint32_t second, uint32_t second_in_twin) {
    uw_inquiry *q = f->q;
    uw_race *race = &f->races[f->explanation->race_count];
    uint32_t parting = 0;
    while (parting < f->count && parting < f->twin.acts.count &&
           memcmp(&q->acts.items[parting], &f->twin.acts.items[parting], sizeof(uw_act)) == 0)
        parting++;
    size_t one = 1;
    race->second_is_pending = second >= f->count;
    race->first = *tell_span(f, q->acts, first, &one);
    race->second = *(race->second_is_pending ? tell_span(f, f->twin.acts, second_in_twin, &one)
                                             : tell_span(f, q->acts, second, &one));
    race->failing_count = race->twin_count = STEPS_COMPARED;
    race->failing_steps = tell_span(f, q->acts, parting, &race->failing_count);
    race->twin_steps = tell_span(f, f->twin.acts, parting, &race->twin_count);
    race->twin = uw_replay_twin(q, f->twin.acts, f->twin.cycle);
    f->explanation->race_count++;
}

/* ---- Candidates ---- */

static bool wants_more(finder *f) {
    bool has_enough = f->explanation->race_count == (f->q->options->quick ? 1 : UW_MOST_RACES);
    f->explanation->tried_all_swaps &=
        !has_enough && f->explanation->swaps_tried < MOST_SWAPS && uw_may_try(f->q);
    return f->explanation->tried_all_swaps;
}

static void try_pair(finder *f, uint32_t first, uint32_t second, bool within_slice) {
    uw_act a = f->run.acts.items[first];
    uw_act b = f->run.acts.items[second];
    if (first >= f->count || a.thread == b.thread || uw_is_edit(a) || uw_is_edit(b) ||
        (f->in_slice[first] && f->in_slice[second]) != within_slice)
        return;
    uw_edge *const *edges = f->q->trail->model->edges.items;
    uint64_t statements =
        uw_scramble((uintptr_t)edges[a.edge]->node) + uw_scramble((uintptr_t)edges[b.edge]->node);
    uint64_t steps = (uint64_t)first << 32 | second;
    if (uw_map_get(&f->found, statements).is_used || uw_map_get(&f->found, steps).is_used ||
        uw_group_start(&f->run.causes, second) <= first || !wants_more(f))
        return;
    uw_map_at(&f->q->scratch, &f->found, steps);
    if (!make_swap(f, first, second))
        return;
    f->explanation->swaps_tried++;
    uint32_t second_in_twin = f->twin.acts.count - 1;
    if (uw_twin_passes(&f->twin, first)) {
        uw_map_at(&f->q->scratch, &f->found, statements);
        report_race(f, first, second, second_in_twin);
    }
}

/* Two sends, or two takings of a lock, are linked only through the step between them. */
static void try_before(finder *f, uint32_t second, bool within_slice) {
    uw_link_span links = uw_links_of(&f->run.causes, second);
    UW_EACH (link, links) {
        if (link->kind == UW_LINK_ORDER || link->kind == UW_LINK_BRANCH)
            continue;
        try_pair(f, link->act, second, within_slice);
        uw_link_span further = uw_links_of(&f->run.causes, link->act);
        for (uint32_t i = 0; link->kind == UW_LINK_ENABLE && i < further.count; i++)
            if (further.items[i].kind == UW_LINK_ENABLE)
                try_pair(f, further.items[i].act, second, within_slice);
    }
    uint32_t receiver = uw_partner_of(&f->q->cast, f->run.acts.items[second]);
    for (uint32_t first = second; receiver != UW_NOBODY && first-- > 0 && second - first < STEPS_AHEAD;) {
        if (uw_partner_of(&f->q->cast, f->run.acts.items[first]) == receiver) {
            try_pair(f, first, second, within_slice);
            break;
        }
    }
}

/* ---- Locks that are made of variables ---- */

/* `second` reads what another thread wrote as it released the lock, over what it wrote as it took it. */
static void try_before_section(finder *f, uint32_t second) {
    const uw_act *acts = f->run.acts.items;
    uw_link_span links = uw_links_of(&f->run.causes, second);
    UW_EACH (release, links) {
        if ((release->kind != UW_LINK_VALUE && release->kind != UW_LINK_ENABLE) ||
            acts[release->act].thread == acts[second].thread)
            continue;
        uw_link_span further = uw_links_of(&f->run.causes, release->act);
        UW_EACH (taking, further)
            if (taking->kind != UW_LINK_ORDER && taking->kind != UW_LINK_BRANCH &&
                acts[taking->act].thread == acts[release->act].thread)
                try_pair(f, taking->act, second, f->in_slice[taking->act] && f->in_slice[second]);
    }
}

/* It has effort of its own: in a long run, the pairs that a lock keeps in order use up the rest. */
static void try_sections(finder *f, int64_t effort) {
    uw_explanation *e = f->explanation;
    bool tried_the_rest = e->tried_all_swaps;
    f->q->effort = effort + (f->q->effort > 0 ? f->q->effort : 0);
    e->tried_all_swaps = true;
    for (uint32_t i = 0; i < f->run.acts.count && !e->race_count && e->tried_all_swaps; i++)
        try_before_section(f, i < f->count ? f->count - 1 - i : i);
    e->tried_all_swaps &= tried_the_rest;
}

/* ---- Moves that a step ruled out: a rendezvous, by taking one of its two threads; or in a lasso, the move
 * of a thread that never moves again ---- */

typedef struct {
    uint32_t first;
    uw_act act;
} rival;

static bool shares_one_thread(uw_cast *cast, uw_act made, uw_act other) {
    uint32_t receiver = uw_partner_of(cast, other);
    uint32_t partner = uw_partner_of(cast, made);
    bool has_sender = other.thread == made.thread || other.thread == partner;
    bool has_receiver = receiver == made.thread || receiver == partner;

    return receiver != UW_NOBODY && has_sender != has_receiver;
}

static void try_rival(finder *f, rival r) {
    uw_inquiry *q = f->q;
    memset(f->delayed, false, f->count);
    f->twin.acts.count = 0;
    uw_player_restart(&q->fast);
    for (uint32_t i = 0; i <= r.first; i++) {
        UW_PUSH(&q->scratch, f->twin.acts, i < r.first ? q->acts.items[i] : r.act);
        uw_play_again(&q->fast, f->twin.acts.items[i]);
    }
    f->delayed[r.first] = true;
    plan_the_rest(f, r.first, r.first);
    q->effort -= r.first;
    f->explanation->swaps_tried++;
    if (uw_twin_passes(&f->twin, r.first))
        report_race(f, r.first, f->count, r.first);
}

/* The last so many that were found. */
typedef struct {
    rival items[MOST_RIVALS];
    uint64_t count;
} rivals;

static void note_rendezvous_rivals(uw_inquiry *q, uint32_t first, rivals *found) {
    uw_act made = q->acts.items[first];
    if (uw_is_edit(made) ||
        !(q->trail->model->edges.items[made.edge]->otherwise || uw_partner_of(&q->cast, made) != UW_NOBODY))
        return;
    for (uw_choice choice = {0}, end = {uw_player_offer(&q->fast), 0}; choice.move < end.move; choice.move++)
        if (shares_one_thread(&q->cast, made, uw_act_of(&q->fast, choice)))
            found->items[found->count++ % MOST_RIVALS] = (rival){first, uw_act_of(&q->fast, choice)};
}

/* `open` has the moves that such threads had at the last choice. Those that have gone are rivals. */
static void note_idle_rivals(uw_inquiry *q, uint32_t next, const uw_map *ends, rivals *open, rivals *found) {
    uw_choice choice;
    size_t moves = uw_player_offer(&q->fast);
    if (moves && q->fast.machine.holder != UW_NOBODY)
        return;
    for (uint64_t i = 0; i < open->count; i++)
        if (!uw_find_act(&q->fast, open->items[i].act, &choice))
            found->items[found->count++ % MOST_RIVALS] = open->items[i];
    open->count = 0;
    for (choice = (uw_choice){0}; choice.move < moves && open->count < MOST_RIVALS; choice.move++) {
        uint32_t thread = uw_thread_of_move(&q->fast, choice.move);
        uint64_t end = uw_map_get(ends, thread).number;
        if (end <= next && end <= q->cycle && !uw_is_starved(q, thread))
            open->items[open->count++] = (rival){next, uw_act_of(&q->fast, choice)};
    }
}

static void try_rivals(finder *f) {
    uw_inquiry *q = f->q;
    rivals found = {0};
    rivals open = {0};
    uw_map ends = {0}; /* by thread: the act after its last */
    for (uint32_t i = 0; q->verdict == UW_CYCLE && i < f->count; i++)
        uw_map_at(&q->scratch, &ends, q->acts.items[i].thread)->number = i + 1;
    uw_player_restart(&q->fast);
    for (uint32_t i = 0;; i++) {
        if (q->verdict == UW_CYCLE)
            note_idle_rivals(q, i, &ends, &open, &found);
        if (i == f->count)
            break;
        note_rendezvous_rivals(q, i, &found);
        uw_play_again(&q->fast, q->acts.items[i]);
    }
    for (uint64_t i = found.count;
         i-- > 0 && found.count - i <= MOST_RIVALS && !f->explanation->race_count && wants_more(f);)
        try_rival(f, found.items[i % MOST_RIVALS]);
    f->explanation->is_sequential &= found.count == 0;
}

void uw_find_races(uw_inquiry *q, uw_race races[UW_MOST_RACES], uw_explanation *explanation) {
    uw_inquiry_clear(q);
    uw_arena *scratch = &q->scratch;
    finder f = {.q = q,
                .run = uw_link_failure(q, MOST_AHEAD, false),
                .count = q->acts.count,
                .races = races,
                .explanation = explanation,
                .twin = {.q = q, .share = q->options->quick ? QUICK_SHARE : 1}};
    f.in_slice = f.run.marked;
    uw_mark_causes(&f.run.causes, f.in_slice, UW_LINKS_OF_SLICE, false);
    if (f.count && q->tracing.has_failed)
        look_ahead(&f);
    f.delayed = UW_NEW_ARRAY(scratch, bool, f.run.causes.acts.count);
    uw_twin_open(&f.twin);
    explanation->tried_all_swaps = true;
    int64_t effort_for_sections = q->effort / 4;
    /* The likeliest first: late in the run, and both in the slice. The rest only if those decide nothing. */
    for (int pass = 0; pass < 2 && !explanation->race_count; pass++) {
        uint32_t last = uw_has_no_failing_step(q) ? f.run.acts.count : f.count;
        for (uint32_t second = last; second-- > 0 && explanation->tried_all_swaps;)
            try_before(&f, second, pass == 0);
        for (uint32_t second = last; second < f.run.acts.count && !explanation->race_count; second++)
            try_before(&f, second, pass == 0);
    }
    if (!explanation->race_count && (q->trail->model->has_rendezvous || q->verdict == UW_CYCLE))
        try_rivals(&f);
    if (!explanation->race_count)
        try_sections(&f, effort_for_sections);
}
