/* The runs that a page can show, and the table of its requests. */
#include <stdlib.h>
#include <string.h>

#include "web/web.h"

static const char *const run_keys[RUN_KINDS] = {"given", "check", "test",     "other",     "short",
                                                "twin",  "class", "parallel", "sequential"};

/* ---- Runs ---- */

const char *run_key(run_kind kind) {
    return run_keys[kind];
}

static void release_debugger(void *debugger) {
    uw_debug_close(debugger);
}

void drop_run(session *s, run_kind kind) {
    if (s->runs[kind].is_quoted)
        possess(s, s->runs[kind].debugger, release_debugger);
    else
        uw_debug_close(s->runs[kind].debugger);
    s->runs[kind] = (web_run){0};
}

void set_run(session *s, run_kind kind, const uw_trail *trail) {
    drop_run(s, kind);
    s->runs[kind] = (web_run){
        .model = trail ? uw_trail_model(trail) : s->model, .trail = trail, .serial = ++s->last_serial};
}

static bool debugger_may_go_on(void *context) {
    session *s = context;
    return s->stops == s->stops_before && !is_interrupted();
}

void release_run(void *run) {
    uw_run_result_free(run);
}

/* It takes two runs to break a deterministic block. */
static void offer_other_run(request *r, const web_run *run) {
    const uw_debug_stop *stop = uw_debug_status(run->debugger, r->diagnostics);
    uw_run_result *again = stop && stop->run.verdict == UW_NONDETERMINISTIC && run->trail
                               ? uw_run(run->model, &(uw_run_options){.trail = run->trail}, r->diagnostics)
                               : NULL;
    if (again)
        possess(r->s, again, release_run);
    if (again && again->divergence)
        set_run(r->s, RUN_OTHER, again->divergence->other->trail);
}

bool choose_run(request *r, run_kind kind) {
    session *s = r->s;
    web_run *run = &s->runs[kind];
    uw_debug_options options = {.seed = s->seed,
                                .schedule = kind == RUN_GIVEN && !run->trail ? s->command->schedule : NULL,
                                .trail = run->trail,
                                .ignore_assertions = s->command->no_assert,
                                .keep_going = debugger_may_go_on,
                                .context = s};
    if (!run->model)
        return decline(r, "there is no such run");
    if (!run->debugger && (run->debugger = uw_debug_open(run->model, &options, r->diagnostics)) != NULL &&
        !s->runs[RUN_OTHER].model)
        offer_other_run(r, run);
    r->kind = kind;
    r->debugger = run->debugger;
    return r->debugger != NULL;
}

void possess(session *s, void *item, void (*release)(void *item)) {
    possession *newest = must_have(malloc(sizeof *newest));
    *newest = (possession){item, release, s->possessions};
    s->possessions = newest;
}

void open_session(session *s, const command *c, const uw_model *model, const uw_trail *trail) {
    *s = (session){.command = c,
                   .model = model,
                   .seed = seed_of(c),
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .results = json_object(),
                   .breakpoints = json_array(),
                   .progress_lock = PTHREAD_MUTEX_INITIALIZER};
    set_run(s, RUN_GIVEN, trail);
}

void close_session(session *s) {
    for (run_kind kind = 0; kind < RUN_KINDS; kind++)
        drop_run(s, kind);
    while (s->possessions) {
        possession *newest = s->possessions;
        s->possessions = newest->older;
        newest->release(newest->item);
        free(newest);
    }
    json_decref(s->results);
    json_decref(s->breakpoints);
    json_decref(s->progress);
}

/* ---- Arguments ---- */

bool may_go_on(const request *r) {
    return r->s->stops == r->stops_before && !is_interrupted();
}

const char *text_of(const request *r, const char *name) {
    const char *text = json_string_value(json_object_get(r->arguments, name));
    return text && *text ? text : NULL;
}

uint64_t count_of(const request *r, const char *name) {
    json_int_t count = json_integer_value(json_object_get(r->arguments, name));
    return count > 0 ? (uint64_t)count : 0;
}

bool is_set(const request *r, const char *name) {
    return json_is_true(json_object_get(r->arguments, name));
}

json_t *decline(request *r, const char *why) {
    r->refusal = why;
    return NULL;
}

/* ---- Requests ---- */

static json_t *serve_progress(request *r) {
    pthread_mutex_lock(&r->s->progress_lock);
    json_t *progress = r->s->progress ? json_deep_copy(r->s->progress) : json_object();
    pthread_mutex_unlock(&r->s->progress_lock);
    json_object_set_new(progress, "method", json_text(r->s->method));
    return progress;
}

