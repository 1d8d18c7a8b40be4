/* The methods that the page can start. Each reports its progress, can be stopped, and may leave new runs. */
#include <stdlib.h>
#include <string.h>

#include "answers/check.h"
#include "answers/ndseq.h"
#include "answers/test.h"
#include "web/web.h"

enum { MOST_LISTED = 200, MOST_STEPS_COMPARED = 500, USUAL_TURNS = 2 };

/* It takes the JSON. */
static bool tell_progress(const request *r, json_t *progress) {
    pthread_mutex_lock(&r->s->progress_lock);
    json_decref(r->s->progress);
    r->s->progress = progress;
    pthread_mutex_unlock(&r->s->progress_lock);
    return may_go_on(r);
}

static bool keep_going(void *r) {
    return may_go_on(r);
}

static void add_warnings(const request *r, json_t *result) {
    json_t *warnings = json_array();
    for (size_t i = 0; i < uw_diagnostics_count(r->diagnostics); i++)
        if (uw_diagnostics_get(r->diagnostics, i)->severity == UW_WARNING)
            json_array_append_new(warnings, json_text(uw_diagnostics_get(r->diagnostics, i)->message));
    json_object_set_new(result, "cautions", warnings);
}

/* Takes the lock, which `publish` gives back, and keeps the library's result for the runs that lie in it. */
static bool begin_publishing(request *r, void *result, void (*release)(void *result)) {
    if (!result)
        return false;
    pthread_mutex_lock(&r->s->lock);
    possess(r->s, result, release);
    return true;
}

/* `result` is NULL if the session has it already. */
static json_t *publish(request *r, const char *method, json_t *result) {
    json_object_set_new(r->s->results, method, result);
    result = json_object_get(r->s->results, method);
    add_warnings(r, result);
    json_t *answer = json_pack("{s:o, s:o}", "result", json_deep_copy(result), "runs", list_runs(r->s));
    pthread_mutex_unlock(&r->s->lock);
    return answer;
}

static void offer_run(session *s, run_kind kind, const uw_run_result *run) {
    drop_run(s, kind);
    if (run && run->trail)
        set_run(s, kind, run->trail);
    if (run && run->divergence)
        set_run(s, RUN_OTHER, run->divergence->other->trail);
}

/* ---- check ---- */

static bool show_check_progress(void *r, const uw_progress *p) {
    return tell_progress(r, json_pack("{s:o, s:o, s:o, s:f}", "states", json_count(p->states), "waiting",
                                      json_count(p->waiting), "memory", json_count(p->memory), "seconds",
                                      p->seconds));
}

static void release_check(void *result) {
    uw_check_result_free(result);
}

json_t *serve_check(request *r) {
    uw_check_options options = {.formula = text_of(r, "formula"),
                                .fair = is_set(r, "fair"),
                                .ignore_assertions = r->s->command->no_assert,
                                .progress = show_check_progress,
                                .context = r};
    uw_check_result *result = uw_check(r->s->model, &options, r->diagnostics);
    if (!begin_publishing(r, result, release_check))
        return NULL;
    offer_run(r->s, RUN_CHECKED, result->counterexample);
    json_t *answer = json_check_result(result, NULL, NULL);
    json_object_set_new(answer, "fair", json_boolean(options.fair));
    json_object_set_new(answer, "formula", json_text(options.formula));
    return publish(r, "check", answer);
}

/* ---- test ---- */

static bool show_test_progress(void *r, const uw_test_progress *p) {
    return tell_progress(r, json_pack("{s:o, s:o, s:o, s:f}", "runs", json_count(p->runs), "reached",
                                      json_count(p->coverage.statements_reached), "statements",
                                      json_count(p->coverage.statements), "seconds", p->seconds));
}

static void release_test(void *result) {
    uw_test_result_free(result);
}

