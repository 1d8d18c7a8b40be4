/* The requests that only look. No answer grows with the length of the run. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "web/web.h"

enum { MOST_THREADS = 200, MOST_MOVES = 100, MOST_CALLS = 8, MOST_LANES = 1000, MOST_ROWS = 1000 };
enum { LONGEST_LINE = 240, LONGEST_VALUE = 2000 };

json_t *list_runs(const session *s) {
    json_t *runs = json_object();
    for (run_kind kind = 0; kind < RUN_KINDS; kind++)
        if (s->runs[kind].model)
            json_object_set_new(runs, run_key(kind), json_count(s->runs[kind].serial));
    return runs;
}

/* An "ok" means less after --no-deadlock, so the page must say that it was given. */
static json_t *options_given(const command *c) {
    char text[LONGEST_VALUE + 1] = "";
    FILE *stream = must_have(fmemopen(text, LONGEST_VALUE, "w"));
    for (size_t i = 0; i < c->defines.count; i++)
        fprintf(stream, " -D%s", c->defines.items[i]);
    fputs(c->no_assert ? " --no-assert" : "", stream);
    fputs(c->sequential ? " --sequential" : "", stream);
    for (const option *o = c->verb->options; is_among("check|test", c->verb->name) && o->name; o++) {
        if (o->kind == FLAG && *(bool *)o->field)
            fprintf(stream, " %s", o->name);
        else if ((o->kind == TEXT || o->kind == CHOICE) && *(const char **)o->field)
            fprintf(stream, " %s %s", o->name, *(const char **)o->field);
        else if (o->kind == COUNT && ((optional_count *)o->field)->given)
            fprintf(stream, " %s %" PRIu64, o->name, ((optional_count *)o->field)->value);
    }
    fclose(stream);
    return json_text(text + (*text != '\0'));
}

json_t *serve_overview(request *r) {
    const uw_model *model = uw_debug_model(r->debugger);
    json_t *sources = json_array();
    const char *file = NULL;
    for (size_t i = 0; (file = uw_debug_file(r->debugger, i)) != NULL; i++)
        json_array_append_new(sources, json_pack("{s:o, s:o}", "file", json_text(file), "text",
                                                 json_text(uw_debug_source(r->debugger, file))));
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:b, s:b, s:s}", "sources", sources, "runs", list_runs(r->s),
                     "results", json_deep_copy(r->s->results), "breakpoints",
                     json_deep_copy(r->s->breakpoints), "options", options_given(r->s->command), "skeleton",
                     uw_model_is_skeleton(model), "sequential_reading",
                     uw_model_has_sequential_reading(model), "version", UW_VERSION);
}

/* ---- The state ---- */

static json_t *standing_of(const uw_run_result *run) {
    json_t *standing = json_answer(run->verdict, UW_LIMIT_NONE);
    json_object_set_new(standing, "steps", json_count(run->steps));
    json_add_story(standing, run);
    return standing;
}

static json_t *thread_as_json(const uw_thread_view *thread) {
    json_t *object = json_statement(&thread->calls->next);
    json_t *calls = json_array();
    for (size_t i = 0; i < thread->call_count && i < MOST_CALLS; i++)
        json_array_append_new(calls, json_text(thread->calls[i].name));
    json_object_del(object, "notes");
    json_object_set_new(object, "width", json_count(thread->calls->next.place.width));
    json_object_set_new(object, "state", json_text(thread->state));
    json_object_set_new(object, "calls", calls);
    return object;
}

static bool add_threads(request *r, json_t *state) {
    const uw_state_view *view = uw_debug_threads(r->debugger, r->diagnostics);
    json_t *threads = json_array();
    for (size_t i = 0; view && i < view->thread_count && i < MOST_THREADS; i++)
        json_array_append_new(threads, thread_as_json(&view->threads[i]));
    json_object_set_new(state, "threads", threads);
    json_object_set_new(state, "thread_count", json_count(view ? view->thread_count : 0));
    return view != NULL;
}

