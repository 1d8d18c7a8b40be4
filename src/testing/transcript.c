#include "testing/transcript.h"

#include "history/scheduler.h"

static void require(uw_arena *arena, bool fine) {
    if (!fine)
        uw_arena_escape(arena);
}

static void offer(uw_arena *arena, uw_machine *m) {
    m->moves.count = m->picks.count = 0;
    require(arena, (m->holder == UW_NOBODY || uw_offer_held(m)) && (m->moves.count || uw_offer_all(m)));
}

static bool find_move(const uw_machine *m, const uw_logged_move *logged, uw_choice *choice) {
    *choice = (uw_choice){.within = logged->within};
    for (uint32_t passed = 0; choice->move < m->moves.count; choice->move++)
        if (uw_origin_of(m, &m->moves.items[choice->move]) == logged->frame && passed++ == logged->index)
            return choice->within <= m->moves.items[choice->move].span;
    return false;
}

const char *uw_transcribe(uw_arena *arena, uw_machine *m, const uw_logged_move *moves, size_t count,
                          uw_verdict *verdict) {
    uw_scheduler scheduler = {.machine = m, .thread.arena = arena};
    uw_schedule_writer writer = {.text.arena = arena};
    bool has_failed = !uw_machine_start(m);
    require(arena, !has_failed || uw_fault_is_error(m->fault.kind));
    for (size_t step = 0; step < count; step++) {
        uw_choice choice;
        uint64_t number = 0;
        if (has_failed)
            return NULL;
        offer(arena, m);
        if (!find_move(m, &moves[step], &choice))
            return NULL;
        require(arena, uw_name_choice(&scheduler, choice, &number));
        uw_schedule_add(&writer, scheduler.thread.bytes, number);
        uw_move move = m->moves.items[choice.move];
        has_failed = uw_make_move(m, &move, (int64_t)((uint64_t)move.value + choice.within)) == UW_FAULTED;
        require(arena, !has_failed || uw_fault_is_error(m->fault.kind));
    }
    if (!has_failed)
        offer(arena, m);
    *verdict = has_failed            ? uw_fault_verdict(m->fault.kind)
               : m->moves.count      ? UW_INCOMPLETE
               : uw_is_proper_end(m) ? UW_OK
                                     : UW_DEADLOCK;
    return uw_schedule_finish(&writer);
}
