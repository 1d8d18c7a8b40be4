#include "history/player.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "history/values.h"

/* ---- The cast ---- */

uint32_t uw_thread_number(uw_cast *cast, const char *name) {
    uint32_t *number = uw_names_get(&cast->thread_numbers, name);
    if (!number) {
        name = uw_copy(cast->arena, name, strlen(name));
        number = UW_NEW(cast->arena, uint32_t);
        *number = cast->threads.count;
        UW_PUSH(cast->arena, cast->threads, name);
        uw_names_set(cast->arena, &cast->thread_numbers, name, number);
    }
    return *number;
}

static uint32_t add_detail(uw_cast *cast, uw_act_detail detail) {
    UW_PUSH(cast->arena, cast->details, detail);
    return cast->details.count - 1;
}

uw_act uw_edit_act(uw_cast *cast, uw_edit_request edit) {
    uint32_t thread = uw_thread_number(cast, edit.thread);
    edit.thread = cast->threads.items[thread];
    edit.place = uw_copy(cast->arena, edit.place, strlen(edit.place));
    return (uw_act){thread, UW_NOBODY, add_detail(cast, (uw_act_detail){.partner = UW_NOBODY, .edit = edit})};
}

uint32_t uw_partner_of(uw_cast *cast, uw_act act) {
    uint32_t pid = cast->details.items[act.detail].partner;
    char name[16];
    if (pid == UW_NOBODY)
        return UW_NOBODY;
    snprintf(name, sizeof name, "%" PRIu32, pid);
    return uw_thread_number(cast, name);
}

/* ---- Moves ---- */

void uw_player_require(const uw_player *p, bool fine) {
    uw_fault_kind kind = p->machine.fault.kind;
    if (fine || uw_fault_is_error(kind))
        return;
    if (kind == UW_FAULT_INTERRUPTED || kind == UW_FAULT_STATE_SIZE)
        uw_file_error(p->diagnostics, NULL,
                      kind == UW_FAULT_INTERRUPTED ? "it was interrupted"
                                                   : "a single state grew past 256 MB");
    uw_arena_escape(p->cast->arena);
}

void uw_player_open(uw_player *p, const uw_program *program) {
    p->budget.limit = UINT64_MAX;
    p->story.machine = p->scheduler.machine = p->tracer.machine = &p->machine;
    p->scheduler.diagnostics = p->diagnostics;
    p->scheduler.thread.arena = p->cast->arena;
    if (!p->cast->details.count)
        add_detail(p->cast, (uw_act_detail){.partner = UW_NOBODY});
    if (!uw_machine_init(&p->machine, program, &p->budget)) {
        uw_machine_free(&p->machine);
        p->machine.program = NULL; /* It is not open, and may be tried again. */
        uw_arena_escape(p->cast->arena);
    }
}

void uw_player_restart(uw_player *p) {
    p->steps = 0;
    p->story = (uw_story){.arena = p->story.arena, .machine = &p->machine, .thread = ""};
    p->has_failed = !uw_machine_start(&p->machine);
    uw_player_require(p, !p->has_failed);
}

void uw_player_free(uw_player *p) {
    if (!p->tracer.machine)
        return;
    uw_tracer_free(&p->tracer);
    uw_machine_free(&p->machine);
}

size_t uw_player_offer(uw_player *p) {
    uw_machine *m = &p->machine;
    m->moves.count = m->picks.count = 0;
    if (!p->has_failed)
        uw_player_require(p, (m->holder == UW_NOBODY || uw_offer_held(m)) &&
                                 (m->moves.count || uw_offer_all(m)));
    return m->moves.count;
}

uint32_t uw_thread_of_move(uw_player *p, size_t move) {
    uw_player_require(p, uw_name_move(&p->scheduler, move));
    return uw_thread_number(p->cast, p->scheduler.thread.bytes);
}

