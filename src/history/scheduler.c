#include "history/scheduler.h"

#include <inttypes.h>

/* With more frames than this, trying a few at random beats asking them all. */
enum { FEW_FRAMES = 16, RANDOM_TRIES = 8, MOST_THREADS_LISTED = 8 };

/* A silent choice may start the very thread that moves, so it is made, and unmade, to see. */
bool uw_name_move(uw_scheduler *s, size_t index) {
    uw_machine *m = s->machine;
    uw_move move = m->moves.items[index];
    uw_snapshot before;
    if (m->program->model->inputs.sequential) /* It has only one thread. */
        move = (uw_move){0};
    if (move.picks &&
        (!uw_save(m, &before) || (!uw_try_picks(m, move.picks) && !uw_fault_is_error(m->fault.kind))))
        return false;
    s->thread.size = 0;
    uw_name_thread(m, move.frame, &s->thread);
    if (move.picks) {
        uw_restore(m, &before);
        uw_discard(m, &before);
    }
    return true;
}

static bool same_mover(const uw_move *a, const uw_move *b) {
    return a->frame == b->frame && a->picks == b->picks;
}

/* Takes the move that is `*number` further on, if it lies within this one's span. */
static bool count_off(const uw_move *move, uint64_t *number) {
    if (*number <= move->span)
        return true;
    *number -= move->span + 1;
    return false;
}

bool uw_name_choice(uw_scheduler *s, uw_choice choice, uint64_t *number) {
    const uw_machine *m = s->machine;
    if (!uw_name_move(s, choice.move))
        return false;
    const char *thread =
        m->moves.items[choice.move].picks ? uw_copy(s->thread.arena, s->thread.bytes, s->thread.size) : NULL;
    *number = choice.within;
    for (size_t i = 0; i < choice.move; i++) {
        bool is_its_own = same_mover(&m->moves.items[i], &m->moves.items[choice.move]);
        if (thread && m->moves.items[i].picks) {
            if (!uw_name_move(s, i))
                return false;
            is_its_own = strcmp(thread, s->thread.bytes) == 0;
        }
        *number += is_its_own ? m->moves.items[i].span + 1 : 0;
    }
    return !thread || uw_name_move(s, choice.move);
}

static uw_choice_status follow_decision(uw_scheduler *s, uw_choice *choice) {
    const uw_machine *m = s->machine;
    *choice = (uw_choice){0};
    if (m->moves.count == 1 && !m->moves.items[0].span)
        return UW_CHOSEN;
    if (s->decisions_used == s->decisions->count)
        return UW_NOTHING_PLANNED;
    choice->within = s->decisions->items[s->decisions_used++];
    while (choice->move < m->moves.count && !count_off(&m->moves.items[choice->move], &choice->within))
        choice->move++;
    return choice->move < m->moves.count ? UW_CHOSEN : UW_NOTHING_PLANNED;
}

static uw_choice_status report_misfit(uw_scheduler *s, uint64_t moves) {
    uw_arena *arena = s->thread.arena;
    const uw_schedule_reader *word = &s->schedule;
    uw_text others = {.arena = arena};
    const char *last = "";
    for (size_t i = 0, listed = 0;
         i < s->machine->moves.count && listed < MOST_THREADS_LISTED && uw_name_move(s, i); i++) {
        if (strcmp(last, s->thread.bytes) != 0) {
            last = uw_copy(arena, s->thread.bytes, s->thread.size);
            uw_text_add(&others, listed++ ? ", " : "");
            uw_text_add(&others, last);
        }
    }
    const char *why =
        moves ? uw_format(arena, "has only %" PRIu64 " move%s, numbered from 0", moves, moves == 1 ? "" : "s")
              : uw_format(arena, "cannot move; the threads that can are %s", uw_text_string(&others));
    uw_error(s->diagnostics, uw_schedule_position(arena, word), "at step %" PRIu64 ", thread %.*s %s",
             s->step, (int)word->thread_size, word->schedule + word->start, why);
    return UW_CANNOT_FOLLOW;
}

