/* The requests that look at threads, variables and sources. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dap/dap.h"

/* A frame's id is its thread's, times LEVELS, plus its level. */
enum { LEVELS = 1 << 14, MOST_ITEMS = 10000, LONGEST_SUMMARY = 120 };

/* ---- Sources ---- */

/* Line ends and a byte-order mark aside. */
static bool file_says(const char *path, const char *text) {
    FILE *file = fopen(path, "rb");
    bool same = file != NULL;
    for (int byte = 0; same && (byte = getc(file)) != EOF;) {
        while (*text == '\n' || (unsigned char)*text >= 0x80)
            text++;
        same = byte == '\n' || byte == '\r' || byte >= 0x80 || (*text && byte == *text++);
    }
    if (file)
        fclose(file);
    return same && !text[strspn(text, "\n")];
}

/* A trail holds its own sources, and the files may have changed since. */
json_t *source_as_json(adapter *a, const char *file) {
    const char *text = uw_debug_source(a->console.debugger, file);
    json_t *source = json_pack("{s:o}", "name", json_text(base_name(file)));
    char buffer[PATH_MAX];
    const char *path = realpath(file, buffer);
    if (path && (!a->trail || (text && file_says(path, text))))
        json_object_set_new(source, "path", json_text(path));
    else
        json_object_set_new(source, "sourceReference", json_integer(number_in(a->sources, file)));
    return source;
}

void serve_source(adapter *a) {
    const char *file = item_numbered(a->sources, number_argument(a, "sourceReference"));
    const char *text = file ? uw_debug_source(a->console.debugger, file) : NULL;
    if (text)
        answer(a, json_pack("{s:o}", "content", json_text(text)));
    else
        answer_failure(a, "there is no such source");
}

/* ---- Threads and frames ---- */

static const uw_thread_view *find_thread(const adapter *a, const uw_state_view *view, json_int_t id) {
    const char *name = item_numbered(a->threads, id);
    for (size_t i = 0; name && i < view->thread_count; i++)
        if (strcmp(view->threads[i].name, name) == 0)
            return &view->threads[i];
    return NULL;
}

/* After the last thread has gone, one stands in for the run, so that it can still be walked back. */
void serve_threads(adapter *a) {
    const uw_state_view *view = uw_debug_threads(a->console.debugger, a->console.diagnostics);
    if (!view)
        return;
    json_t *threads = json_array();
    for (const uw_thread_view *thread = view->threads; thread < view->threads + view->thread_count;
         thread++) {
        const char *role = thread->calls->next.role;
        json_array_append_new(threads,
                              json_pack("{s:I, s:o}", "id", number_in(a->threads, thread->name), "name",
                                        json_sprintf("%s%s%s (%s)", thread->name, role ? " " : "",
                                                     role ? role : "", thread->state)));
    }
    if (!view->thread_count)
        json_array_append_new(threads,
                              json_pack("{s:I, s:s}", "id", number_in(a->threads, "0"), "name", "0 (ended)"));
    answer(a, json_pack("{s:o}", "threads", threads));
}

void serve_stack_trace(adapter *a) {
    json_int_t id = number_argument(a, "threadId");
    const uw_state_view *view = uw_debug_threads(a->console.debugger, a->console.diagnostics);
    const uw_thread_view *thread = view ? find_thread(a, view, id) : NULL;
    if (!view || (!thread && (view->thread_count || !item_numbered(a->threads, id)))) {
        answer_failure(a, "there is no such thread now");
        return;
    }
    json_t *frames = json_array();
    size_t first = (size_t)number_argument(a, "startFrame");
    size_t most = number_argument(a, "levels") > 0 ? (size_t)number_argument(a, "levels") : LEVELS;
    for (size_t level = first; thread && level < thread->call_count && level < LEVELS && level - first < most;
         level++) {
        const uw_place *place = &thread->calls[level].next.place;
        json_array_append_new(
            frames, json_pack("{s:I, s:s, s:o, s:I, s:I}", "id", id * LEVELS + (json_int_t)level, "name",
                              thread->calls[level].name, "source", source_as_json(a, place->file), "line",
                              (json_int_t)place->line - 1 + a->first_line, "column",
                              (json_int_t)place->column - 1 + a->first_column));
    }
    if (!thread && !first)
        json_array_append_new(frames, json_pack("{s:I, s:s, s:i, s:i}", "id", id * LEVELS, "name",
                                                "the end of the run", "line", 0, "column", 0));
    answer(a, json_pack("{s:o, s:I}", "stackFrames", frames, "totalFrames",
                        (json_int_t)(thread ? thread->call_count : 1)));
}

