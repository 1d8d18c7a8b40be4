/* A move or a step, on one line. */
#include <inttypes.h>

#include "common/report.h"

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
