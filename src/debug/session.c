/* A debugger's life: opening, serving a call, saving, and starting again on new text. */
#include <stdio.h>
#include <stdlib.h>

#include "debug/debugger.h"
#include "front/front.h"

/* ---- Calls ---- */

typedef struct {
    uw_request *request;
    void (*job)(uw_request *r);
} serving;

static void begin_job(void *context) {
    serving *call = context;
    uw_request *r = call->request;
    uw_session *s = r->s;
    s->arena.escape = r->scratch->escape;
    s->live.diagnostics = s->live.scheduler.diagnostics = r->diagnostics;
    s->tracing.diagnostics = s->tracing.scheduler.diagnostics = r->diagnostics;
    s->live.story = (uw_story){.arena = r->scratch, .machine = &s->live.machine};
    s->tracing.story.arena = r->scratch;
    uw_recover_position(s);
    call->job(r);
}

/* Leaves what the last call returned, which may be this one's arguments, until this one is done. */
static const void *serve_session(uw_debugger *debugger, uw_session *s, uw_request *request,
                                 void (*job)(uw_request *r), uw_diagnostics *diagnostics) {
    uw_debugger last = *debugger;
    *debugger = (uw_debugger){.session = last.session};
    request->debugger = debugger;
    request->s = s;
    request->scratch = &debugger->scratch;
    request->diagnostics = diagnostics;
    bool served = uw_attempt(&debugger->scratch, diagnostics, begin_job, &(serving){request, job});
    s->is_quiet = s->live.tells = s->tracing.tells = false;
    if (s->live.machine.listener.touched) /* An error has ended a step half way. */
        uw_cut_index(s);
    uw_listen_to_live(s);
    uw_arena_free(&last.scratch);
    uw_annotation_free(last.annotation);
    uw_explanation_free(last.explanation);
    return served ? request->result : NULL;
}

const void *uw_serve(uw_debugger *debugger, uw_request *request, void (*job)(uw_request *r),
                     uw_diagnostics *diagnostics) {
    return serve_session(debugger, debugger->session, request, job, diagnostics);
}

void uw_turn_down(const uw_request *r, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    uw_vreport(r->diagnostics, UW_ERROR, (uw_position){0}, format, arguments);
    va_end(arguments);
    uw_arena_escape(r->scratch);
}

bool uw_is_asked_to_stop(const uw_session *s) {
    return s->options.keep_going && !s->options.keep_going(s->options.context);
}

uint32_t uw_focus_frame(const uw_request *r) {
    const uw_session *s = r->s;
    return s->focus == UW_NOBODY
               ? UW_NOBODY
               : uw_find_frame(r->scratch, &s->live.machine, s->cast.threads.items[s->focus], s->level);
}

const uw_expr *uw_parse_in_focus(const uw_request *r, uw_arena *arena, const char *text) {
    return uw_parse_query(arena, r->s->model, uw_viewpoint_of(&r->s->live.machine, uw_focus_frame(r)), text,
                          r->diagnostics);
}

static uw_player *tracing_player(const uw_request *r) {
    uw_session *s = r->s;
    if (!s->tracing.machine.program) {
        s->control = uw_find_control(&s->arena, s->model);
        uw_player_open(&s->tracing,
                       uw_compile(&s->arena, s->model, uw_tracing_variant(s->options.ignore_assertions),
                                  r->diagnostics));
    }
    s->tracing.traces = false;
    s->tracing.machine.observer = (uw_observer){0};
    return &s->tracing;
}

uw_causes uw_new_causes(const uw_request *r) {
    uw_player *player = tracing_player(r);
    return (uw_causes){.arena = r->scratch, .player = player, .control = &r->s->control};
}

uw_acts uw_past_acts(const uw_session *s) {
    return (uw_acts){s->acts.items, s->position, 0};
}

uw_trail uw_recorded_trail(const uw_request *r, uw_acts acts) {
    uw_trail trail = uw_trail_of_acts(tracing_player(r), r->scratch, acts);
    trail.comparison = r->s->comparison;
    if (r->s->is_judged && acts.count == r->s->claim_end)
        trail.claim = r->s->claim;
    else
        trail.comparison.block = trail.comparison.twin = NULL;
    return trail;
}