bool focus_on_frame(adapter *a, json_int_t id) {
    console *c = &a->console;
    const char *thread = id ? item_numbered(a->threads, id / LEVELS) : c->thread;
    uint32_t level = id ? (uint32_t)(id % LEVELS) : c->level;
    if (!*c->thread) /* Only the globals are left. */
        return true;
    if (!thread)
        answer_failure(a, "there is no such frame");
    if (!thread || !uw_debug_focus(c->debugger, thread, level, c->diagnostics))
        return false;
    if (id)
        set_focus(c, thread, level);
    return true;
}

/* ---- Variables ---- */

static json_t *summary_of(const uw_value *value) {
    char text[LONGEST_SUMMARY + sizeof "..."] = "";
    FILE *stream = must_have(fmemopen(text, LONGEST_SUMMARY + 1, "w"));
    print_value(stream, value);
    fclose(stream);
    if (strlen(text) == LONGEST_SUMMARY)
        memcpy(text + LONGEST_SUMMARY, "...", sizeof "...");
    return json_text(text);
}

static json_int_t add_handle(adapter *a, json_int_t frame, json_t *variables) {
    json_array_append_new(a->handles, json_pack("{s:I, s:o}", "frame", frame, "variables", variables));
    return (json_int_t)json_array_size(a->handles);
}

/* A handle for the parts of a value, or 0 if it has none. `path` is an expression for it, or NULL for a
 * scope. */
static json_int_t open_value(adapter *a, json_int_t frame, const uw_value *value, const char *path) {
    if (value->kind == UW_VALUE_NUMBER || (path && !value->count))
        return 0;
    json_t *variables = json_array();
    for (size_t i = 0; i < value->count && i < MOST_ITEMS; i++) {
        const uw_value *item = &value->items[i];
        json_t *name = value->kind == UW_VALUE_RECORD ? json_text(item->name) : json_sprintf("[%zu]", i);
        json_t *whole =
            json_sprintf("%s%s%s", path ? path : "", path && value->kind == UW_VALUE_RECORD ? "." : "",
                         json_string_value(name));
        json_int_t parts = open_value(a, frame, item, json_string_value(whole));
        json_array_append_new(variables,
                              json_pack("{s:o, s:o, s:o, s:I}", "name", name, "evaluateName", whole, "value",
                                        summary_of(item), "variablesReference", parts));
    }
    return add_handle(a, frame, variables);
}

static json_int_t open_bindings(adapter *a, json_int_t frame, const uw_binding *bindings, size_t count) {
    json_t *variables = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(variables, json_pack("{s:s, s:s, s:s, s:i}", "name", bindings[i].name,
                                                   "evaluateName", bindings[i].name, "value",
                                                   bindings[i].value, "variablesReference", 0));
    return add_handle(a, frame, variables);
}

static void add_scope(json_t *scopes, const char *name, json_int_t handle) {
    json_array_append_new(
        scopes, json_pack("{s:s, s:I, s:b}", "name", name, "variablesReference", handle, "expensive", false));
}

void serve_scopes(adapter *a) {
    json_int_t frame = number_argument(a, "frameId");
    const uw_state_view *view =
        focus_on_frame(a, frame) ? uw_debug_look(a->console.debugger, a->console.diagnostics) : NULL;
    if (!view)
        return;
    const uw_thread_view *thread = find_thread(a, view, frame / LEVELS);
    json_t *scopes = json_array();
    if (thread)
        add_scope(scopes, "Locals", open_value(a, frame, &thread->calls[a->console.level].locals, NULL));
    add_scope(scopes, "Globals", open_value(a, frame, &view->globals, NULL));
    if (view->channel_count)
        add_scope(scopes, "Channels", open_bindings(a, frame, view->channels, view->channel_count));
    if (view->lock_count)
        add_scope(scopes, "Locks", open_bindings(a, frame, view->locks, view->lock_count));
    answer(a, json_pack("{s:o}", "scopes", scopes));
}

static const json_t *requested_handle(const adapter *a) {
    return json_array_get(a->handles, (size_t)number_argument(a, "variablesReference") - 1);
}

void serve_variables(adapter *a) {
    if (requested_handle(a))
        answer(a, json_pack("{s:O}", "variables", json_object_get(requested_handle(a), "variables")));
    else
        answer_failure(a, "there are no such variables now");
}

