/* The requests that move through a run, or change it. */
#include <stdlib.h>
#include <string.h>

#include "web/web.h"

/* ---- Breakpoints. They are the session's, and each run is given them before it moves. ---- */

static const uw_stop_point *set_breakpoint(request *r, const json_t *point) {
    const char *file = json_string_value(json_object_get(point, "file"));
    const char *condition = json_string_value(json_object_get(point, "condition"));
    if (!file || !uw_debug_source(r->debugger, file)) {
        decline(r, "the model has no such file");
        return NULL;
    }
    char *location =
        formatted("%s:%lld", file, (long long)json_integer_value(json_object_get(point, "line")));
    const uw_stop_point *set =
        uw_debug_break(r->debugger, location, condition && *condition ? condition : NULL, r->diagnostics);
    free(location);
    return set;
}

static void give_breakpoints(request *r) {
    web_run *run = &r->s->runs[r->kind];
    if (run->points_version == r->s->points_version)
        return;
    run->points_version = r->s->points_version;
    while (uw_debug_stop_point(r->debugger, 0))
        uw_debug_delete(r->debugger, uw_debug_stop_point(r->debugger, 0)->number);
    for (size_t i = 0; i < json_array_size(r->s->breakpoints); i++)
        set_breakpoint(r, json_array_get(r->s->breakpoints, i));
}

/* It removes one that is there, unless it is given a condition. */
json_t *serve_breakpoint(request *r) {
    json_t *all = r->s->breakpoints;
    const uw_stop_point *set = set_breakpoint(r, r->arguments);
    if (!set)
        return NULL;
    json_t *point = json_pack("{s:o, s:o, s:o}", "file", json_text(set->place.file), "line",
                              json_count(set->place.line), "condition", json_text(set->condition));
    size_t size = json_array_size(all);
    for (size_t i = size; i-- > 0;) {
        const json_t *old = json_array_get(all, i);
        if (json_equal(json_object_get(old, "file"), json_object_get(point, "file")) &&
            json_equal(json_object_get(old, "line"), json_object_get(point, "line")))
            json_array_remove(all, i);
    }
    if (set->condition || json_array_size(all) == size)
        json_array_append(all, point);
    json_decref(point);
    r->s->points_version++;
    return json_pack("{s:o}", "breakpoints", json_deep_copy(all));
}

/* ---- Motions ---- */

static json_t *go_to(request *r, uint64_t step) {
    const uw_debug_stop *stop = uw_debug_status(r->debugger, r->diagnostics);
    return state_after(r, stop ? uw_debug_go(r->debugger, UW_GO_TO, false,
                                             step < stop->recorded ? step : stop->recorded, r->diagnostics)
                               : NULL);
}

json_t *serve_go(request *r) {
    static const char *const motions[] = {"step", "thread", "next", "finish", "continue", "to"};
    const char *name = text_of(r, "motion");
    const char *thread = text_of(r, "thread");
    uw_motion motion = UW_GO_STEP;
    while (!name || strcmp(motions[motion], name) != 0)
        if (motion++ == UW_GO_TO)
            return decline(r, "there is no such motion");
    if (motion == UW_GO_TO)
        return go_to(r, count_of(r, "step"));
    if (thread && !uw_debug_focus(r->debugger, thread, 0, r->diagnostics))
        return NULL;
    give_breakpoints(r);
    return state_after(r, uw_debug_go(r->debugger, motion, is_set(r, "backward"), 1, r->diagnostics));
}

json_t *serve_take(request *r) {
    const char *schedule = text_of(r, "schedule");
    return schedule ? state_after(r, uw_debug_take(r->debugger, schedule, r->diagnostics))
                    : decline(r, "expected a schedule");
}

/* A picture leaves some threads out, and they may stand in the way of its path. */
json_t *serve_class(request *r) {
    const char *schedule = text_of(r, "schedule");
    set_run(r->s, RUN_CLASS, NULL);
    if (!choose_run(r, RUN_CLASS))
        return NULL;
    bool fits = !schedule || uw_debug_take(r->debugger, schedule, r->diagnostics);
    return json_pack("{s:o, s:b}", "runs", list_runs(r->s), "fits", fits);
}

/* ---- Causes ---- */

static uw_aim aim_of(const request *r) {
    return (uw_aim){UW_AIM_STEP, NULL, count_of(r, "step")};
}

json_t *serve_preview(request *r) {
    size_t count = 0;
    const uw_step_range *ranges =
        uw_debug_preview(r->debugger, aim_of(r), is_set(r, "backward"), &count, r->diagnostics);
    json_t *list = ranges ? json_array() : NULL;
    for (size_t i = 0; ranges && i < count; i++)
        json_array_append_new(list,
                              json_pack("[o, o]", json_count(ranges[i].first), json_count(ranges[i].count)));
    return json_pack("{s:o}", "ranges", list);
}

json_t *serve_sort(request *r) {
    return state_after(r, (is_set(r, "backward") ? uw_debug_roll_back : uw_debug_redo)(r->debugger, aim_of(r),
                                                                                       r->diagnostics));
}

/* Goes to just after the step that last wrote a place. */
json_t *serve_writer(request *r) {
    const char *place = text_of(r, "place");
    if (!place)
        return decline(r, "expected a variable");
    const uint64_t *steps = uw_debug_last_write(r->debugger, place, text_of(r, "thread"),
                                                (uint32_t)count_of(r, "level"), r->diagnostics);
    return !steps                 ? NULL
           : *steps == UINT64_MAX ? decline(r, "no step has written it: it still has its first value")
                                  : go_to(r, *steps);
}
