/* Values, and the stacks that save them. */
#include <inttypes.h>

#include "common/report.h"

static void print_items(FILE *stream, const uw_value *whole) {
    for (size_t i = 0; i < whole->count; i++) {
        fputs(i ? ", " : "", stream);
        if (whole->kind == UW_VALUE_RECORD)
            fprintf(stream, "%s = ", whole->items[i].name);
        print_value(stream, &whole->items[i]);
    }
}

void print_value(FILE *stream, const uw_value *value) {
    if (value->kind == UW_VALUE_NUMBER) {
        if (value->symbol)
            fputs(value->symbol, stream);
        else
            fprintf(stream, "%" PRId64, value->number);
        return;
    }
    fputc(value->kind == UW_VALUE_LIST ? '[' : '{', stream);
    print_items(stream, value);
    fputc(value->kind == UW_VALUE_LIST ? ']' : '}', stream);
}

void print_fields(const uw_value *record) {
    print_items(stdout, record);
}

void print_outcome(const uw_value *globals) {
    fputs(globals->count ? "  " : "  (no globals)", stdout);
    print_fields(globals);
    putchar('\n');
}

void print_store(const uw_saved_stack *stacks, size_t count, const char *margin, size_t most) {
    size_t width = 0;
    for (size_t i = 0; i < count; i++)
        width = text_width(stacks[i].name) > width ? text_width(stacks[i].name) : width;
    for (size_t i = 0; i < count; i++) {
        fputs(margin, stdout);
        put_spaces(stdout,
                   width + 1 - put_styled(stdout, stacks[i].is_variable ? PLAIN : BOLD, stacks[i].name));
        fputs(stacks[i].count ? "" : " empty", stdout);
        for (size_t j = 0; j < stacks[i].count && j < most; j++) {
            printf(" (%" PRIu64 ", ", stacks[i].entries[j].id);
            put_styled(stdout, CYAN, stacks[i].entries[j].value);
            putchar(')');
        }
        if (stacks[i].count > most)
            printf(" and %zu older", stacks[i].count - most);
        putchar('\n');
    }
}
