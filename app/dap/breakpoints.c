/* Each request replaces one set of breakpoints: a source's, the functions', or the data's. */
#include <stdlib.h>
#include <string.h>

#include "dap/dap.h"

typedef const uw_stop_point *point_setter(adapter *a, const json_t *wanted, const char *set,
                                          uw_diagnostics *diagnostics);

static const char *condition_of(const json_t *wanted) {
    const char *condition = json_string_value(json_object_get(wanted, "condition"));
    return condition && *condition ? condition : NULL;
}

static json_t *point_as_json(adapter *a, const uw_stop_point *point, const char *set,
                             const uw_diagnostics *diagnostics) {
    if (!point) {
        const char *why = uw_diagnostics_count(diagnostics) ? uw_diagnostics_get(diagnostics, 0)->message
                                                            : "this is not a breakpoint";
        return json_pack("{s:b, s:o}", "verified", false, "message", json_text(why));
    }
    json_t *object = json_pack("{s:b, s:I}", "verified", true, "id", (json_int_t)point->number);
    /* One on an inline call stays where it was put, though it stops in another file. */
    if (!point->is_watch && (*set == '<' || strcmp(base_name(set), base_name(point->place.file)) == 0)) {
        json_object_set_new(object, "line", json_integer(point->place.line - 1 + a->first_line));
        json_object_set_new(object, "source", source_as_json(a, point->place.file));
    }
    return object;
}

static void replace_set(adapter *a, const char *set, point_setter *setter) {
    const json_t *old = json_object_get(a->points, set);
    for (size_t i = 0; i < json_array_size(old); i++)
        uw_debug_delete(a->console.debugger, (uint32_t)json_integer_value(json_array_get(old, i)));
    const json_t *wanted = json_object_get(a->arguments, "breakpoints");
    json_t *numbers = json_array();
    json_t *results = json_array();
    for (size_t i = 0; i < json_array_size(wanted); i++) {
        uw_diagnostics *diagnostics = must_have(uw_diagnostics_new());
        const uw_stop_point *point = setter(a, json_array_get(wanted, i), set, diagnostics);
        if (point)
            json_array_append_new(numbers, json_integer(point->number));
        json_array_append_new(results, point_as_json(a, point, set, diagnostics));
        uw_diagnostics_free(diagnostics);
    }
    json_object_set_new(a->points, set, numbers);
    answer(a, json_pack("{s:o}", "breakpoints", results));
}

static const uw_stop_point *set_at_line(adapter *a, const json_t *wanted, const char *file,
                                        uw_diagnostics *diagnostics) {
    json_int_t line = json_integer_value(json_object_get(wanted, "line"));
    if (line < a->first_line || line > INT32_MAX)
        return NULL;
    char *location = formatted("%s:%lld", file, (long long)line + 1 - a->first_line);
    const uw_stop_point *point =
        uw_debug_break(a->console.debugger, location, condition_of(wanted), diagnostics);
    free(location);
    return point;
}

static const uw_stop_point *set_at_name(adapter *a, const json_t *wanted, const char *set,
                                        uw_diagnostics *diagnostics) {
    (void)set;
    const char *name = json_string_value(json_object_get(wanted, "name"));
    return name ? uw_debug_break(a->console.debugger, name, condition_of(wanted), diagnostics) : NULL;
}

/* A data id is a frame's id, a space and an expression. */
static const uw_stop_point *set_on_data(adapter *a, const json_t *wanted, const char *set,
                                        uw_diagnostics *diagnostics) {
    (void)set;
    const char *id = json_string_value(json_object_get(wanted, "dataId"));
    char *expression = NULL;
    json_int_t frame = id ? strtoll(id, &expression, 10) : 0;
    if (!id || *expression != ' ' || !focus_on_frame(a, frame))
        return NULL;
    return uw_debug_watch(a->console.debugger, expression + 1, diagnostics);
}

void serve_breakpoints(adapter *a) {
    const json_t *source = json_object_get(a->arguments, "source");
    const char *file =
        item_numbered(a->sources, json_integer_value(json_object_get(source, "sourceReference")));
    file = file ? file : json_string_value(json_object_get(source, "path"));
    if (file)
        replace_set(a, file, set_at_line);
    else
        answer_failure(a, "the source needs a path or a reference");
}

void serve_function_breakpoints(adapter *a) {
    replace_set(a, "<functions>", set_at_name);
}

void serve_data_breakpoints(adapter *a) {
    replace_set(a, "<data>", set_on_data);
}