/* The variable that a request names within a handle, or NULL. */
static json_t *requested_variable(const adapter *a) {
    const json_t *variables = json_object_get(requested_handle(a), "variables");
    for (size_t i = 0; i < json_array_size(variables); i++)
        if (json_equal(json_object_get(json_array_get(variables, i), "name"),
                       json_object_get(a->arguments, "name")))
            return json_array_get(variables, i);
    return NULL;
}

static json_int_t frame_of_handle(const adapter *a) {
    return json_integer_value(json_object_get(requested_handle(a), "frame"));
}

void serve_set_variable(adapter *a) {
    console *c = &a->console;
    json_t *variable = requested_variable(a);
    const char *place = json_string_value(json_object_get(variable, "evaluateName"));
    if (!place || !text_argument(a, "value")) {
        answer_failure(a, "this needs a variable and a value");
        return;
    }
    bool is_set = focus_on_frame(a, frame_of_handle(a)) &&
                  uw_debug_set(c->debugger, place, text_argument(a, "value"), c->diagnostics);
    const uw_value *value = is_set ? uw_debug_evaluate(c->debugger, place, c->diagnostics) : NULL;
    if (!value)
        return;
    json_object_set_new(variable, "value", summary_of(value));
    answer(a, json_pack("{s:o}", "value", summary_of(value)));
    send_event(a, "invalidated", json_object());
}

void serve_data_breakpoint_info(adapter *a) {
    const char *place = requested_handle(a)
                            ? json_string_value(json_object_get(requested_variable(a), "evaluateName"))
                            : text_argument(a, "name");
    json_int_t frame = requested_handle(a) ? frame_of_handle(a) : number_argument(a, "frameId");
    answer(a, json_pack("{s:o, s:s, s:[s]}", "dataId",
                        place ? json_sprintf("%lld %s", (long long)frame, place) : json_null(), "description",
                        place ? place : "there is no such variable", "accessTypes", "write"));
}

/* ---- The console ---- */

/* Standard output is a scratch file. Returns what has been written to it, to be freed, or else why not. */
static char *take_printed(console *c) {
    off_t size = fflush(stdout) == 0 && !ferror(stdout) ? lseek(STDOUT_FILENO, 0, SEEK_CUR) : -1;
    char *text = size < 0 ? formatted("cannot write a scratch file: %s", strerror(errno))
                          : must_have(calloc((size_t)size + 1, 1));
    c->has_failed |= size < 0;
    if (size > 0 && pread(STDOUT_FILENO, text, (size_t)size, 0) == size && text[size - 1] == '\n')
        text[size - 1] = '\0';
    rewind(stdout);
    return text;
}

static void obey_in_console(adapter *a, const char *typed) {
    console *c = &a->console;
    uw_diagnostics *own = c->diagnostics;
    char *line = must_have(strdup(typed));
    obey_line(c, line);
    free(line);
    c->diagnostics = own;
    char *printed = take_printed(c);
    if (c->has_failed)
        answer_failure(a, printed);
    else
        answer(a, json_pack("{s:o, s:i}", "result", json_text(printed), "variablesReference", 0));
    free(printed);
    if (c->has_moved)
        announce_stop(a, uw_debug_status(c->debugger, own), "step");
    if (c->wants_to_quit)
        send_event(a, "terminated", NULL);
}

/* In the editor's console, a command's whole name starts that command; anything else is an expression. */
static bool is_command(const char *typed) {
    size_t size = strcspn(typed, " ");
    for (const console_command *entry = console_commands; entry->name; entry++)
        if (entry->obey && strlen(entry->name) == size && strncmp(typed, entry->name, size) == 0)
            return true;
    return false;
}

void serve_evaluate(adapter *a) {
    const char *expression = text_argument(a, "expression");
    const char *context = text_argument(a, "context");
    json_int_t frame = number_argument(a, "frameId");
    if (!expression)
        answer_failure(a, "there is no expression");
    if (!expression || !focus_on_frame(a, frame))
        return;
    if (context && strcmp(context, "repl") == 0 && is_command(expression)) {
        obey_in_console(a, expression);
        return;
    }
    const uw_value *value = uw_debug_evaluate(a->console.debugger, expression, a->console.diagnostics);
    if (value)
        answer(a, json_pack("{s:o, s:I}", "result", summary_of(value), "variablesReference",
                            open_value(a, frame, value, expression)));
}
