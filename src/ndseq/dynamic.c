/* The dynamic method: a run is explained by rearranging it, and failing that by a search for its outcome. */
#include "history/story.h"
#include "history/values.h"
#include "ndseq/task.h"

enum { MOST_SAMPLED_BYTES = 64 << 20, MOST_UNFINISHED_ALONE = 3 };

typedef struct {
    const uw_chronicle *record;
    uw_order order;   /* the last that was tried, or the last that had a cycle */
    uw_script script; /* if `is_rearranged` */
    bool is_rearranged;
    const uw_waypoint *found; /* else what a search came upon, or NULL */
} explanation;

static void read_ending(uw_ndseq_task *t, uw_ending *ending, const uw_machine *m, uw_verdict verdict) {
    if (!uw_read_ending(ending, &t->budget, m, t->observation, verdict != UW_OK))
        uw_arena_escape(t->arena);
}

static void rearrange(uw_ndseq_task *t, explanation *e, const bool *matters) {
    uw_order order = {.arena = &t->scratch, .record = e->record, .is_bag = t->is_bag, .matters = matters};
    uw_find_order(&order);
    e->order = order.has_cycle || !e->order.has_cycle ? order : e->order;
    if (order.has_cycle)
        return;
    e->script = uw_write_script(&order);
    if (uw_play_script(t->arena, &t->machine, &e->script) != e->record->verdict)
        return;
    read_ending(t, &t->replayed, &t->machine, e->record->verdict);
    e->is_rearranged = uw_same_ending(&t->ending, &t->replayed);
}

/* A failure is the same whatever the globals hold. */
static const bool *observed_variables(uw_ndseq_task *t, const explanation *e) {
    bool *is_observed = UW_NEW_ARRAY(&t->scratch, bool, t->model->variables.count);
    for (uint32_t i = 0; e->record->verdict == UW_OK && i < t->model->globals.count; i++)
        is_observed[t->model->globals.items[i]->id] = t->observation.is_observed[i];
    return is_observed;
}

/* For a run that has just been recorded, and that ends properly or in a fault. A twin that agrees on every
 * global is tried first. */
static explanation explain(uw_ndseq_task *t, const uw_chronicle *record, uint64_t most_work) {
    explanation e = {.record = record};
    read_ending(t, &t->ending, &t->recorder.machine, record->verdict);
    rearrange(t, &e, NULL);
    if (!e.is_rearranged)
        rearrange(t, &e, observed_variables(t, &e));
    if (!e.is_rearranged)
        e.found = uw_seek_ending(&t->readings, t->ending.items, t->ending.count, most_work);
    return e;
}

/* ---- Sampling ---- */

static void note_outcome(uw_ndseq_task *t) {
    if (t->sampled.bytes.count < MOST_SAMPLED_BYTES &&
        uw_byte_set_add(&t->budget, &t->sampled, (uint8_t *)t->ending.items,
                        t->ending.count * sizeof(int64_t)) == UW_SET_FULL)
        uw_arena_escape(t->arena);
}

static const char *schedule_of(uw_ndseq_task *t, uw_chronicle_plan plan) {
    plan.writes_schedule = t->is_concluding = true;
    const uw_chronicle *record = uw_chronicle_run(&t->recorder, uw_fresh_scratch(t), plan);
    t->is_concluding = false;
    if (record->limit == UW_LIMIT_MEMORY)
        uw_arena_escape(t->arena);
    return uw_format(t->arena, "%s", record->schedule);
}

/* Whether the run is a race, or ends in an error. */
static bool sample(uw_ndseq_task *t, uw_chronicle_plan plan) {
    uw_ndseq_result *result = t->result;
    const uw_chronicle *record = uw_chronicle_run(&t->recorder, uw_fresh_scratch(t), plan);
    if (!t->stop && record->limit != UW_LIMIT_STEPS)
        t->stop = record->limit;
    if (t->stop)
        return false;
    result->runs++;
    result->unfinished += record->verdict == UW_INCOMPLETE;
    if (record->verdict != UW_OK)
        return record->verdict != UW_INCOMPLETE;
    explanation e = explain(t, record, t->patience);
    if (t->stop && !e.order.has_cycle && !e.is_rearranged && !e.found) { /* Its replay was cut short. */
        result->runs--;
        return false;
    }
    note_outcome(t);
    result->rearranged += e.is_rearranged;
    result->explained += e.is_rearranged || e.found;
    if (e.is_rearranged || e.found || t->readings.sequential.survey.is_complete)
        return !e.is_rearranged && !e.found;
    t->undecided = t->undecided ? t->undecided : schedule_of(t, plan);
    return false;
}

const char *uw_sample_runs(uw_ndseq_task *t, uint64_t runs) {
    const uw_ndseq_result *result = t->result;
    uw_random seeds = {t->options.seed};
    while (result->runs < runs && uw_ndseq_keep_going(t) &&
           (result->unfinished < MOST_UNFINISHED_ALONE || result->unfinished < result->runs)) {
        uw_chronicle_plan plan = {.seed = uw_random_next(&seeds), .most_steps = t->options.steps};
        if (sample(t, plan))
            return schedule_of(t, plan);
    }
    return NULL;
}

/* ---- One run ---- */

static _Noreturn void report_internal_error(const uw_ndseq_task *t) {
    uw_file_error(t->diagnostics, uw_model_path(t->model),
                  "internal error: a sequential run cannot be made again; please report this");
    uw_arena_escape(t->arena);
}

