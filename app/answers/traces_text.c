/* What `traces` found, for people. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "answers/shapes.h"
#include "answers/traces.h"

enum { USUAL_ARROWS = 60, USUAL_OUTCOMES = 40 };

static void put_decimal(const char *digits, const char *one, const char *many) {
    for (size_t left = strlen(digits); left > 0; left--)
        printf("%c%s", digits[strlen(digits) - left], left % 3 == 1 && left > 1 ? "," : "");
    printf(" %s", strcmp(digits, "1") == 0 ? one : many);
}

static void print_outcomes(const uw_traces_result *result, const traces_report *report) {
    if (!result->outcome_count || !result->outcomes[0].globals.count)
        return;
    put_count(stdout, result->outcome_count, "outcome");
    puts(":");
    for (size_t i = 0; i < result->outcome_count && (report->lists_all || i < USUAL_OUTCOMES); i++) {
        fputs("  ", stdout);
        print_fields(&result->outcomes[i].globals);
        fputs("    in ", stdout);
        put_decimal(result->outcomes[i].classes, "class", "classes");
        putchar('\n');
    }
    puts(!report->lists_all && result->outcome_count > USUAL_OUTCOMES ? "  ... --json has them all\n" : "");
}

static void print_counts(const uw_traces_result *result, const traces_report *report) {
    print_verdict(result->verdict);
    fputs(": ", stdout);
    if (result->classes) {
        put_decimal(result->classes, "class", "classes");
    } else if (result->classes_at_least) {
        fputs("at least ", stdout);
        put_decimal(result->classes_at_least, "class", "classes");
    } else {
        fputs(result->has_loops && result->automaton ? "the automaton has a path for each class"
                                                     : "classes not counted",
              stdout);
    }
    fputs(", ", stdout);
    if (result->deadlocks)
        put_decimal(result->deadlocks, "deadlock", "deadlocks");
    else
        fputs("deadlocks not counted", stdout);
    if (result->failures) {
        fputs(", ", stdout);
        put_count(stdout, result->failures, "statement");
        fputs(" that can fail", stdout);
    }
    if (report->asked->unrolls) {
        fputs("; each loop makes ", stdout);
        put_count(stdout, report->asked->turns, "turn");
    }
    if (result->groups > 1)
        printf("; %" PRIu32 " groups of threads share nothing", result->groups);
    printf(" (%.2f s)\n", result->seconds);
}

bool is_more_than(const char *digits, uint64_t count) {
    return digits && strtoull(digits, NULL, 10) > count;
}

static void print_advice(const uw_traces_result *result, const traces_report *report) {
    if (result->bound) {
        fputs("Some runs go on past ", stdout);
        put_count(stdout, result->bound, "step");
        puts(", and those are left out. --steps N sets the bound.");
    }
    if (result->limit && result->limit != UW_LIMIT_STEPS)
        printf("It stopped because %s.\n", limit_reason(result->limit));
    else if (result->has_loops)
        puts("--unroll K counts and lists the classes in which each loop makes K turns.");
    if (report->has_listed && !report->lists_all &&
        (is_more_than(result->classes, report->classes_listed) ||
         is_more_than(result->deadlocks, report->deadlocks_listed)))
        puts("Only the first schedules are shown; --list gives them all.");
    if (report->has_listed) {
        fputs("Follow one with: unweave run ", stdout);
        put_shell_word(stdout, report->file);
        puts(" --schedule '...'");
    }
}

void print_traces_result(const uw_traces_result *result, const traces_report *report) {
    fputs(report->has_listed ? "\n" : "", stdout);
    for (size_t i = 0; i < result->geometry_count; i++)
        print_geometry(&result->geometries[i], report->asked->matrices);
    if (result->automaton && (report->asked->automaton || result->has_loops))
        print_automaton(result->automaton,
                        report->asked->automaton || report->lists_all ? SIZE_MAX : USUAL_ARROWS);
    print_outcomes(result, report);
    if (result->counterexample && !report->only_counts) {
        print_failure(result->counterexample);
        putchar('\n');
    }
    print_counts(result, report);
    print_advice(result, report);
    suggest(result->verdict == UW_DEADLOCK ? "Replay the deadlock with: unweave run "
                                           : "Replay the failure with: unweave run ",
            report->trail_path);
}