/* Which child is woken; or which option is taken, where none is. */
static uint64_t pick_number(const uw_pick *pick) {
    return pick->value ? pick->value : (uint64_t)pick->edge << 32;
}

uint64_t uw_hash_picks(const uw_machine *m, uint32_t picks) {
    uint64_t hash = 0;
    for (; picks; picks = m->picks.items[picks - 1].next)
        hash = uw_scramble(hash + pick_number(&m->picks.items[picks - 1]) + 1);
    return hash;
}

/* A move that fails in its guard has no value. */
static int64_t first_value(const uw_move *move) {
    return move->fault ? 0 : move->value;
}

uw_act uw_act_of(uw_player *p, uw_choice choice) {
    uint32_t thread = uw_thread_of_move(p, choice.move);
    const uw_move *move = &p->machine.moves.items[choice.move];
    uw_act_detail detail = {.partner = move->partner,
                            .partner_edge = move->partner == UW_NOBODY ? 0 : move->partner_edge,
                            .value = (int64_t)((uint64_t)first_value(move) + choice.within),
                            .picks = uw_hash_picks(&p->machine, move->picks)};
    if (detail.partner == UW_NOBODY && !detail.value && !detail.picks)
        return (uw_act){thread, move->edge, 0};
    uint64_t parts[] = {(uint64_t)detail.partner << 32 | detail.partner_edge, (uint64_t)detail.value,
                        detail.picks};
    uw_entry *known = uw_map_at(p->cast->arena, &p->cast->detail_numbers, uw_hash(parts, sizeof parts));
    if (!known->number)
        known->number = add_detail(p->cast, detail);
    return (uw_act){thread, move->edge, (uint32_t)known->number};
}

bool uw_find_act(uw_player *p, uw_act act, uw_choice *choice) {
    const uw_machine *m = &p->machine;
    uw_act_detail wanted = p->cast->details.items[act.detail];
    for (size_t i = 0; i < m->moves.count; i++) {
        const uw_move *move = &m->moves.items[i];
        *choice = (uw_choice){i, (uint64_t)wanted.value - (uint64_t)first_value(move)};
        if (move->edge != act.edge || move->partner != wanted.partner || choice->within > move->span ||
            (move->partner != UW_NOBODY && move->partner_edge != wanted.partner_edge) ||
            uw_hash_picks(m, move->picks) != wanted.picks)
            continue;
        uw_player_require(p, uw_name_move(&p->scheduler, i));
        if (strcmp(p->scheduler.thread.bytes, p->cast->threads.items[act.thread]) == 0)
            return true;
    }
    return false;
}

void uw_play_choice(uw_player *p, uw_choice choice) {
    uw_machine *m = &p->machine;
    if (p->tells) {
        uint32_t thread = uw_thread_of_move(p, choice.move);
        uw_story_begin_step(&p->story, &m->moves.items[choice.move], p->cast->threads.items[thread], p->steps,
                            p->shows);
    }
    uw_move move = m->moves.items[choice.move];
    int64_t value = (int64_t)((uint64_t)move.value + choice.within);
    p->has_failed =
        (p->traces ? uw_trace_move(&p->tracer, &move, value) : uw_make_move(m, &move, value)) == UW_FAULTED;
    p->steps++;
    if (p->tells)
        uw_story_end_step(&p->story);
    uw_player_require(p, !p->has_failed);
}

static void play_edit(uw_player *p, uw_act_detail *detail) {
    uw_machine *m = &p->machine;
    uw_arena *arena = p->story.arena;
    uint32_t offset = uw_apply_edit(arena, m, &detail->edit, p->diagnostics);
    detail->holder = m->holder;
    if (p->traces)
        uw_player_require(p, uw_trace_edit(&p->tracer, offset));
    if (!p->tells || !p->shows)
        return;
    uw_location at = uw_locate(m, offset);
    uw_statement statement = {
        .thread = "you",
        .text = uw_format(
            arena, "set %s = %s", detail->edit.place,
            uw_scalar_text(arena, m, uw_scalar_at(at.variable->type, at.within), detail->edit.value)),
        .place.file = uw_model_path(m->program->model)};
    UW_PUSH(arena, p->story.steps, (uw_step){.number = p->steps, .statement = statement});
}

