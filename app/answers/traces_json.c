/* What `traces` found, for programs. */
#include <stdlib.h>
#include <string.h>

#include "answers/shapes.h"
#include "answers/traces.h"

enum { EXACT_DIGITS = 16 };

/* A string above 2^53, where many readers of JSON would round it. */
static json_t *json_decimal(const char *digits) {
    if (!digits || strlen(digits) > EXACT_DIGITS || is_more_than(digits, UINT64_C(1) << 53))
        return json_text(digits);
    return json_count(strtoull(digits, NULL, 10));
}

static void add_outcomes(json_t *answer, const uw_traces_result *result) {
    json_t *outcomes = json_array();
    json_t *classes = json_array();
    for (size_t i = 0; i < result->outcome_count; i++) {
        json_array_append_new(outcomes, json_value(&result->outcomes[i].globals));
        json_array_append_new(classes, json_decimal(result->outcomes[i].classes));
    }
    json_object_set_new(answer, "outcomes", outcomes);
    json_object_set_new(answer, "outcome_classes", classes);
    json_object_set_new(answer, "failures", json_count(result->failures));
    json_object_set_new(answer, "bound", result->bound ? json_count(result->bound) : json_null());
}

json_t *json_traces_result(const uw_traces_result *result, const traces_report *report) {
    json_t *answer = json_answer(result->verdict, result->limit);
    json_object_set_new(answer, "classes", json_decimal(result->classes));
    if (result->classes_at_least)
        json_object_set_new(answer, "classes_at_least", json_decimal(result->classes_at_least));
    json_object_set_new(answer, "deadlocks", json_decimal(result->deadlocks));
    json_object_set_new(answer, "seconds", json_real(result->seconds));
    if (result->groups)
        json_object_set_new(answer, "groups", json_count(result->groups));
    if (result->outcomes)
        add_outcomes(answer, result);
    if (result->counterexample) {
        json_object_set_new(answer, "schedule", json_text(uw_trail_schedule(result->counterexample->trail)));
        json_object_set_new(answer, "trail", json_text(report->trail_path));
        json_add_story(answer, result->counterexample);
    }
    json_t *geometries = result->geometry_count ? json_array() : NULL;
    for (size_t i = 0; i < result->geometry_count; i++)
        json_array_append_new(geometries, json_geometry(&result->geometries[i], report->asked->matrices));
    if (geometries)
        json_object_set_new(answer, "geometry", geometries);
    if (result->automaton && (report->asked->automaton || result->has_loops))
        json_object_set_new(answer, "automaton", json_automaton(result->automaton));
    return answer;
}