static json_t *row_as_json(const uw_table_row *row) {
    static const char *const kinds[] = {"scalar", "array", "channel", "queue", "lock"};
    json_t *cells = json_array();
    json_t *object = json_pack("{s:s, s:o, s:o, s:o}", "kind", kinds[row->kind], "name", json_text(row->name),
                               "cells", cells, "length", json_count(row->length));
    json_t *before = row->has_changed ? json_array() : NULL;
    for (size_t i = 0; i < row->cell_count; i++) {
        json_array_append_new(cells, json_text(row->cells[i].text));
        json_array_append_new(before, json_text(row->cells[i].before));
    }
    json_object_set_new(object, "before", before);
    if (row->kind == UW_ROW_CHANNEL)
        json_object_set_new(object, "capacity", json_count(row->capacity));
    if (row->thread) {
        json_object_set_new(object, "thread", json_text(row->thread));
        json_object_set_new(object, "level", json_count(row->level));
    }
    return object;
}

static bool add_values(request *r, json_t *state) {
    const uw_table *table = uw_debug_table(r->debugger, r->diagnostics);
    json_t *rows = json_array();
    for (size_t i = 0; table && i < table->count; i++)
        json_array_append_new(rows, row_as_json(&table->rows[i]));
    json_object_set_new(state, "values", rows);
    json_object_set_new(state, "values_are_cut", json_boolean(table && table->is_cut));
    return table != NULL;
}

static void add_moves(request *r, json_t *state) {
    size_t count = 0;
    size_t recorded = 0;
    const uw_alternative *moves = uw_debug_moves(r->debugger, &count, &recorded, r->diagnostics);
    json_t *list = json_array();
    for (size_t i = 0; moves && i < count; i++) {
        json_t *move = i < MOST_MOVES || i == recorded ? json_alternative(&moves[i]) : NULL;
        json_object_del(move, "notes");
        json_object_set_new(move, "recorded", json_boolean(i == recorded));
        json_array_append_new(list, move);
    }
    json_object_set_new(state, "moves", list);
    json_object_set_new(state, "move_count", json_count(count));
}

json_t *state_after(request *r, const uw_debug_stop *stop) {
    static const char *const reasons[] = {"arrived",    "breakpoint", "watchpoint",  "start",    "end",
                                          "record end", "choice",     "interrupted", "long run", "parted"};
    if (!stop)
        return NULL;
    json_t *state = standing_of(&stop->run);
    json_object_set_new(state, "recorded", json_count(stop->recorded));
    json_object_set_new(state, "reason", json_string(reasons[stop->reason]));
    json_object_set_new(state, "note", json_text(stop->note));
    json_object_set_new(state, "focus", json_text(stop->thread));
    if (!add_threads(r, state) || !add_values(r, state)) {
        json_decref(state);
        return NULL;
    }
    add_moves(r, state);
    json_object_set_new(
        state, "edition",
        json_sprintf("%" PRIu64 ".%" PRIu64, r->s->runs[r->kind].serial, uw_debug_edition(r->debugger)));
    return state;
}

json_t *serve_state(request *r) {
    return state_after(r, uw_debug_status(r->debugger, r->diagnostics));
}

json_t *serve_value(request *r) {
    const char *thread = text_of(r, "thread");
    if (!text_of(r, "expression"))
        return decline(r, "expected an expression");
    if (thread && !uw_debug_focus(r->debugger, thread, 0, r->diagnostics))
        return NULL;
    const uw_value *value = uw_debug_evaluate(r->debugger, text_of(r, "expression"), r->diagnostics);
    char text[LONGEST_VALUE + 1] = "";
    FILE *stream = value ? must_have(fmemopen(text, LONGEST_VALUE, "w")) : NULL;
    if (!stream)
        return NULL;
    print_value(stream, value);
    fclose(stream);
    return json_pack("{s:o}", "value", json_text(text));
}

/* ---- The chart ---- */