bool uw_play(uw_player *p, uw_act act) {
    uw_choice choice;
    if (uw_is_edit(act) && !p->has_failed)
        play_edit(p, &p->cast->details.items[act.detail]);
    else if (uw_player_offer(p) && uw_find_act(p, act, &choice))
        uw_play_choice(p, choice);
    else
        return false;
    return true;
}

void uw_play_again(uw_player *p, uw_act act) {
    if (uw_play(p, act))
        return;
    uw_file_error(p->diagnostics, NULL,
                  "internal error: step %" PRIu64 " cannot be made again; please report this", p->steps);
    uw_arena_escape(p->cast->arena);
}

uw_verdict uw_player_verdict(uw_player *p) {
    if (p->has_failed)
        return uw_fault_verdict(p->machine.fault.kind);
    return uw_player_offer(p) ? UW_INCOMPLETE : uw_is_proper_end(&p->machine) ? UW_OK : UW_DEADLOCK;
}

/* ---- Trails ---- */

void uw_require_room_for_act(const uw_player *p, uw_arena *arena, uw_acts acts) {
    if (acts.count < UW_MOST_ACTS)
        return;
    uw_file_error(p->diagnostics, NULL, "this run has more than %d steps, which is too many to take apart",
                  UW_MOST_ACTS);
    uw_arena_escape(arena);
}

uw_acts uw_acts_of_trail(uw_player *p, uw_arena *arena, const uw_trail *trail) {
    uw_acts acts = {0};
    uw_scheduler *s = &p->scheduler;
    if (!uw_schedule_is_well_formed(arena, trail->schedule, p->diagnostics))
        uw_arena_escape(arena);
    uw_player_restart(p);
    s->schedule = (uw_schedule_reader){.schedule = trail->schedule};
    for (uint32_t edits = 0; !p->has_failed;) {
        uw_require_room_for_act(p, arena, acts);
        if (edits < trail->edits.count && trail->edits.items[edits].step <= p->steps) {
            UW_PUSH(arena, acts, uw_edit_act(p->cast, trail->edits.items[edits++]));
            uw_play(p, acts.items[acts.count - 1]);
            continue;
        }
        uw_choice choice;
        s->step = p->steps;
        uw_choice_status status = uw_choose(s, false, &choice);
        if (status == UW_CANNOT_FOLLOW)
            uw_arena_escape(arena);
        uw_player_require(p, status != UW_CANNOT_OFFER);
        if (status != UW_CHOSEN)
            break;
        UW_PUSH(arena, acts, uw_act_of(p, choice));
        uw_play_choice(p, choice);
    }
    s->schedule.schedule = NULL;
    return acts;
}

uw_trail uw_trail_of_acts(uw_player *p, uw_arena *arena, uw_acts acts) {
    uw_trail trail = {.model = p->machine.program->model,
                      .ignore_assertions = p->machine.program->options.ignore_assertions};
    uw_schedule_writer writer = {.text.arena = arena};
    uw_player_restart(p);
    UW_EACH (act, acts) {
        uw_choice choice;
        uint64_t number = 0;
        if (uw_is_edit(*act) || !uw_player_offer(p) || !uw_find_act(p, *act, &choice)) {
            uw_play_again(p, *act);
            uw_edit_request edit = p->cast->details.items[act->detail].edit;
            edit.step = p->steps;
            uw_trail_add_edit(&trail, arena, edit);
            continue;
        }
        uw_player_require(p, uw_name_choice(&p->scheduler, choice, &number));
        uw_schedule_add(&writer, p->scheduler.thread.bytes, number);
        uw_play_choice(p, choice);
    }
    trail.schedule = uw_schedule_finish(&writer);
    return trail;
}