/* With no number of runs it goes on until it is stopped. */
json_t *serve_test(request *r) {
    const char *strategy = text_of(r, "strategy");
    uw_test_options options = {.seed = seed_of(r->s->command),
                               .runs = count_of(r, "runs") ? count_of(r, "runs") : UINT64_MAX,
                               .ignore_assertions = r->s->command->no_assert,
                               .progress = show_test_progress,
                               .context = r};
    while (strategy && strcmp(uw_strategy_name(options.strategy), strategy) != 0)
        if (++options.strategy == UW_STRATEGY_COUNT)
            return decline(r, "there is no such strategy");
    uw_test_result *result = uw_test(r->s->model, &options, r->diagnostics);
    if (!begin_publishing(r, result, release_test))
        return NULL;
    offer_run(r->s, RUN_TESTED, result->counterexample);
    json_t *answer = json_test_result(result, NULL, NULL);
    json_object_set_new(answer, "seed", json_count(options.seed));
    return publish(r, "test", answer);
}

/* ---- explain ---- */

void release_explanation(void *explanation) {
    uw_explanation_free(explanation);
}

/* A trail of the request's run that lasts, whatever is done to the run meanwhile. */
static const uw_trail *lasting_trail(request *r) {
    pthread_mutex_lock(&r->s->lock);
    r->s->stops_before = r->stops_before;
    const uw_trail *trail = choose_run(r, r->kind) ? uw_debug_trail(r->debugger, r->diagnostics) : NULL;
    uw_run_result *run = trail ? uw_run(uw_trail_model(trail),
                                        &(uw_run_options){.trail = trail, .keep_trail = true}, r->diagnostics)
                               : NULL;
    if (run) {
        possess(r->s, run, release_run);
        r->s->runs[r->kind].is_quoted = true;
    }
    pthread_mutex_unlock(&r->s->lock);
    return run ? run->trail : NULL;
}

static json_t *steps_as_json(const uw_step *steps, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_step(&steps[i]));
    return list;
}

void adopt_explanation(session *s, const uw_explanation *e, run_kind of) {
    json_t *result = json_explanation(e);
    json_object_set_new(result, "of", json_string(run_key(of)));
    json_object_set_new(result, "verdict", json_string(uw_verdict_name(e->run->verdict)));
    json_object_set_new(result, "tried_all_swaps", json_boolean(e->tried_all_swaps));
    json_add_story(result, e->run);
    json_object_del(result, "last_steps");
    if (e->race_count) {
        json_object_set_new(result, "failing_steps",
                            steps_as_json(e->races->failing_steps, e->races->failing_count));
        json_object_set_new(result, "twin_steps", steps_as_json(e->races->twin_steps, e->races->twin_count));
    }
    json_object_set_new(s->results, "explain", result);
    offer_run(s, RUN_SHORTENED, e->run);
    offer_run(s, RUN_TWIN, e->race_count ? e->races->twin : NULL);
}

json_t *serve_explain(request *r) {
    const uw_trail *trail = lasting_trail(r);
    uw_explanation *e =
        trail
            ? uw_explain(trail, &(uw_explain_options){.keep_going = keep_going, .context = r}, r->diagnostics)
            : NULL;
    if (!begin_publishing(r, e, release_explanation))
        return NULL;
    adopt_explanation(r->s, e, r->kind);
    return publish(r, "explain", NULL);
}

/* ---- slice ---- */

json_t *serve_slice(request *r) {
    uint32_t line = (uint32_t)count_of(r, "line");
    uw_slice_options options = {.lines = &line, .line_count = 1, .forward = is_set(r, "forward")};
    uw_slice_result *slice = uw_slice(r->s->model, &options, r->diagnostics);
    if (!slice)
        return NULL;
    json_t *dropped = json_array();
    for (size_t i = 0; i < slice->original_count; i++)
        if (slice->original[i].is_dropped)
            json_array_append_new(dropped, json_count(i + 1));
    json_t *answer = json_pack("{s:o, s:o, s:o}", "dropped", dropped, "statements",
                               json_count(slice->statements), "kept", json_count(slice->kept_statements));
    uw_slice_result_free(slice);
    return answer;
}

/* ---- traces ---- */

typedef struct {
    request *r;
    json_t *schedules;
} class_list;

