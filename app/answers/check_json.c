/* What `check` found, for programs. */
#include "answers/check.h"
#include "answers/scale.h"

static json_t *property_as_json(const uw_property_result *property) {
    json_t *answer = json_answer(property->verdict, property->limit);
    json_object_set_new(answer, "name", json_text(property->name));
    json_object_set_new(answer, "states", json_count(property->states));
    if (property->note)
        json_object_set_new(answer, "note", json_text(property->note));
    if (property->advice)
        json_object_set_new(answer, "advice", json_text(property->advice));
    if (uw_verdict_is_violation(property->verdict))
        json_object_set_new(answer, "steps", json_count(property->steps));
    if (property->estimate)
        json_object_set_new(answer, "estimate", json_estimate(property->estimate));
    if (property->is_vacuous)
        json_object_set_new(answer, "vacuous", json_true());
    if (property->verdict == UW_CYCLE) {
        json_t *starved = json_array();
        for (size_t i = 0; i < property->starved_count; i++)
            json_array_append_new(starved, json_text(property->starved[i]));
        json_object_set_new(answer, "starved", starved);
        json_object_set_new(answer, "stopped", json_boolean(property->has_stopped));
    }
    if (property->starved_count)
        json_object_set_new(answer, "if_fair", json_text(uw_verdict_name(property->if_fair)));
    return answer;
}

json_t *json_check_result(const uw_check_result *result, const uw_explanation *why, const char *trail_path) {
    json_t *answer = json_answer(result->verdict, result->limit);
    json_t *properties = json_array();
    for (size_t i = 0; i < result->property_count; i++)
        json_array_append_new(properties, property_as_json(&result->properties[i]));
    json_object_set_new(answer, "properties", properties);
    json_object_set_new(answer, "states", json_count(result->totals.states));
    json_object_set_new(answer, "transitions", json_count(result->totals.transitions));
    json_object_set_new(answer, "seconds", json_real(result->totals.seconds));
    json_object_set_new(answer, "memory", json_count(result->totals.memory));
    json_object_set_new(answer, "threads", json_count(result->threads));
    json_object_set_new(answer, "engine", json_choice(ENGINES, result->engine));
    json_object_set_new(answer, "store", json_choice(STORES, result->store));
    json_object_set_new(answer, "trail", json_text(trail_path));
    json_add_scale(answer, result);
    if (result->counterexample) {
        json_object_set_new(answer, "steps", json_count(result->counterexample->steps));
        json_add_story(answer, result->counterexample);
        json_object_set_new(answer, "explanation", json_explanation(why));
    }
    if (has_checked_safety(result) && result->properties[0].verdict == UW_OK)
        json_object_set_new(answer, "unreached", json_statements(result->unreached, result->unreached_count));
    return answer;
}

json_t *json_check_answer(const uw_check_options *asked, const uw_check_result *result,
                          const uw_explanation *why, const char *trail_path) {
    json_t *answer = json_check_result(result, why, trail_path);
    if (asked->swarm)
        json_object_set_new(answer, "seed", json_count(asked->seed));
    if (asked->outcomes && has_checked_safety(result)) {
        uw_value list = {.kind = UW_VALUE_LIST, .items = result->outcomes, .count = result->outcome_count};
        json_object_set_new(answer, "outcomes", json_value(&list));
    }
    return answer;
}
