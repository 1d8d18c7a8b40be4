/* Diagnostics and failures, for people. */
#include <inttypes.h>
#include <string.h>

#include "cli.h"

enum { TAB_WIDTH = 4, MOST_WAITS_SHOWN = 40 };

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

/* The line, and under it a caret at the place. */
static void print_excerpt(FILE *stream, const uw_place *place, style caret) {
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

static void print_thread(const uw_statement *statement) {
    printf("%s %s", statement->role ? "process" : "thread", statement->thread);
    if (statement->role)
        printf(" (%s)", statement->role);
}

static void print_operands(const uw_statement *statement) {
    for (size_t i = 0; i < statement->operand_count; i++) {
        const uw_binding *operand = &statement->operands[i];
        fputs(i ? "; " : "", stdout);
        put_text(stdout, operand->name);
        fputs(" = ", stdout);
        put_styled(stdout, CYAN, operand->value);
    }
}

static void print_waits(const uw_run_result *run) {
    for (size_t i = 0; i < run->waiting_count && i < MOST_WAITS_SHOWN; i++) {
        const uw_statement *wait = &run->waiting[i];
        if (i == 0 || strcmp(wait->thread, wait[-1].thread) != 0) {
            fputs("  ", stdout);
            print_thread(wait);
            bool has_more = i + 1 < run->waiting_count && strcmp(wait->thread, wait[1].thread) == 0;
            puts(has_more ? " waits for any of" : " waits for");
        }
        fputs("    ", stdout);
        print_location(stdout, &wait->place);
        put_text(stdout, wait->text);
        fputs(wait->operand_count ? "    with " : "", stdout);
        print_operands(wait);
        putchar('\n');
    }
    if (run->waiting_count > MOST_WAITS_SHOWN)
        printf("  and %zu more; --json lists them all\n", run->waiting_count - MOST_WAITS_SHOWN);
}

static void print_next_step(const char *title, const uw_step *step) {
    fputs(title, stdout);
    if (step)
        print_step_on_line(step);
    puts(step ? "" : "has left the block, and stops here");
}

static void print_divergence(const uw_divergence *divergence) {
    if (divergence->other_next) {
        puts("\nThe other run:");
        print_steps(divergence->other, main_file);
    } else if (divergence->next) {
        putchar('\n');
    }
    if (divergence->next || divergence->other_next) {
        printf("They part at step %" PRIu64 ":\n", divergence->shared_steps);
        print_next_step("  this run:   ", divergence->next);
        print_next_step("  the other:  ", divergence->other_next);
    }
    if (other_trail_path()) {
        fputs("Replay the other with: unweave run ", stdout);
        put_shell_word(stdout, other_trail_path());
        putchar('\n');
    }
}

void print_failure(const uw_run_result *run) {
    const uw_statement *failure = run->failure;
    if (failure)
        print_location(stdout, &failure->place);
    put_styled(stdout, RED, run->message);
    if (failure && failure->thread) {
        fputs(", in ", stdout);
        print_thread(failure);
    }
    putchar('\n');
    print_waits(run);
    if (!failure)
        return;
    print_excerpt(stdout, &failure->place, RED);
    if (failure->operand_count) {
        fputs("  with ", stdout);
        print_operands(failure);
        putchar('\n');
    }
    for (size_t i = 0; i < failure->note_count; i++)
        print_diagnostic(stdout, &failure->notes[i]);
    if (run->divergence)
        print_divergence(run->divergence);
}

void print_verdict(uw_verdict verdict) {
    put_styled(stdout,
               verdict == UW_OK           ? GREEN
               : verdict == UW_INCOMPLETE ? YELLOW
                                          : RED,
               uw_verdict_name(verdict));
}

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

void set_main_file(const uw_model *model) {
    snprintf(main_file, sizeof main_file, "%s", uw_model_path(model));
}

void print_line_number(const uw_place *place) {
    const char *slash = strrchr(place->file, '/');
    bool is_elsewhere = *main_file && strcmp(place->file, main_file) != 0;
    put_text(stdout, !is_elsewhere ? "line " : slash ? slash + 1 : place->file);
    printf("%s%" PRIu32, is_elsewhere ? ":" : "", place->line);
}

static void print_statement(const uw_statement *statement, const uw_statement *partner) {
    if (statement->place.line) {
        fputs("  ", stdout);
        print_line_number(&statement->place);
    }
    fputs("  ", stdout);
    put_text(stdout, statement->text);
    if (!partner)
        return;
    printf("  to %s", partner->thread);
    print_statement(partner, NULL);
}

void print_alternative(const uw_alternative *alternative) {
    printf("%s:%" PRIu64, alternative->statement.thread, alternative->number);
    if (alternative->span)
        printf("..%" PRIu64, alternative->number + alternative->span);
    print_statement(&alternative->statement, alternative->partner);
    if (alternative->has_value)
        printf("  with %" PRId64, alternative->value);
    if (alternative->span)
        printf("..%" PRId64, (int64_t)((uint64_t)alternative->value + alternative->span));
}

void print_step_on_line(const uw_step *step) {
    put_styled(stdout, BOLD, step->statement.thread);
    if (step->statement.role)
        printf(" (%s)", step->statement.role);
    print_statement(&step->statement, step->partner);
    for (size_t i = 0; i < step->effect_count; i++) {
        put_styled(stdout, FAINT, i ? "; " : "  => ");
        put_styled(stdout, CYAN, step->effects[i]);
    }
}