static void run_script(uw_ndseq_task *t, uw_script script) {
    uw_run_options options = {.shown_steps = t->options.shown_steps,
                              .show_success = t->options.shown_steps > 0,
                              .keep_trail = true,
                              .ignore_assertions = t->options.ignore_assertions};
    if (!uw_script_decisions(t->arena, &t->machine, script, &t->decisions))
        report_internal_error(t);
    t->owned->sequential = uw_require_run(
        t, uw_run_decisions(t->owned->sequential_model, &options, &t->decisions, t->diagnostics));
    uint64_t *origins = UW_NEW_ARRAY(t->arena, uint64_t, script.count);
    uint64_t steps = 0;
    UW_EACH (cue, script)
        if (!cue->is_pick)
            origins[steps++] = cue->origin;
    if (t->owned->sequential->steps != steps)
        report_internal_error(t);
    t->result->origins = origins;
}

/* Threads are named as they were when the use was made. */
static uw_statement statement_of(const uw_ndseq_task *t, const uw_chronicle *record,
                                 const uw_recorded_deed *deed) {
    uw_statement statement = uw_describe_edge(t->arena, t->model, deed->edge);
    uw_schedule_reader reader = {.schedule = t->owned->parallel->trail->schedule};
    for (uint64_t step = 0; step <= deed->step && step < record->steps; step++)
        uw_schedule_next(&reader);
    statement.thread = uw_copy(t->arena, reader.schedule + reader.start, reader.thread_size);
    return statement;
}

static void describe_cycle(uw_ndseq_task *t, explanation *e) {
    static const char *const verbs[] = {"reads", "writes", "adds to", "takes from", "locks", "unlocks"};
    const uw_chronicle *r = e->record;
    uint32_t length = 0;
    const uw_sibling_order *cycle = uw_shortest_cycle(&e->order, &length);
    uw_conflict *conflicts = UW_NEW_ARRAY(t->arena, uw_conflict, length);
    t->clashing = UW_NEW_ARRAY(t->arena, const uw_node *, 2 * (size_t)length);
    for (size_t i = 0; i < length; i++) {
        const uw_use *first = &r->uses.items[cycle[i].first];
        const uw_use *second = &r->uses.items[cycle[i].second];
        const uw_recorded_deed *deeds[] = {&r->deeds.items[first->deed], &r->deeds.items[second->deed]};
        const uw_cell_life *cell = &r->cells.items[first->cell];
        conflicts[i] = (uw_conflict){statement_of(t, r, deeds[0]),
                                     statement_of(t, r, deeds[1]),
                                     deeds[0]->step,
                                     deeds[1]->step,
                                     verbs[first->kind],
                                     verbs[second->kind],
                                     uw_part_name(t->arena, cell->variable, cell->within, NULL)};
        t->clashing[2 * i] = deeds[0]->edge->node;
        t->clashing[2 * i + 1] = deeds[1]->edge->node;
    }
    t->result->cycle = conflicts;
    t->result->cycle_length = length;
}

static void run_parallel(uw_ndseq_task *t, const char *schedule) {
    uw_trail trail = {.model = t->model,
                      .schedule = schedule,
                      .comparison = {.observed = t->options.observe, .unordered = t->options.unordered}};
    uw_run_options options = {.trail = &trail,
                              .shown_steps = t->options.shown_steps,
                              .show_success = t->options.shown_steps > 0,
                              .keep_trail = true,
                              .ignore_assertions = t->options.ignore_assertions};
    t->result->parallel = t->owned->parallel =
        uw_require_run(t, uw_run_decisions(t->model, &options, NULL, t->diagnostics));
}

uw_verdict uw_examine_run(uw_ndseq_task *t, const char *schedule) {
    run_parallel(t, schedule);
    uw_verdict verdict = t->owned->parallel->verdict;
    if (verdict == UW_INCOMPLETE || verdict == UW_DEADLOCK)
        return verdict;
    uw_chronicle_plan plan = {.schedule = t->owned->parallel->trail->schedule, .most_steps = UINT64_MAX};
    t->is_concluding = true;
    const uw_chronicle *record = uw_chronicle_run(&t->recorder, uw_fresh_scratch(t), plan);
    t->is_concluding = false;
    if (record->verdict != verdict)
        uw_arena_escape(t->arena);
    /* An error is reported either way, so it is not worth a long search. */
    explanation e = explain(t, record, verdict == UW_OK || t->options.trail ? t->patience : UW_GLANCE);
    t->is_concluding = true;
    if (verdict == UW_OK) {
        uw_value *outcome = UW_NEW(t->arena, uw_value);
        *outcome = uw_outcome_value(t->arena, t->model, t->observation, t->ending.items);
        t->result->outcome = outcome;
    }
    if (e.is_rearranged)
        run_script(t, e.script);
    else if (e.found)
        t->owned->sequential = uw_require_run(t, uw_survey_replay(&t->readings.sequential.survey, *e.found,
                                                                  t->options.shown_steps, t->diagnostics));
    t->is_concluding = false;
    if (!e.is_rearranged && e.order.has_cycle)
        describe_cycle(t, &e);
    t->result->sequential = t->owned->sequential;
    if (t->owned->sequential && t->owned->sequential->verdict != verdict)
        report_internal_error(t);
    t->is_beyond_reach = !t->owned->sequential && t->readings.sequential.survey.is_complete;
    return verdict != UW_OK || t->owned->sequential ? verdict : t->is_beyond_reach ? UW_RACE : UW_INCOMPLETE;
}
