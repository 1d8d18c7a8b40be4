/* An explanation, for programs. */
#include "answers/explanation.h"

const char *cause_word(const uw_cause *cause) {
    static const char *const words[] = {"write", "message", "branch", "lock", "skip"};
    return words[cause->kind];
}

static json_t *race_as_json(const uw_race *race) {
    json_t *second = json_step(&race->second);
    if (race->second_is_pending)
        json_object_set_new(second, "step", json_null());
    json_t *twin = json_answer(race->twin->verdict, UW_LIMIT_NONE);
    json_object_set_new(twin, "steps", json_count(race->twin->steps));
    if (race->twin->has_cycle)
        json_object_set_new(twin, "cycle_start", json_count(race->twin->cycle_start));
    json_object_set_new(twin, "schedule", json_text(uw_trail_schedule(race->twin->trail)));
    return json_pack("{s:o, s:o, s:o}", "first", json_step(&race->first), "second", second, "twin", twin);
}

json_t *json_explanation(const uw_explanation *e) {
    if (!e)
        return json_null();
    json_t *lines = json_array();
    json_t *causes = json_array();
    json_t *races = json_array();
    for (size_t i = 0; i < e->line_count; i++)
        json_array_append_new(lines, json_count(e->lines[i]));
    for (size_t i = 0; i < e->cause_count; i++) {
        json_t *cause = json_step(&e->causes[i].step);
        json_object_set_new(cause, "kind", json_string(cause_word(&e->causes[i])));
        json_object_set_new(cause, "times", json_count(e->causes[i].times));
        json_array_append_new(causes, cause);
    }
    for (size_t i = 0; i < e->race_count; i++)
        json_array_append_new(races, race_as_json(&e->races[i]));
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:b, s:b}", "steps", json_count(e->run->steps),
                     "switches", json_count(e->switches), "original_steps", json_count(e->original_steps),
                     "original_switches", json_count(e->original_switches), "lines", lines, "causes", causes,
                     "races", races, "swaps_tried", json_count(e->swaps_tried), "tried_all_swaps",
                     e->tried_all_swaps, "sequential", e->is_sequential);
}
