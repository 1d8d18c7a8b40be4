/* Errors in the form that Spin's users look for. No line of the model is quoted, since a comment there may
 * hold the very words that a script takes for success. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "spin/spin.h"

void begin_spin_message(FILE *stream, const uw_place *place) {
    fputs("spin: ", stream);
    if (!place->file)
        return;
    put_text(stream, place->file);
    fprintf(stream, ":%" PRIu32 ", ", place->line);
}

void print_spin_diagnostics(const uw_diagnostics *diagnostics) {
    static const char *const words[] = {"Error: ", "warning: ", "note: "};
    static size_t printed; /* The program has one list, which only grows. */
    FILE *stream = stdout;
    for (; printed < uw_diagnostics_count(diagnostics); printed++) {
        const uw_diagnostic *d = uw_diagnostics_get(diagnostics, printed);
        if (d->severity != UW_NOTE) /* Spin's errors go to standard output. */
            stream = d->severity == UW_ERROR ? stdout : stderr;
        fflush(stdout);
        begin_spin_message(stream, &d->place);
        fputs(words[d->severity], stream);
        put_text(stream, d->message);
        if (d->place.line)
            fprintf(stream, " (column %" PRIu32 ")", d->place.column);
        fputc('\n', stream);
    }
}

int reject_as_spin(const uw_diagnostics *diagnostics) {
    print_spin_diagnostics(diagnostics);
    return uw_diagnostics_out_of_memory(diagnostics) ? STATUS_INCOMPLETE : STATUS_BAD_INPUT;
}

void remark(const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fputs("unweave: ", stdout);
    put_text(stdout, text);
    putchar('\n');
}

void remark_on_failure(const uw_run_result *run) {
    const uw_statement *blamed = run->failure ? run->failure : run->has_cycle ? NULL : run->waiting;
    if (blamed && blamed->place.file)
        remark("%s:%" PRIu32 ":%" PRIu32 ": %s", blamed->place.file, blamed->place.line, blamed->place.column,
               run->message);
    else
        remark("%s", run->message);
}

int reject_with(const command *c, char *problem) {
    int status = reject_usage(c, problem);
    free(problem);
    return status;
}

int status_for_scripts(int status) {
    const char *wanted = getenv("UNWEAVE_SPIN_STATUS");
    return wanted && strcmp(wanted, "spin") == 0 ? STATUS_OK : status;
}
