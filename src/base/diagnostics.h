/* diagnostics.h: collecting errors and warnings. Adding one never fails: if memory runs out, the list
 * says so instead. It keeps copies, so it outlives the sources that it speaks of. */
#ifndef UW_DIAGNOSTICS_H
#define UW_DIAGNOSTICS_H

#include "base/source.h"

enum { UW_MAX_ERRORS = 20, UW_MAX_WARNINGS = 20 }; /* that are listed */

typedef UW_LIST(uw_diagnostic) uw_diagnostic_list;

struct uw_diagnostics {
    uw_arena arena;
    uw_diagnostic_list list;
    uint32_t errors, warnings; /* repeats and those past the limits count too */
    uint32_t listed_errors, listed_warnings;
    bool out_of_memory;
};

#define UW_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

void uw_vreport(uw_diagnostics *diagnostics, uw_severity severity, uw_position at, const char *format,
                va_list arguments) __attribute__((format(printf, 4, 0)));
void uw_error(uw_diagnostics *diagnostics, uw_position at, const char *format, ...) UW_PRINTF(3);
void uw_warning(uw_diagnostics *diagnostics, uw_position at, const char *format, ...) UW_PRINTF(3);
/* An error about a whole file, or about none if `path` is NULL. */
void uw_file_error(uw_diagnostics *diagnostics, const char *path, const char *format, ...) UW_PRINTF(3);
void uw_out_of_memory(uw_diagnostics *diagnostics);

/* Whether another of that kind would still be listed, and so is worth looking for and wording. */
bool uw_wants_more(const uw_diagnostics *diagnostics, uw_severity severity);

/* Runs `job` under uw_arena_try, and returns whether it ended without adding an error.
 * A job that leaves early with no error of its own has run out of memory. */
bool uw_attempt(uw_arena *arena, uw_diagnostics *diagnostics, void (*job)(void *context), void *context);

/* Appends a note for the macro and for each inline call that `at` came through. */
void uw_add_origin_notes(uw_arena *arena, uw_diagnostic_list *list, uw_position at);

#endif
