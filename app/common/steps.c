/* A run as a table: a row for each step, a column for each thread. A row has one statement, so it may
 * run on over the empty columns to its right, and columns can be narrower than the statements in them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/common.h"

enum { MOST_COLUMNS = 12, GAP = 2, LONGEST_ALIGNED = 56, ROOM_FOR_EFFECTS = 24 };

typedef struct {
    const uw_statement *columns[MOST_COLUMNS]; /* a statement of each thread */
    size_t column_count;
    bool is_crowded; /* too many threads: each row names its own */
    size_t step_width, line_width, title_width, name_width, text_width;
    size_t stride, effects_at;
} table;

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* By pid, or part by part: 0.2 comes before 0.10. A pid that is used again by another proctype is another
 * column. */
static int compare_threads(const uw_statement *a, const uw_statement *b) {
    char *left = (char *)a->thread;
    char *right = (char *)b->thread;
    while (*left && *right && strchr(".0123456789", *left) && strchr(".0123456789", *right)) {
        unsigned long first = strtoul(left + (*left == '.'), &left, 10);
        unsigned long second = strtoul(right + (*right == '.'), &right, 10);
        if (first != second)
            return first < second ? -1 : 1;
    }
    int order = strcmp(left, right); /* An edit is made by "you". */
    return order ? order : a->role && b->role ? strcmp(a->role, b->role) : 0;
}

static size_t column_of(const table *t, const uw_statement *statement) {
    size_t column = 0;
    while (column < t->column_count && compare_threads(t->columns[column], statement) < 0)
        column++;
    return column;
}

static void format_line(const uw_place *place, char *text, size_t size) {
    const char *file = other_file_of(place);
    *text = '\0';
    if (place->line) /* An edit by hand has none. */
        snprintf(text, size, "%.40s%s%" PRIu32, file ? file : "", file ? ":" : "", place->line);
}

static void measure(table *t, const uw_statement *statement) {
    char line[64];
    format_line(&statement->place, line, sizeof line);
    t->line_width = larger(t->line_width, text_width(line));
    t->text_width = larger(t->text_width, smaller(text_width(statement->text), LONGEST_ALIGNED));
    t->name_width = larger(t->name_width, strlen(statement->thread));
    t->title_width = larger(t->title_width,
                            strlen(statement->thread) + (statement->role ? strlen(statement->role) + 1 : 0));
    size_t column = column_of(t, statement);
    if (column < t->column_count && compare_threads(t->columns[column], statement) == 0)
        return;
    t->is_crowded |= t->column_count == MOST_COLUMNS;
    if (t->is_crowded)
        return;
    for (size_t i = t->column_count++; i > column; i--)
        t->columns[i] = t->columns[i - 1];
    t->columns[column] = statement;
}

static size_t indent_of(const table *t, const uw_statement *statement) {
    return t->is_crowded ? t->title_width + GAP : column_of(t, statement) * t->stride;
}

static void plan(table *t, const uw_run_result *run) {
    for (const uw_step *step = run->shown; step < run->shown + run->shown_count; step++) {
        measure(t, &step->statement);
        if (step->partner)
            measure(t, step->partner);
    }
    t->step_width = larger(t->step_width, (size_t)snprintf(NULL, 0, "%" PRIu64, run->steps - 1));
    size_t width = terminal_width(stdout);
    size_t taken = t->step_width + t->line_width + 2 * (size_t)GAP + t->text_width + ROOM_FOR_EFFECTS;
    size_t share = t->column_count > 1 && width > taken ? (width - taken) / (t->column_count - 1) : 0;
    t->stride = larger(smaller(share, larger(t->text_width, t->title_width) + GAP), t->name_width + GAP + 1);
    if (t->title_width + 1 > t->stride && (t->title_width + 1) * t->column_count < width / 2)
        t->stride = t->title_width + 1;
    for (const uw_step *step = run->shown; step < run->shown + run->shown_count; step++)
        if (step->effect_count)
            t->effects_at =
                larger(t->effects_at, indent_of(t, &step->statement) +
                                          smaller(text_width(step->statement.text), LONGEST_ALIGNED) + GAP);
}

