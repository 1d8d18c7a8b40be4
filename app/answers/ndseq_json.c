/* What `ndseq` found, for programs. */
#include "answers/ndseq.h"

static json_t *run_as_json(const uw_run_result *run) {
    json_t *object = json_answer(run->verdict, run->limit);
    json_object_set_new(object, "steps", json_count(run->steps));
    json_object_set_new(object, "schedule", json_text(uw_trail_schedule(run->trail)));
    json_object_set_new(object, "globals", json_value(&run->globals));
    json_add_story(object, run);
    return object;
}

static json_t *outcomes_as_json(const uw_outcomes *outcomes) {
    uw_value list = {.kind = UW_VALUE_LIST, .items = outcomes->items, .count = outcomes->count};
    return json_pack("{s:o, s:o, s:b}", "outcomes", json_value(&list), "count", json_count(outcomes->total),
                     "complete", outcomes->is_complete);
}

static json_t *side_as_json(const uw_statement *statement, uint64_t step, const char *does) {
    json_t *object = json_statement(statement);
    json_object_set_new(object, "step", json_count(step));
    json_object_set_new(object, "does", json_text(does));
    return object;
}

static json_t *cycle_as_json(const uw_ndseq_result *r) {
    json_t *cycle = json_array();
    for (size_t i = 0; i < r->cycle_length; i++) {
        const uw_conflict *c = &r->cycle[i];
        json_array_append_new(cycle,
                              json_pack("{s:o, s:o, s:o}", "location", json_text(c->location), "first",
                                        side_as_json(&c->first, c->first_step, c->first_does), "second",
                                        side_as_json(&c->second, c->second_step, c->second_does)));
    }
    return cycle;
}

static json_t *mends_as_json(const uw_ndseq_result *r) {
    json_t *mends = json_array();
    for (size_t i = 0; i < r->mend_count; i++) {
        const uw_mend *mend = &r->mends[i];
        json_t *object = json_place(&mend->place);
        json_object_set_new(object, "kind", json_text(mend->is_star ? "star" : "atomic"));
        json_object_set_new(object, "last_line", json_count(mend->last_line));
        json_object_set_new(object, "old", json_text(mend->old_text));
        json_object_set_new(object, "new", json_text(mend->new_text));
        json_object_set_new(object, "program", json_text(mend->program));
        json_object_set_new(object, "verified", json_text(uw_ndseq_method_name(mend->checked)));
        json_array_append_new(mends, object);
    }
    return mends;
}

static void add_movers(json_t *answer, const uw_ndseq_result *r) {
    json_t *movers = json_array();
    for (size_t i = 0; i < r->mover_count; i++) {
        json_t *object = json_statement(&r->movers[i].statement);
        json_object_set_new(object, "class", json_text(uw_mover_class_name(r->movers[i].moves)));
        json_object_set_new(object, "reason", json_text(r->movers[i].reason));
        json_object_set_new(object, "fork", json_place(&r->movers[i].fork->place));
        json_array_append_new(movers, object);
    }
    json_object_set_new(answer, "movers", movers);
    if (r->obstacle) {
        json_object_set_new(answer, "obstacle", json_text(r->obstacle));
        json_object_set_new(answer, "clash", json_statements(r->clash, r->clash_count));
    }
}

static void add_runs(json_t *answer, const uw_ndseq_result *r) {
    if (r->parallel) {
        json_object_set_new(answer, "parallel", run_as_json(r->parallel));
        json_object_set_new(answer, "cycle", cycle_as_json(r));
    }
    if (r->parallel && r->parallel->message)
        json_object_set_new(answer, "message", json_text(r->parallel->message));
    if (r->outcome)
        json_object_set_new(answer, "outcome", json_value(r->outcome));
    if (!r->sequential)
        return;
    json_object_set_new(answer, "sequential", run_as_json(r->sequential));
    json_t *origins = r->origins ? json_array() : json_null();
    for (uint64_t i = 0; r->origins && i < r->sequential->steps; i++)
        json_array_append_new(origins, json_count(r->origins[i]));
    json_object_set_new(answer, "origins", origins);
}

json_t *json_ndseq_result(const uw_ndseq_result *result) {
    json_t *answer = json_answer(result->verdict, result->limit);
    json_object_set_new(answer, "method", json_text(uw_ndseq_method_name(result->method)));
    json_object_set_new(answer, "summary", json_text(result->summary));
    json_object_set_new(answer, "deterministic",
                        result->determinism == UW_INCOMPLETE ? json_null()
                                                             : json_boolean(result->determinism == UW_OK));
    json_object_set_new(answer, "seconds", json_real(result->seconds));
    json_object_set_new(answer, "runs", json_count(result->runs));
    json_object_set_new(answer, "explained", json_count(result->explained));
    json_object_set_new(answer, "rearranged", json_count(result->rearranged));
    json_object_set_new(answer, "unfinished", json_count(result->unfinished));
    json_object_set_new(answer, "parallel_states", json_count(result->parallel_states));
    json_object_set_new(answer, "sequential_states", json_count(result->sequential_states));
    json_object_set_new(answer, "parallel_outcomes", outcomes_as_json(&result->parallel_outcomes));
    json_object_set_new(answer, "sequential_outcomes", outcomes_as_json(&result->sequential_outcomes));
    add_runs(answer, result);
    if (result->mends)
        json_object_set_new(answer, "mends", mends_as_json(result));
    if (result->movers)
        add_movers(answer, result);
    return answer;
}
