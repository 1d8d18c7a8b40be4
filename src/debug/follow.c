/* An old run on new text. Statements are matched by what they say, since lines and numbers have moved. One
 * that has gone is passed over, and one that is new is run when its thread comes to it. */
#include <inttypes.h>

#include "debug/debugger.h"

enum { MOST_NEW_IN_A_ROW = 1000 };

typedef struct {
    const uw_request *r;
    const uw_trail *trail;
    uw_cast cast;
    uw_player old;
    uw_names old_texts, new_texts;
    const char **old_text, **new_text; /* by edge */
    uint64_t added, skipped;
} follower;

/* By edge, without spaces. */
static const char **note_texts(uw_arena *arena, const uw_model *model, uw_names *all) {
    const char **texts = UW_NEW_ARRAY(arena, const char *, model->edges.count);
    UW_EACH (edge, model->edges) {
        char *squeezed = uw_alloc(arena, strlen((*edge)->text) + 1, 1);
        texts[(*edge)->id] = squeezed;
        for (const char *at = (*edge)->text; *at; at++)
            if (*at != ' ')
                *squeezed++ = *at;
        uw_names_set(arena, all, texts[(*edge)->id], *edge);
    }
    return texts;
}

static void make(uw_session *s, uw_choice choice) {
    uw_record_next(s, uw_act_of(&s->live, choice));
    uw_play_recorded(s);
}

/* The first move of the thread, or of any, that says the same as the old act, or with no `edge` that says
 * something new. */
static bool find_move(const follower *f, uint32_t thread, const uw_edge *edge, const uw_act_detail *detail,
                      uw_choice *choice) {
    uw_player *p = &f->r->s->live;
    for (size_t i = 0, count = uw_player_offer(p); i < count; i++) {
        uw_move move = p->machine.moves.items[i];
        const char *text = f->new_text[move.edge];
        *choice = (uw_choice){i, edge && !move.fault ? (uint64_t)detail->value - (uint64_t)move.value : 0};
        bool fits = edge ? strcmp(text, f->old_text[edge->id]) == 0 && move.partner == detail->partner &&
                               choice->within <= move.span
                         : !uw_names_get(&f->old_texts, text);
        if (fits && (thread == UW_NOBODY || uw_thread_of_move(p, i) == thread) &&
            (!edge || !move.picks || uw_hash_picks(&p->machine, move.picks) == detail->picks))
            return true;
    }
    return false;
}

/* New statements may have given another thread control, or come before this one is started. */
static bool make_new_step(follower *f, uint32_t thread) {
    uw_session *s = f->r->s;
    uw_choice choice;
    if (uw_player_offer(&s->live) && s->live.machine.holder != UW_NOBODY)
        thread = uw_thread_of_move(&s->live, 0);
    else if (uw_find_frame(f->r->scratch, &s->live.machine, s->cast.threads.items[thread], 0) == UW_NOBODY)
        thread = UW_NOBODY;
    if (!find_move(f, thread, NULL, NULL, &choice))
        return false;
    make(s, choice);
    f->added++;
    return true;
}

static bool follow_act(follower *f, uw_act act) {
    uw_session *s = f->r->s;
    const uw_edge *edge = f->trail->model->edges.items[act.edge];
    uint32_t thread = uw_thread_number(&s->cast, f->cast.threads.items[act.thread]);
    if (!uw_names_get(&f->new_texts, f->old_text[edge->id])) {
        f->skipped++;
        make_new_step(f, thread); /* If it has been rewritten, the new text takes its turn. */
        return true;
    }
    for (unsigned tries = 0; tries < MOST_NEW_IN_A_ROW; tries++) {
        uw_choice choice;
        if (find_move(f, thread, edge, &f->cast.details.items[act.detail], &choice)) {
            make(s, choice);
            return true;
        }
        if (!make_new_step(f, thread))
            break;
    }
    return false;
}

typedef struct {
    const uw_request *r;
    uw_edit_request edit;
    uw_diagnostics *ignored;
} edit_trial;

static void try_edit(void *context) {
    const edit_trial *t = context;
    uw_machine *m = &t->r->s->live.machine;
    uint32_t frame = uw_find_frame(t->r->scratch, m, t->edit.thread, t->edit.level);
    const uw_expr *place = uw_parse_query(t->r->scratch, m->program->model, uw_viewpoint_of(m, frame),
                                          t->edit.place, t->ignored);
    uw_require_settable(t->r->scratch, m, place, t->edit.value, frame, t->ignored);
}

