#include "base/diagnostics.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ORIGIN_NOTES = 6, LONGEST_MESSAGE = 600 };
/* A macro or an inline can repeat one mistake without end. */
enum { MOST_REPEATS = 500 };

static const uw_diagnostic no_memory = {.severity = UW_ERROR, .message = "out of memory"};

typedef struct {
    uw_diagnostics *diagnostics;
    uw_severity severity;
    uw_position at;
    const char *path, *format;
    va_list arguments;
} report;

uw_diagnostics *uw_diagnostics_new(void) {
    return calloc(1, sizeof(uw_diagnostics));
}

size_t uw_diagnostics_count(const uw_diagnostics *diagnostics) {
    return (size_t)diagnostics->list.count + diagnostics->out_of_memory;
}

const uw_diagnostic *uw_diagnostics_get(const uw_diagnostics *diagnostics, size_t index) {
    return index < diagnostics->list.count ? &diagnostics->list.items[index] : &no_memory;
}

bool uw_diagnostics_out_of_memory(const uw_diagnostics *diagnostics) {
    return diagnostics->out_of_memory;
}

void uw_diagnostics_free(uw_diagnostics *diagnostics) {
    if (diagnostics)
        uw_arena_free(&diagnostics->arena);
    free(diagnostics);
}

void uw_out_of_memory(uw_diagnostics *diagnostics) {
    diagnostics->out_of_memory = true;
    diagnostics->errors++;
}

static void add_note(uw_arena *arena, uw_diagnostic_list *list, uw_position at, const char *message) {
    UW_PUSH(arena, *list, (uw_diagnostic){UW_NOTE, uw_position_place(arena, at), message});
}

void uw_add_origin_notes(uw_arena *arena, uw_diagnostic_list *list, uw_position at) {
    uw_position shown = uw_position_shown(at);
    if (at.macro && (shown.source != at.source || shown.offset != at.offset))
        add_note(arena, list, at, uw_format(arena, "from the macro '%s'", at.macro->name));
    unsigned count = 0;
    for (const uw_expansion *call = at.call; call && count++ < MOST_ORIGIN_NOTES; call = call->use.call)
        add_note(arena, list, uw_position_shown(call->use),
                 uw_format(arena, "in the inline '%s', called here", call->name));
}

static bool is_repeat(const uw_diagnostic_list *list, const uw_diagnostic *added) {
    UW_EACH (old, *list)
        if (old->place.line == added->place.line && old->place.column == added->place.column &&
            strcmp(old->message, added->message) == 0 &&
            (!old->place.file || !added->place.file || strcmp(old->place.file, added->place.file) == 0))
            return true;
    return false;
}

static void add_report(void *context) {
    report *r = context;
    uw_diagnostics *diagnostics = r->diagnostics;
    uw_arena *arena = &diagnostics->arena;
    uw_position shown = uw_position_shown(r->at);
    uw_diagnostic added = {r->severity, uw_position_place(arena, shown),
                           uw_shorten(arena, uw_vformat(arena, r->format, r->arguments), LONGEST_MESSAGE)};
    if (r->path)
        added.place.file = uw_copy(arena, r->path, strlen(r->path));
    if (is_repeat(&diagnostics->list, &added))
        return;
    UW_PUSH(arena, diagnostics->list, added);
    uw_add_origin_notes(arena, &diagnostics->list, r->at);
    if (shown.source && shown.source->included_at.source)
        add_note(arena, &diagnostics->list, shown.source->included_at, "in the file included here");
    if (r->severity == UW_ERROR && ++diagnostics->listed_errors == UW_MAX_ERRORS)
        add_note(arena, &diagnostics->list, (uw_position){0}, "further errors are not listed");
    if (r->severity != UW_ERROR && ++diagnostics->listed_warnings == UW_MAX_WARNINGS)
        add_note(arena, &diagnostics->list, (uw_position){0}, "further warnings are not listed");
}

bool uw_wants_more(const uw_diagnostics *diagnostics, uw_severity severity) {
    if (severity == UW_ERROR)
        return diagnostics->listed_errors < UW_MAX_ERRORS && diagnostics->errors < MOST_REPEATS;
    return diagnostics->listed_warnings < UW_MAX_WARNINGS && diagnostics->warnings < MOST_REPEATS;
}

static void submit(report *r, va_list arguments) {
    uw_diagnostics *diagnostics = r->diagnostics;
    bool is_wanted = uw_wants_more(diagnostics, r->severity);
    diagnostics->errors += r->severity == UW_ERROR;
    diagnostics->warnings += r->severity != UW_ERROR;
    if (!is_wanted)
        return;
    va_copy(r->arguments, arguments);
    if (!uw_arena_try(&diagnostics->arena, add_report, r))
        diagnostics->out_of_memory = true;
    va_end(r->arguments);
}

void uw_vreport(uw_diagnostics *diagnostics, uw_severity severity, uw_position at, const char *format,
                va_list arguments) {
    submit(&(report){.diagnostics = diagnostics, .severity = severity, .at = at, .format = format},
           arguments);
}

void uw_error(uw_diagnostics *diagnostics, uw_position at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    uw_vreport(diagnostics, UW_ERROR, at, format, arguments);
    va_end(arguments);
}

void uw_warning(uw_diagnostics *diagnostics, uw_position at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    uw_vreport(diagnostics, UW_WARNING, at, format, arguments);
    va_end(arguments);
}

void uw_file_error(uw_diagnostics *diagnostics, const char *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    submit(&(report){.diagnostics = diagnostics, .severity = UW_ERROR, .path = path, .format = format},
           arguments);
    va_end(arguments);
}

bool uw_attempt(uw_arena *arena, uw_diagnostics *diagnostics, void (*job)(void *context), void *context) {
    uint32_t errors = diagnostics->errors;
    if (!uw_arena_try(arena, job, context) && diagnostics->errors == errors)
        uw_out_of_memory(diagnostics);
    return diagnostics->errors == errors;
}