static size_t print_title(const uw_statement *statement, bool with_role) {
    return (size_t)printf("%s%s%s", statement->thread, with_role && statement->role ? " " : "",
                          with_role && statement->role ? statement->role : "");
}

static void print_header(const table *t) {
    bool titles_fit = t->title_width < t->stride;
    for (size_t i = 0; !t->is_crowded && !titles_fit && i < t->column_count; i++) {
        fputs(i ? ", " : "processes: ", stdout);
        print_title(t->columns[i], true);
        fputs(i + 1 == t->column_count ? "\n" : "", stdout);
    }
    set_style(stdout, BOLD);
    printf("%*s  %*s  %s", (int)t->step_width, "step", (int)t->line_width, "line",
           t->is_crowded ? "thread" : "");
    for (size_t i = 0; !t->is_crowded && i < t->column_count; i++) {
        size_t used = print_title(t->columns[i], titles_fit);
        put_spaces(stdout, i + 1 < t->column_count ? t->stride - used : 0);
    }
    set_style(stdout, PLAIN);
    putchar('\n');
}

/* Returns how far past the margin it has come. */
static size_t print_row(const table *t, const char *number, const uw_statement *statement, style emphasis) {
    char line[64];
    format_line(&statement->place, line, sizeof line);
    set_style(stdout, FAINT);
    printf("%*s  ", (int)t->step_width, number);
    put_spaces(stdout, t->line_width - text_width(line));
    put_text(stdout, line);
    put_spaces(stdout, GAP);
    size_t indent = indent_of(t, statement);
    if (t->is_crowded)
        put_spaces(stdout, indent - print_title(statement, true));
    for (size_t at = 0; !t->is_crowded && at < indent; at += t->stride)
        printf("%-*s", (int)t->stride, "|");
    set_style(stdout, PLAIN);
    return indent + put_styled(stdout, emphasis, statement->text);
}

static void print_step(const table *t, const uw_step *step, style emphasis) {
    char number[24];
    snprintf(number, sizeof number, "%" PRIu64, step->number);
    size_t at = print_row(t, number, &step->statement, emphasis);
    for (size_t i = 0; i < step->effect_count; i++) {
        if (i == 0)
            put_spaces(stdout, at + GAP < t->effects_at ? t->effects_at - at : GAP);
        put_styled(stdout, FAINT, i ? "; " : "=> ");
        put_styled(stdout, CYAN, step->effects[i]);
    }
    putchar('\n');
    if (step->partner) {
        print_row(t, "", step->partner, emphasis);
        putchar('\n');
    }
}

static void print_rule(const table *t, const char *text) {
    set_style(stdout, YELLOW);
    for (size_t i = 0; i < t->step_width + GAP + t->line_width; i++)
        putchar('-');
    printf("%*s%s", GAP, "", text);
    set_style(stdout, PLAIN);
    putchar('\n');
}

void print_steps(const uw_run_result *run) {
    if (!run->shown_count)
        return;
    table t = {.step_width = strlen("step"), .line_width = strlen("line")};
    plan(&t, run);
    if (run->shown_count < run->steps) {
        fputs("The last ", stdout);
        put_count(stdout, run->shown_count, NULL);
        fputs(" of ", stdout);
        put_count(stdout, run->steps, "step");
        puts(" (--show all for the rest):");
    }
    print_header(&t);
    for (size_t i = 0; i < run->shown_count; i++) {
        if (run->has_cycle && run->shown[i].number == run->cycle_start)
            print_rule(&t, "the cycle starts here");
        print_step(&t, &run->shown[i], run->failure && i + 1 == run->shown_count ? RED : PLAIN);
    }
    if (run->has_cycle && run->cycle_start < run->steps) {
        char text[64];
        snprintf(text, sizeof text, "and again from step %" PRIu64 ", for ever", run->cycle_start);
        print_rule(&t, text);
    }
    putchar('\n');
}
