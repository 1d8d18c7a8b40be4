/* How a run failed. */
#include <inttypes.h>
#include <string.h>

#include "common/common.h"

enum { MOST_WAITS_SHOWN = 40 };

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
        print_steps(divergence->other);
    } else if (divergence->next) {
        putchar('\n');
    }
    if (divergence->next || divergence->other_next) {
        printf("They part at step %" PRIu64 ":\n", divergence->shared_steps);
        print_next_step("  this run:   ", divergence->next);
        print_next_step("  the other:  ", divergence->other_next);
    }
    suggest("Replay the other with: unweave run ", other_trail_path());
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
