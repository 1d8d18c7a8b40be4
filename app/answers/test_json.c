/* What `test` found, for programs. */
#include "answers/test.h"

static void set_count(json_t *object, const char *key, uint64_t count) {
    json_object_set_new(object, key, json_count(count));
}

static json_t *line_as_json(const uw_line_coverage *line) {
    json_t *object = json_pack("{s:o}", "file", json_text(line->file));
    set_count(object, "line", line->line);
    set_count(object, "statements", line->statements);
    set_count(object, "statements_reached", line->statements_reached);
    set_count(object, "branches", line->branches);
    set_count(object, "branches_taken", line->branches_taken);
    set_count(object, "runs", line->runs);
    return object;
}

static json_t *coverage_as_json(const uw_test_result *result) {
    const uw_coverage *totals = &result->totals.coverage;
    json_t *coverage = json_object();
    json_t *lines = json_array();
    json_t *pairs = json_array();
    for (size_t i = 0; i < result->line_count; i++)
        json_array_append_new(lines, line_as_json(&result->lines[i]));
    for (const uw_covered_pair *pair = result->pairs; pair < result->pairs + totals->pairs; pair++)
        json_array_append_new(pairs,
                              json_pack("{s:o, s:o, s:o}", "write",
                                        pair->write ? json_statement(pair->write) : json_null(), "read",
                                        json_statement(pair->read), "run", json_count(pair->run)));
    set_count(coverage, "statements", totals->statements);
    set_count(coverage, "statements_reached", totals->statements_reached);
    set_count(coverage, "branches", totals->branches);
    set_count(coverage, "branches_taken", totals->branches_taken);
    set_count(coverage, "last_growth", totals->last_growth);
    json_object_set_new(coverage, "unreached", json_statements(result->unreached, result->unreached_count));
    json_object_set_new(coverage, "untaken", json_statements(result->untaken, result->untaken_count));
    json_object_set_new(coverage, "pairs", pairs);
    json_object_set_new(coverage, "lines", lines);
    return coverage;
}

static json_t *strategies_as_json(const uw_test_result *result) {
    json_t *all = json_object();
    for (unsigned s = UW_STRATEGY_FIDGET; s < UW_STRATEGY_COUNT; s++) {
        json_t *one = json_object();
        set_count(one, "runs", result->strategies[s].runs);
        set_count(one, "steps", result->strategies[s].steps);
        set_count(one, "finds", result->strategies[s].finds);
        json_object_set_new(all, uw_strategy_name((uw_strategy)s), one);
    }
    return all;
}

static void add_outcomes(json_t *answer, const uw_test_result *result) {
    uw_value list = {.kind = UW_VALUE_LIST, .items = result->outcomes, .count = result->outcome_count};
    json_t *schedules = json_array();
    for (size_t i = 0; i < result->outcome_count; i++)
        json_array_append_new(schedules, json_text(result->outcome_schedules[i]));
    json_object_set_new(answer, "outcomes", json_value(&list));
    json_object_set_new(answer, "outcome_schedules", schedules);
}

json_t *json_test_result(const uw_test_result *result, const uw_explanation *why, const char *trail_path) {
    json_t *answer = json_answer(result->verdict, result->limit);
    set_count(answer, "runs", result->totals.runs);
    set_count(answer, "runs_cut", result->runs_cut);
    set_count(answer, "runs_failed", result->runs_failed);
    set_count(answer, "total_steps", result->totals.steps);
    set_count(answer, "longest_run", result->longest_run);
    set_count(answer, "threads", result->threads);
    json_object_set_new(answer, "seconds", json_real(result->totals.seconds));
    json_object_set_new(answer, "strategies", strategies_as_json(result));
    json_object_set_new(answer, "coverage", coverage_as_json(result));
    json_object_set_new(answer, "trail", json_text(trail_path));
    if (result->verdict == UW_OK)
        json_object_set_new(answer, "note", json_string("no run failed, which proves nothing"));
    if (result->counterexample) {
        set_count(answer, "failing_run", result->failing_run);
        json_object_set_new(answer, "found_by", json_string(uw_strategy_name(result->found_by)));
        set_count(answer, "steps", result->counterexample->steps);
        json_add_story(answer, result->counterexample);
        json_object_set_new(answer, "explanation", json_explanation(why));
    }
    if (result->dot)
        set_count(answer, "drawn_run", result->drawn_run);
    if (result->outcomes)
        add_outcomes(answer, result);
    return answer;
}