/* ---- Opening and closing ---- */

static void free_session(uw_session *s) {
    if (s) {
        uw_player_free(&s->live);
        uw_player_free(&s->tracing);
        uw_aux_free(&s->store);
        uw_arena_free(&s->arena);
        uw_model_free(s->own_model);
    }
    free(s);
}

static const char *kept(uw_session *s, const char *text) {
    return text ? uw_copy(&s->arena, text, strlen(text)) : NULL;
}

static void judge_claim(const uw_request *r, const uw_trail *trail) {
    uw_session *s = r->s;
    uw_run_result *run = uw_run(s->model, &(uw_run_options){.trail = trail}, r->diagnostics);
    if (!run)
        uw_arena_escape(r->scratch);
    uw_run_result judged = {
        .verdict = run->verdict, .has_cycle = run->has_cycle, .cycle_start = run->cycle_start};
    char message[512];
    snprintf(message, sizeof message, "%s", run->message ? run->message : "");
    uw_run_result_free(run);
    judged.message = uw_copy(&s->arena, message, strlen(message));
    s->claim_end = s->acts.count;
    s->judged = judged;
    s->claim = trail->claim;
    s->claim.property = kept(s, trail->claim.property);
    s->is_judged = uw_verdict_is_violation(judged.verdict);
}

static bool has_assertions(const uw_model *model) {
    UW_EACH (edge, model->edges)
        if (uw_edge_action(*edge)->kind == UW_DO_ASSERT && (*edge)->unit->kind != UW_UNIT_CLAIM)
            return true;
    return false;
}

static void start_session(uw_request *r) {
    uw_session *s = r->s;
    const uw_trail *trail = s->options.trail;
    uw_trail scheduled = {.model = s->model, .schedule = s->options.schedule};
    uw_compile_options variant = {
        .prints = true, .notes = true, .saves = true, .ignore_assertions = s->options.ignore_assertions};
    uw_player_open(&s->live, uw_compile(&s->arena, s->model, variant, r->diagnostics));
    s->live.machine.store = &s->store;
    uw_player_restart(&s->live);
    uw_listen_to_live(s);
    s->focus = uw_thread_number(&s->cast, "0");
    if (trail && trail->model != s->model) {
        uw_follow_trail(r, trail);
    } else if (trail || scheduled.schedule) {
        uw_record_trail(r, trail ? trail : &scheduled);
        uw_seek(r, trail ? s->acts.count : 0);
        if (trail && (trail->claim.property || trail->comparison.block))
            judge_claim(r, trail);
    }
    if (trail)
        s->comparison =
            (uw_trail_comparison){kept(s, trail->comparison.block), kept(s, trail->comparison.twin),
                                  kept(s, trail->comparison.observed), kept(s, trail->comparison.unordered)};
    if (trail && trail->ignore_assertions && has_assertions(s->model))
        uw_warning(r->diagnostics, (uw_position){0},
                   "this trail passes over failed assertions, and so does the debugger");
    if (s->position && !uw_is_edit(s->acts.items[s->position - 1]))
        s->focus = s->acts.items[s->position - 1].thread;
    s->stopped_at = s->position ? s->focus : UW_NOBODY;
    s->options.trail = NULL;
    r->result = s;
}

static uw_session *open_session(uw_debugger *debugger, const uw_model *model, const uw_debug_options *options,
                                uw_diagnostics *diagnostics) {
    uw_session *s = calloc(1, sizeof *s);
    if (!s) {
        uw_out_of_memory(diagnostics);
        return NULL;
    }
    s->model = model;
    s->options = *options;
    s->options.ignore_assertions |= options->trail && options->trail->ignore_assertions;
    s->random.state = options->seed;
    s->store.limit = uw_store_limit();
    s->cast.arena = s->output.arena = s->index.states.arena = &s->arena;
    s->live.cast = s->tracing.cast = &s->cast;
    if (serve_session(debugger, s, &(uw_request){0}, start_session, diagnostics))
        return s;
    free_session(s);
    return NULL;
}

uw_debugger *uw_debug_open(const uw_model *model, const uw_debug_options *options,
                           uw_diagnostics *diagnostics) {
    uw_debugger *debugger = calloc(1, sizeof *debugger);
    if (!debugger)
        uw_out_of_memory(diagnostics);
    else if ((debugger->session = open_session(debugger, model, options, diagnostics)) != NULL)
        return debugger;
    uw_debug_close(debugger);
    return NULL;
}