static bool show_traces_progress(void *context, const uw_traces_progress *p) {
    return tell_progress(((class_list *)context)->r,
                         json_pack("{s:s, s:f}", "doing", p->doing, "seconds", p->seconds));
}

static bool list_class(void *context, const uw_trace *trace) {
    json_array_append_new(((class_list *)context)->schedules,
                          json_pack("{s:s%, s:s, s:o}", "schedule", trace->schedule, trace->size, "verdict",
                                    uw_verdict_name(trace->verdict), "outcome",
                                    trace->outcome ? json_value(trace->outcome) : json_null()));
    return true;
}

static uw_traces_result *trace(request *r, class_list *list, bool draws, uw_diagnostics *diagnostics) {
    uw_traces_options options = {.unrolls = is_set(r, "unrolls"),
                                 .turns = USUAL_TURNS,
                                 .axes = {text_of(r, "across"), text_of(r, "up")},
                                 .most_listed = MOST_LISTED,
                                 .list = list_class,
                                 .progress = show_traces_progress,
                                 .context = list,
                                 .draws = draws};
    if (!options.axes[0] || !options.axes[1])
        options.axes[0] = options.axes[1] = NULL;
    json_array_clear(list->schedules);
    return uw_traces(r->s->model, &options, diagnostics);
}

/* A program that cannot be drawn still has its classes. */
json_t *serve_traces(request *r) {
    class_list list = {r, json_array()};
    uw_diagnostics *drawing = must_have(uw_diagnostics_new());
    uw_traces_result *found = trace(r, &list, true, drawing);
    found = found ? found : trace(r, &list, false, r->diagnostics);
    json_t *result = found ? json_answer(found->verdict, found->limit) : NULL;
    json_object_set_new(result, "schedules", list.schedules);
    if (result) {
        json_object_set_new(result, "classes", json_text(found->classes));
        json_object_set_new(result, "deadlocks", json_text(found->deadlocks));
        json_object_set_new(result, "bound", json_count(found->bound));
        json_object_set_new(result, "svg", json_text(found->svg));
        json_object_set_new(result, "why_no_picture", json_text(first_error(drawing)));
        pthread_mutex_lock(&r->s->lock);
    }
    uw_traces_result_free(found);
    uw_diagnostics_free(drawing);
    return result ? publish(r, "traces", result) : NULL;
}

/* ---- ndseq ---- */

static void release_comparison(void *result) {
    uw_ndseq_result_free(result);
}

/* What grows with the run is left out, and each step that is shown gets its own origin. */
static json_t *comparison_as_json(const uw_ndseq_result *result) {
    uw_ndseq_result brief = *result;
    brief.origins = NULL;
    json_t *answer = json_ndseq_result(&brief);
    json_t *sequential = json_object_get(answer, "sequential");
    json_object_del(json_object_get(answer, "parallel"), "schedule");
    json_object_del(sequential, "schedule");
    for (size_t i = 0; result->origins && result->sequential && i < result->sequential->shown_count; i++)
        json_object_set_new(json_array_get(json_object_get(sequential, "last_steps"), i), "origin",
                            json_count(result->origins[result->sequential->shown[i].number]));
    return answer;
}

json_t *serve_ndseq(request *r) {
    bool is_whole = is_set(r, "whole");
    uw_ndseq_options options = {.trail = is_whole ? NULL : lasting_trail(r),
                                .seed = r->s->seed,
                                .shown_steps = MOST_STEPS_COMPARED,
                                .ignore_assertions = r->s->command->no_assert,
                                .keep_going = keep_going,
                                .context = r};
    uw_ndseq_result *result =
        is_whole || options.trail
            ? uw_ndseq(is_whole ? r->s->model : uw_trail_model(options.trail), &options, r->diagnostics)
            : NULL;
    if (!begin_publishing(r, result, release_comparison))
        return NULL;
    offer_run(r->s, RUN_PARALLEL, result->parallel);
    offer_run(r->s, RUN_SEQUENTIAL, result->sequential);
    json_t *answer = comparison_as_json(result);
    json_object_set_new(answer, "whole", json_boolean(is_whole));
    return publish(r, "ndseq", answer);
}