json_t *serve_outline(request *r) {
    const uw_outline *outline = uw_debug_outline(r->debugger, r->diagnostics);
    if (!outline)
        return NULL;
    json_t *lanes = json_array();
    json_t *samples = json_array();
    for (size_t i = 0; i < outline->lane_count && i < MOST_LANES; i++)
        json_array_append_new(lanes, json_pack("{s:o, s:o}", "thread", json_text(outline->lanes[i].thread),
                                               "proctype", json_text(outline->lanes[i].role)));
    for (size_t i = 0; i < outline->sample_count; i++)
        json_array_append_new(samples, json_text(outline->samples[i]));
    return json_pack("{s:o, s:o, s:o, s:b}", "lanes", lanes, "samples", samples, "ending",
                     standing_of(&outline->ending), "ignores_assertions", outline->ignores_assertions);
}

static void add_holds(json_t *object, const char *key, uw_holds holds) {
    json_t *list = holds.count ? json_array() : NULL;
    for (size_t i = 0; i < holds.count; i++)
        json_array_append_new(list, json_pack("{s:o, s:o}", "lock", json_text(holds.items[i].name), "thread",
                                              json_text(holds.items[i].value)));
    json_object_set_new(object, key, list);
}

static json_t *chart_row_as_json(const uw_chart_row *row) {
    json_t *object = json_step(&row->step);
    json_t *edits = row->edit_count ? json_array() : NULL;
    json_t *links = row->link_count ? json_array() : NULL;
    for (size_t i = 0; i < row->edit_count; i++)
        json_array_append_new(edits, json_text(row->edits[i].statement.text));
    for (size_t i = 0; i < row->link_count; i++)
        json_array_append_new(links, json_pack("{s:b, s:o, s:o}", "sends", row->links[i].is_send, "thread",
                                               json_text(row->links[i].thread), "step",
                                               json_count(row->links[i].step)));
    json_object_del(object, "notes");
    json_object_set_new(object, "edits", edits);
    json_object_set_new(object, "links", links);
    add_holds(object, "held_before", row->held_before);
    add_holds(object, "held_after", row->held_after);
    return object;
}

json_t *chart_rows(request *r, uint64_t first, size_t most) {
    size_t count = 0;
    const uw_chart_row *rows = uw_debug_chart(r->debugger, first, most, &count, r->diagnostics);
    json_t *list = rows ? json_array() : NULL;
    for (size_t i = 0; rows && i < count; i++)
        json_array_append_new(list, chart_row_as_json(&rows[i]));
    return list;
}

json_t *serve_chart(request *r) {
    uint64_t count = count_of(r, "count");
    return json_pack("{s:o}", "rows",
                     chart_rows(r, count_of(r, "first"), count < MOST_ROWS ? count : MOST_ROWS));
}

/* ---- The annotated and the inverted program ---- */

/* A long stack of identifiers loses its middle, between two commas. */
static json_t *shortened_line(char *line) {
    size_t size = strlen(line);
    char *cut = size > LONGEST_LINE ? strchr(line + LONGEST_LINE / 2, ',') : NULL;
    const char *rest = cut ? strchr(line + size - LONGEST_LINE / 3, ',') : NULL;
    if (rest && rest - cut > (ptrdiff_t)strlen(",..."))
        memmove(mempcpy(cut, ",...", strlen(",...")), rest, strlen(rest) + 1);
    return json_text(line);
}

json_t *annotated_lines(request *r, bool inverted) {
    const uw_annotation *annotation = uw_debug_annotate(
        r->debugger, &(uw_annotate_options){.inverted = inverted, .positions = true}, r->diagnostics);
    char *program = annotation ? must_have(strdup(annotation->program)) : NULL;
    json_t *lines = program ? json_array() : NULL;
    for (char *rest = program; rest && *rest;)
        json_array_append_new(lines, shortened_line(strsep(&rest, "\n")));
    free(program);
    return lines;
}

json_t *serve_annotation(request *r) {
    return json_pack("{s:o}", "lines", annotated_lines(r, is_set(r, "inverted")));
}