void uw_debug_close(uw_debugger *debugger) {
    if (debugger) {
        free_session(debugger->session);
        uw_arena_free(&debugger->scratch);
        uw_annotation_free(debugger->annotation);
        uw_explanation_free(debugger->explanation);
    }
    free(debugger);
}

const uw_model *uw_debug_model(const uw_debugger *debugger) {
    return debugger->session->model;
}

const char *uw_debug_source(const uw_debugger *debugger, const char *file) {
    UW_EACH (source, debugger->session->model->inputs.sources)
        if (strcmp((*source)->path, file) == 0)
            return (*source)->text;
    return NULL;
}

const char *uw_debug_file(const uw_debugger *debugger, size_t index) {
    const uw_source_list *sources = &debugger->session->model->inputs.sources;
    return index < sources->count ? sources->items[index]->path : NULL;
}

/* ---- Saving and reloading ---- */

bool uw_debug_write(uw_debugger *debugger, const char *path, const char *text, uw_diagnostics *diagnostics) {
    return uw_write_file(path, text, strlen(text), debugger->session->model, diagnostics);
}

static uw_acts whole_recording(const uw_session *s) {
    return (uw_acts){s->acts.items, s->acts.count - s->looks_ahead, 0};
}

static void save(uw_request *r) {
    uw_trail trail = uw_recorded_trail(r, r->number ? whole_recording(r->s) : uw_past_acts(r->s));
    uw_run_result *run =
        uw_run(r->s->model, &(uw_run_options){.trail = &trail, .keep_trail = true}, r->diagnostics);
    r->result = run && uw_trail_write(run->trail, r->text, r->diagnostics) ? r->s : NULL;
    uw_run_result_free(run);
}

bool uw_debug_save(uw_debugger *debugger, const char *path, bool whole, uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){.text = path, .number = whole}, save, diagnostics) != NULL;
}

static void make_whole_trail(uw_request *r) {
    uw_trail *trail = UW_NEW(r->scratch, uw_trail);
    *trail = uw_recorded_trail(r, whole_recording(r->s));
    r->result = trail;
}

const uw_trail *uw_debug_trail(uw_debugger *debugger, uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){0}, make_whole_trail, diagnostics);
}

/* One that has no place in the new text is dropped. False if memory has run out. */
static bool set_points_again(uw_debugger *debugger, uw_session *s, uw_diagnostics *diagnostics) {
    const uw_session *old = debugger->session;
    uw_diagnostics *ignored = uw_diagnostics_new();
    for (uint32_t i = 0; ignored && i < old->points.count; i++) {
        const uw_stop_point *point = &old->points.items[i]->shown;
        s->last_point = point->number - 1;
        serve_session(debugger, s, &(uw_request){.text = point->what, .more_text = point->condition},
                      point->is_watch ? uw_add_watchpoint : uw_add_breakpoint, ignored);
    }
    s->last_point = old->last_point;
    bool fine = ignored && !ignored->out_of_memory;
    uw_diagnostics_free(ignored);
    if (!fine)
        uw_out_of_memory(diagnostics);
    return fine;
}

const uw_debug_stop *uw_debug_reload(uw_debugger *debugger, const char *path, uw_diagnostics *diagnostics) {
    uw_session *old = debugger->session;
    uw_load_options same = uw_options_of(&old->model->inputs);
    uw_model *model = uw_model_load(path ? path : uw_model_path(old->model), &same, diagnostics);
    uw_debug_options options = old->options;
    options.schedule = NULL;
    options.trail = model ? uw_debug_trail(debugger, diagnostics) : NULL;
    uw_session *s = options.trail ? open_session(debugger, model, &options, diagnostics) : NULL;
    if (!s || !set_points_again(debugger, s, diagnostics)) {
        free_session(s);
        uw_model_free(model);
        return NULL;
    }
    s->own_model = model;
    s->by_hand = old->by_hand;
    s->edition += old->edition + 1;
    debugger->session = s;
    free_session(old);
    return uw_debug_status(debugger, diagnostics);
}
