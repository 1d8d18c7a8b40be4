/* Places in the source, and the diagnostics about them. */
#include <inttypes.h>
#include <string.h>

#include "common/common.h"

enum { TAB_WIDTH = 4 };

static char main_file[4096];
static size_t printed; /* of the one list of diagnostics in use, which only grows */

void print_location(FILE *stream, const uw_place *place) {
    set_style(stream, BOLD);
    put_text(stream, place->file ? place->file : "unweave");
    if (place->line)
        fprintf(stream, ":%" PRIu32 ":%" PRIu32, place->line, place->column);
    fputs(": ", stream);
    set_style(stream, PLAIN);
}

void print_excerpt(FILE *stream, const uw_place *place, style caret) {
    if (!place->line_text)
        return;
    size_t before = 0;
    size_t marked = 0;
    int margin = fprintf(stream, "%5" PRIu32 " | ", place->line);
    uint32_t column = 1;
    for (const char *at = place->line_text; *at; column++) {
        char character[5] = {*at++};
        for (size_t i = 1; i < 4 && ((unsigned char)*at & 0xc0) == 0x80; i++)
            character[i] = *at++;
        size_t width =
            *character == '\t' ? (size_t)fprintf(stream, "%*s", TAB_WIDTH, "") : put_text(stream, character);
        before += column < place->column ? width : 0;
        marked += column >= place->column && column < place->column + place->width ? width : 0;
    }
    fprintf(stream, "\n%*s", margin, "| ");
    put_spaces(stream, before);
    set_style(stream, caret);
    for (size_t i = 0; i == 0 || i < marked; i++)
        fputc(i ? '~' : '^', stream);
    set_style(stream, PLAIN);
    fputc('\n', stream);
}

void print_diagnostic(FILE *stream, const uw_diagnostic *diagnostic) {
    static const char *const words[] = {"error: ", "warning: ", "note: "};
    static const style styles[] = {RED, YELLOW, CYAN};
    print_location(stream, &diagnostic->place);
    put_styled(stream, styles[diagnostic->severity], words[diagnostic->severity]);
    put_text(stream, diagnostic->message);
    fputc('\n', stream);
    print_excerpt(stream, &diagnostic->place, styles[diagnostic->severity]);
}

void print_diagnostics(const uw_diagnostics *diagnostics) {
    fflush(stdout);
    while (printed < uw_diagnostics_count(diagnostics))
        print_diagnostic(stderr, uw_diagnostics_get(diagnostics, printed++));
}

void begin_new_diagnostics(void) {
    printed = 0;
}

void set_main_file(const uw_model *model) {
    snprintf(main_file, sizeof main_file, "%s", uw_model_path(model));
}

const char *other_file_of(const uw_place *place) {
    return *main_file && strcmp(place->file, main_file) != 0 ? base_name(place->file) : NULL;
}

void print_line_number(const uw_place *place) {
    const char *file = other_file_of(place);
    put_text(stdout, file ? file : "line ");
    printf("%s%" PRIu32, file ? ":" : "", place->line);
}