static json_t *serve_stop(request *r) {
    r->s->stops++;
    return json_object();
}

typedef enum { AT_ONCE, ON_A_RUN, AS_METHOD } manner;

static const struct {
    const char *name;
    manner manner;
    json_t *(*serve)(request *r);
} requests[] = {{"progress", AT_ONCE, serve_progress},
                {"stop", AT_ONCE, serve_stop},
                {"overview", ON_A_RUN, serve_overview},
                {"state", ON_A_RUN, serve_state},
                {"outline", ON_A_RUN, serve_outline},
                {"chart", ON_A_RUN, serve_chart},
                {"annotation", ON_A_RUN, serve_annotation},
                {"value", ON_A_RUN, serve_value},
                {"go", ON_A_RUN, serve_go},
                {"take", ON_A_RUN, serve_take},
                {"preview", ON_A_RUN, serve_preview},
                {"sort", ON_A_RUN, serve_sort},
                {"writer", ON_A_RUN, serve_writer},
                {"breakpoint", ON_A_RUN, serve_breakpoint},
                {"class", ON_A_RUN, serve_class},
                {"export", ON_A_RUN, serve_export},
                {"slice", AT_ONCE, serve_slice},
                {"check", AS_METHOD, serve_check},
                {"test", AS_METHOD, serve_test},
                {"explain", AS_METHOD, serve_explain},
                {"traces", AS_METHOD, serve_traces},
                {"ndseq", AS_METHOD, serve_ndseq}};

static json_t *serve_on_run(request *r, json_t *(*serve)(request *r)) {
    pthread_mutex_lock(&r->s->lock);
    r->s->stops_before = r->stops_before;
    json_t *answer = choose_run(r, r->kind) ? serve(r) : NULL;
    pthread_mutex_unlock(&r->s->lock);
    return answer;
}

static json_t *serve_method(request *r, const char *name, json_t *(*serve)(request *r)) {
    session *s = r->s;
    if (!atomic_compare_exchange_strong(&s->method, &(const char *){NULL}, name))
        return decline(r, "another search is under way; wait for it, or stop it");
    pthread_mutex_lock(&s->lock);
    json_object_del(s->results, name); /* so that it is never taken for this one's */
    pthread_mutex_unlock(&s->lock);
    json_t *answer = serve(r);
    pthread_mutex_lock(&s->progress_lock);
    json_decref(s->progress);
    s->progress = NULL;
    pthread_mutex_unlock(&s->progress_lock);
    s->method = NULL;
    return answer;
}

const char *first_error(const uw_diagnostics *diagnostics) {
    for (size_t i = 0; diagnostics && i < uw_diagnostics_count(diagnostics); i++)
        if (uw_diagnostics_get(diagnostics, i)->severity == UW_ERROR)
            return uw_diagnostics_get(diagnostics, i)->message;
    return NULL;
}

static json_t *failure_of(const request *r) {
    const char *why = r->refusal ? r->refusal : first_error(r->diagnostics);
    return json_pack("{s:o}", "error", json_text(why ? why : "out of memory"));
}

json_t *answer_request(session *s, const char *name, const json_t *arguments) {
    size_t i = 0;
    while (strcmp(requests[i].name, name) != 0)
        if (++i == sizeof requests / sizeof *requests)
            return NULL;
    request r = {.s = s,
                 .arguments = arguments,
                 .diagnostics = must_have(uw_diagnostics_new()),
                 .stops_before = s->stops};
    const char *key = text_of(&r, "run");
    while (key && r.kind < RUN_KINDS && strcmp(run_keys[r.kind], key) != 0)
        r.kind++;
    json_t *answer = r.kind == RUN_KINDS               ? decline(&r, "there is no such run")
                     : requests[i].manner == ON_A_RUN  ? serve_on_run(&r, requests[i].serve)
                     : requests[i].manner == AS_METHOD ? serve_method(&r, requests[i].name, requests[i].serve)
                                                       : requests[i].serve(&r);
    if (uw_diagnostics_out_of_memory(r.diagnostics)) { /* Some part of it may be missing. */
        json_decref(answer);
        answer = decline(&r, "out of memory");
    }
    answer = answer ? answer : failure_of(&r);
    uw_diagnostics_free(r.diagnostics);
    return answer;
}