static uw_choice_status follow_schedule(uw_scheduler *s, uw_choice *choice) {
    const uw_machine *m = s->machine;
    choice->within = s->schedule.choice;
    for (choice->move = 0; choice->move < m->moves.count; choice->move++) {
        const uw_move *move = &m->moves.items[choice->move];
        if ((choice->move == 0 || !same_mover(move, move - 1)) && !uw_name_move(s, choice->move))
            return UW_CANNOT_OFFER;
        if (uw_schedule_names(&s->schedule, s->thread.bytes) &&
            count_off(&m->moves.items[choice->move], &choice->within))
            return UW_CHOSEN;
    }
    return report_misfit(s, s->schedule.choice - choice->within);
}

/* A thread first, so that one with many options is not favoured. */
uw_choice uw_choose_at_random(const uw_machine *m, uw_random *random) {
    const uw_move *moves = m->moves.items;
    size_t count = m->moves.count;
    size_t threads = 1;
    for (size_t i = 1; i < count; i++)
        threads += moves[i].frame != moves[i - 1].frame;
    size_t first = 0;
    for (uint64_t skipped = uw_random_up_to(random, threads - 1); skipped; first++)
        skipped -= moves[first + 1].frame != moves[first].frame;
    size_t last = first;
    while (last + 1 < count && moves[last + 1].frame == moves[first].frame)
        last++;
    size_t move = first + uw_random_up_to(random, last - first);
    return (uw_choice){move, uw_random_up_to(random, moves[move].span)};
}

static bool offer(uw_scheduler *s, bool any_thread_will_do) {
    uw_machine *m = s->machine;
    m->moves.count = m->picks.count = 0;
    if (m->holder != UW_NOBODY && !uw_offer_held(m))
        return false;
    bool samples = any_thread_will_do && m->frames.count > FEW_FRAMES && !m->program->model->has_priorities;
    for (unsigned tries = 0; samples && !m->moves.count && tries < RANDOM_TRIES; tries++) {
        uint32_t frame = (uint32_t)uw_random_up_to(&s->random, m->frames.count - 1);
        if (!uw_offer_frames(m, frame, frame + 1))
            return false;
    }
    return m->moves.count || uw_offer_all(m);
}

uw_choice_status uw_choose(uw_scheduler *s, bool only_look, uw_choice *choice) {
    bool is_scheduled =
        !only_look && s->schedule.schedule && uw_schedule_next(&s->schedule) == UW_SCHEDULE_STEP;
    if (!offer(s, s->improvises && !is_scheduled && !s->offers_all))
        return UW_CANNOT_OFFER;
    if (!s->machine->moves.count) {
        if (is_scheduled)
            uw_warning(s->diagnostics, uw_schedule_position(s->thread.arena, &s->schedule),
                       "the run ends before this part of the schedule, which would be step %" PRIu64,
                       s->step);
        return UW_NOTHING_ENABLED;
    }
    if (is_scheduled)
        return follow_schedule(s, choice);
    if (only_look || (!s->improvises && !s->decisions))
        return UW_NOTHING_PLANNED;
    s->schedule.schedule = NULL;
    if (s->decisions)
        return follow_decision(s, choice);
    *choice = uw_choose_at_random(s->machine, &s->random);
    return UW_CHOSEN;
}

uint32_t uw_steps_alone(const uw_scheduler *s, uint64_t most) {
    const uw_machine *m = s->machine;
    const uw_move *move = m->moves.items;
    /* With many frames even a lone thread uses up random numbers. */
    if (m->moves.count != 1 || move->span || move->picks || m->frames.count > FEW_FRAMES ||
        !uw_is_alone(m, move->frame))
        return 0;
    if (s->schedule.schedule && s->schedule.steps_left < most)
        most = s->schedule.steps_left;
    return most < UW_MOST_STEPS_IN_A_ROW ? (uint32_t)most : UW_MOST_STEPS_IN_A_ROW - 1;
}

void uw_count_steps(uw_scheduler *s, uint64_t steps) {
    s->step += steps;
    if (s->schedule.schedule)
        s->schedule.steps_left -= steps - 1;
}