static bool follow_edit(follower *f, uw_act act) {
    uw_session *s = f->r->s;
    edit_trial trial = {f->r, f->cast.details.items[act.detail].edit, uw_diagnostics_new()};
    bool fits =
        trial.ignored && !s->live.has_failed && uw_attempt(f->r->scratch, trial.ignored, try_edit, &trial);
    bool is_out_of_memory = !trial.ignored || trial.ignored->out_of_memory;
    uw_diagnostics_free(trial.ignored);
    if (is_out_of_memory)
        uw_arena_escape(f->r->scratch);
    if (fits)
        uw_record_next(s, uw_edit_act(&s->cast, trial.edit));
    return fits && uw_play_recorded(s);
}

static const char *parting_text(const follower *f, uw_act act, uint64_t step) {
    uw_session *s = f->r->s;
    const uw_machine *m = &s->live.machine;
    uw_arena *arena = f->r->scratch;
    if (uw_is_edit(act))
        return uw_format(
            arena, "The old run parts before its step %" PRIu64 ", where a value was set by hand.", step);
    const char *name = f->cast.threads.items[act.thread];
    const uw_edge *edge = f->trail->model->edges.items[act.edge];
    uint32_t thread = uw_thread_number(&s->cast, name);
    uint32_t frame = uw_find_frame(arena, m, name, 0);
    const uw_edge *next = frame == UW_NOBODY ? NULL : uw_next_edge(m, frame);
    const char *now = s->live.has_failed ? "the run has failed before that"
                      : !next
                          ? "there is no such thread"
                          : uw_format(arena, "it cannot move at line %" PRIu32 ", '%s'",
                                      uw_position_line(uw_position_shown(next->node->at)), next->node->text);
    for (size_t i = uw_player_offer(&s->live); i-- > 0;) {
        next = s->model->edges.items[m->moves.items[i].edge];
        if (uw_thread_of_move(&s->live, i) == thread)
            now = uw_format(arena, "it would do '%s', at line %" PRIu32, next->text,
                            uw_position_line(uw_position_shown(next->node->at)));
    }
    if (m->holder != UW_NOBODY && uw_thread_of_move(&s->live, 0) != thread)
        now = uw_format(arena, "thread %s is inside an atomic section", uw_thread_name(arena, m, m->holder));
    return uw_format(arena,
                     "The old run parts at its step %" PRIu64 ": there thread %s did '%s', at line %" PRIu32
                     ", but now %s.",
                     step, name, edge->text, uw_position_line(uw_position_shown(edge->node->at)), now);
}

static void follow(void *context) {
    follower *f = context;
    uw_session *s = f->r->s;
    uw_arena *arena = f->r->scratch;
    s->arena.escape = arena->escape;
    uw_compile_options variant = {.ignore_assertions = f->trail->ignore_assertions};
    uw_player_open(&f->old, uw_compile(arena, f->trail->model, variant, f->r->diagnostics));
    uw_acts acts = uw_acts_of_trail(&f->old, arena, f->trail);
    f->old_text = note_texts(arena, f->trail->model, &f->old_texts);
    f->new_text = note_texts(arena, s->model, &f->new_texts);
    uint32_t done = 0;
    while (done < acts.count &&
           (uw_is_edit(acts.items[done]) ? follow_edit : follow_act)(f, acts.items[done]))
        done++;
    s->has_parted = done < acts.count;
    uint32_t steps = done;
    for (uint32_t i = 0; i < done; i++)
        steps -= uw_is_edit(acts.items[i]);
    const char *fit = s->has_parted ? parting_text(f, acts.items[done], steps)
                      : 2 * f->skipped > steps
                          ? "Most of the old run is of statements that the new text lacks."
                          : "The old run fits the new text to its end.";
    s->fit = f->added || f->skipped
                 ? uw_format(&s->arena,
                             "%s Steps of new statements: %" PRIu64 "; of ones that have gone: %" PRIu64 ".",
                             fit, f->added, f->skipped)
                 : uw_format(&s->arena, "%s", fit);
}

void uw_follow_trail(const uw_request *r, const uw_trail *trail) {
    follower f = {.r = r, .trail = trail, .cast.arena = r->scratch};
    f.old = (uw_player){.story.arena = r->scratch, .cast = &f.cast, .diagnostics = r->diagnostics};
    r->s->is_quiet = true;
    bool followed = uw_arena_try(r->scratch, follow, &f);
    r->s->is_quiet = false;
    r->s->arena.escape = r->scratch->escape;
    uw_player_free(&f.old);
    if (!followed)
        uw_arena_escape(r->scratch);
}
