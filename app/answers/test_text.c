/* What `test` found, for people. */
#include <inttypes.h>

#include "answers/test.h"

enum { MOST_LINES_SHOWN = 12, MOST_OUTCOMES_SHOWN = 100 };

static void put_share(FILE *stream, uint64_t part, uint64_t whole, const char *noun) {
    put_count(stream, part, NULL);
    fputs(" of ", stream);
    put_count(stream, whole, NULL);
    fprintf(stream, " %s", noun);
}

static void print_statements(const char *title, const uw_statement *statements, size_t count,
                             bool lists_all) {
    size_t shown = lists_all || count <= MOST_LINES_SHOWN ? count : MOST_LINES_SHOWN;
    if (!count)
        return;
    puts(title);
    for (size_t i = 0; i < shown; i++) {
        fputs("  ", stdout);
        print_location(stdout, &statements[i].place);
        put_text(stdout, statements[i].text);
        putchar('\n');
    }
    if (shown < count)
        printf("  and %zu more; --coverage lists them all\n", count - shown);
    putchar('\n');
}

static void print_access(const uw_statement *statement) {
    print_line_number(&statement->place);
    fputs("  ", stdout);
    put_text(stdout, statement->text);
}

static void print_pairs(const uw_test_result *result) {
    uint64_t count = result->totals.coverage.pairs;
    fputs(count ? "Writes, and the reads that saw them:\n" : "", stdout);
    for (const uw_covered_pair *pair = result->pairs; pair < result->pairs + count; pair++) {
        printf("  run %-6" PRIu64 " ", pair->run);
        if (pair->write)
            print_access(pair->write);
        fputs(pair->write ? "  =>  " : "(initial value)  =>  ", stdout);
        print_access(pair->read);
        putchar('\n');
    }
    fputs(count ? "\n" : "", stdout);
}

static void print_outcomes(const uw_test_result *result) {
    size_t shown = result->outcome_count < MOST_OUTCOMES_SHOWN ? result->outcome_count : MOST_OUTCOMES_SHOWN;
    put_count(stdout, result->outcome_count, "outcome");
    puts(shown ? " seen:" : " seen");
    for (size_t i = 0; i < shown; i++)
        print_outcome(&result->outcomes[i]);
    if (shown < result->outcome_count)
        printf("  and %zu more; --json lists them all\n", result->outcome_count - shown);
    putchar('\n');
}

static void print_answer(const uw_test_result *result) {
    fputs("test: ", stdout);
    print_verdict(result->verdict);
    if (result->counterexample) {
        fputs(" in run ", stdout);
        put_count(stdout, result->failing_run, NULL);
        printf(" (%s), after ", uw_strategy_name(result->found_by));
        put_count(stdout, result->counterexample->steps, "step");
        if (result->outcomes) {
            fputs("; ", stdout);
            put_share(stdout, result->runs_failed, result->totals.runs, "runs failed");
        }
    } else if (result->verdict == UW_OK) {
        fputs(" (no run failed. That proves nothing: only 'check' tries every schedule)", stdout);
    }
    if (result->limit)
        printf("\n  It stopped because %s.", limit_reason(result->limit));
    if (result->runs_cut && !result->counterexample) {
        fputs("\n  ", stdout);
        put_count(stdout, result->runs_cut, "run");
        fputs(" did not end, and had to be cut; the longest run made ", stdout);
        put_count(stdout, result->longest_run, "step");
        fputs(" (see --steps).", stdout);
    }
    putchar('\n');
}

static void print_totals(const uw_test_result *result, uint64_t seed) {
    const uw_coverage *coverage = &result->totals.coverage;
    fputs("Covered: ", stdout);
    put_share(stdout, coverage->statements_reached, coverage->statements, "statements, ");
    put_share(stdout, coverage->branches_taken, coverage->branches, "branches, ");
    put_count(stdout, coverage->pairs, "write-read pair");
    if (coverage->last_growth) {
        fputs("; it last grew in run ", stdout);
        put_count(stdout, coverage->last_growth, NULL);
    }
    putchar('\n');
    put_count(stdout, result->totals.runs, "run");
    fputs(", ", stdout);
    put_count(stdout, result->totals.steps, "step");
    printf(", %.2f s on ", result->totals.seconds);
    put_count(stdout, result->threads, "thread");
    printf(", with --seed %" PRIu64 "\n", seed);
}

static void print_next_steps(const uw_test_result *result, const test_report *report) {
    if (result->dot) {
        if (result->drawn_run)
            printf("The visibility graph of run %" PRIu64 " is in ", result->drawn_run);
        else
            fputs("No run had a visibility graph. That of one more, fidgeted, is in ", stdout);
        put_shell_word(stdout, report->dot_path);
        putchar('\n');
    }
    suggest("Explain it with: unweave explain ", report->trail_path);
    suggest("Walk through it with: unweave debug ", report->trail_path);
}

void print_test_result(const uw_test_result *result, const test_report *report) {
    if (result->counterexample)
        print_counterexample(result->counterexample, report->why);
    if (report->lists_coverage)
        print_pairs(result);
    if (report->lists_coverage || (result->totals.runs && (!result->counterexample || result->outcomes))) {
        print_statements("Never reached:", result->unreached, result->unreached_count,
                         report->lists_coverage);
        print_statements("Branches never taken:", result->untaken, result->untaken_count,
                         report->lists_coverage);
    }
    if (result->outcomes)
        print_outcomes(result);
    print_answer(result);
    print_totals(result, report->seed);
    print_next_steps(result, report);
}
