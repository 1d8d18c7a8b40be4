/* What `ndseq` found, for people. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "answers/ndseq.h"

enum {
    MOST_OUTCOMES_SHOWN = 10,
    MOST_ITEMS_SHOWN = 32,
    MOST_CONFLICTS_SHOWN = 12,
    WIDEST_STATEMENT = 56,
    WIDEST_PROSE = 100
};

static void print_title(const char *title) {
    put_styled(stdout, BOLD, title);
    putchar('\n');
}

static void print_movers(const uw_ndseq_result *r) {
    size_t width = 0;
    for (size_t i = 0; i < r->mover_count; i++) {
        size_t own = text_width(r->movers[i].statement.text);
        width = own > width && own <= WIDEST_STATEMENT ? own : width;
    }
    for (size_t i = 0; i < r->mover_count; i++) {
        const uw_classed_step *step = &r->movers[i];
        if (i == 0 || step->fork != step[-1].fork) {
            set_style(stdout, BOLD);
            printf("%sMovers in ", i ? "\n" : "");
            put_text(stdout, step->fork->text);
            printf(", line %" PRIu32, step->fork->place.line);
            set_style(stdout, PLAIN);
            putchar('\n');
        }
        printf("%6" PRIu32 "  ", step->statement.place.line);
        style colour = step->moves == UW_MOVES_BOTH_WAYS     ? GREEN
                       : step->moves == UW_MOVES_NEITHER_WAY ? YELLOW
                                                             : CYAN;
        put_spaces(stdout, strlen("right  ") - put_styled(stdout, colour, uw_mover_class_name(step->moves)));
        size_t used = put_text(stdout, step->statement.text);
        put_spaces(stdout, 2 + (used < width ? width - used : 0));
        put_styled(stdout, FAINT, step->reason);
        putchar('\n');
    }
    fputs(r->mover_count ? "\n" : "", stdout);
}

static void print_cut_outcome(const uw_value *outcome) {
    fputs(outcome->count ? "  " : "  (no globals)", stdout);
    for (size_t i = 0; i < outcome->count; i++) {
        uw_value field = outcome->items[i];
        field.count = field.count < MOST_ITEMS_SHOWN ? field.count : MOST_ITEMS_SHOWN;
        printf("%s%s = ", i ? ", " : "", field.name);
        print_value(stdout, &field);
        if (field.count < outcome->items[i].count)
            printf(" and %zu more", outcome->items[i].count - field.count);
    }
    putchar('\n');
}

static void print_outcomes(const char *title, const uw_outcomes *outcomes) {
    size_t shown = outcomes->count < MOST_OUTCOMES_SHOWN ? outcomes->count : MOST_OUTCOMES_SHOWN;
    print_title(title);
    for (size_t i = 0; i < shown; i++)
        print_cut_outcome(&outcomes->items[i]);
    if (!outcomes->total) {
        puts("  none: no run of that reading ends properly");
    } else if (shown < outcomes->total) {
        fputs("  and ", stdout);
        put_count(stdout, outcomes->total - shown, NULL);
        puts(" more");
    }
}

static void print_side(const char *margin, uint64_t step, const uw_statement *statement, const char *does,
                       const char *location) {
    printf("%sline %" PRIu32 ": %s %s ", margin, statement->place.line, statement->thread, does);
    put_styled(stdout, CYAN, location);
    printf(" at step %" PRIu64 "    ", step);
    put_styled(stdout, FAINT, statement->text);
    putchar('\n');
}

void print_conflict_cycle(const uw_ndseq_result *r) {
    if (!r->cycle_length)
        return;
    print_title("The shortest cycle of conflicts, which no order of the threads can keep");
    for (size_t i = 0; i < r->cycle_length && i < MOST_CONFLICTS_SHOWN; i++) {
        const uw_conflict *conflict = &r->cycle[i];
        print_side("         ", conflict->first_step, &conflict->first, conflict->first_does,
                   conflict->location);
        print_side("  before ", conflict->second_step, &conflict->second, conflict->second_does,
                   conflict->location);
    }
    if (r->cycle_length > MOST_CONFLICTS_SHOWN)
        printf("  and %zu more; --json lists them all\n", r->cycle_length - MOST_CONFLICTS_SHOWN);
    putchar('\n');
}

/* Its later lines have their own indentation, so the first is put at its own column. */
static void print_code(const uw_place *place, const char *code) {
    char *copy = must_have(strdup(code));
    put_spaces(stdout, strchr(code, '\n') ? 3 + place->column : 4);
    for (char *rest = copy; rest;) {
        char *line = strsep(&rest, "\n");
        for (char *tab = line; (tab = strchr(tab, '\t')) != NULL;)
            *tab = ' ';
        put_styled(stdout, GREEN, line);
        fputs(rest ? "\n    " : "\n", stdout);
    }
    free(copy);
}

static void print_mends(const uw_ndseq_result *r) {
    for (const uw_mend *mend = r->mends; mend && mend < r->mends + r->mend_count; mend++) {
        print_location(stdout, &mend->place);
        printf("%sone %s %s (verified by the %s method):\n", mend > r->mends ? "or " : "",
               mend->is_star ? "star" : "atomic", r->verdict == UW_RACE ? "mends it" : "rules out any race",
               uw_ndseq_method_name(mend->checked));
        print_code(&mend->place, mend->new_text);
        if (mend->is_star)
            puts("  A star changes no parallel run: it only declares such outcomes allowed. Add it if they "
                 "are.");
        putchar('\n');
    }
}

static void print_run(const char *title, const uw_run_result *run) {
    if (run->shown_count)
        print_title(title);
    print_steps(run);
    if (run->message) {
        print_failure(run);
        putchar('\n');
    }
}

static void print_prose(const char *prose) {
    size_t width = terminal_width(stdout) < WIDEST_PROSE ? terminal_width(stdout) : WIDEST_PROSE;
    char *copy = must_have(strdup(prose));
    size_t column = 0;
    for (char *rest = copy; rest;) {
        const char *word = strsep(&rest, " ");
        bool breaks = is_terminal(stdout) && column && column + 1 + text_width(word) >= width;
        fputs(breaks ? "\n" : column ? " " : "", stdout);
        column = (breaks ? 0 : column + 1) + put_text(stdout, word);
    }
    putchar('\n');
    free(copy);
}

static void print_figures(const uw_ndseq_options *options, const uw_ndseq_result *r) {
    fputs("ndseq: ", stdout);
    print_verdict(r->verdict);
    if (r->verdict == UW_OK && !options->trail)
        fputs(r->method == UW_NDSEQ_STATIC ? " (proved from movers)" : " (every outcome was compared)",
              stdout);
    else if (r->limit && r->limit != UW_LIMIT_STEPS && !uw_verdict_is_violation(r->verdict))
        printf(" (it stopped because %s)", limit_reason(r->limit));
    putchar('\n');
    if (r->runs) {
        put_count(stdout, r->runs, "run");
        printf(" (--seed %" PRIu64 "), ", options->seed);
        put_count(stdout, r->explained, NULL);
        fputs(" explained, ", stdout);
    }
    if (r->parallel_states || r->sequential_states) {
        put_count(stdout, r->parallel_states, NULL);
        fputs(" parallel and ", stdout);
        put_count(stdout, r->sequential_states, "sequential state");
        fputs(", ", stdout);
    }
    printf("%.2f s\n", r->seconds);
}

void print_ndseq_result(const command *c, const uw_ndseq_options *options, const uw_ndseq_result *r,
                        const saved_trails *saved) {
    if (r->method == UW_NDSEQ_STATIC || (r->verdict == UW_INCOMPLETE && !r->parallel))
        print_movers(r);
    if (r->parallel && (!r->sequential || c->show.given))
        print_run("The parallel run", r->parallel);
    if (r->sequential)
        print_run("The sequential run", r->sequential);
    if (r->outcome) {
        print_title(r->verdict == UW_RACE ? "Its outcome, which no sequential run gives" : "Its outcome");
        print_cut_outcome(r->outcome);
    } else if (r->verdict == UW_OK && r->parallel_outcomes.is_complete) {
        print_outcomes("The parallel outcomes", &r->parallel_outcomes);
    }
    bool compares = r->verdict == UW_RACE || (r->verdict == UW_OK && r->parallel_outcomes.is_complete);
    if (compares && r->sequential_outcomes.is_complete)
        print_outcomes("The sequential outcomes", &r->sequential_outcomes);
    fputs(compares || r->outcome ? "\n" : "", stdout);
    if (!r->sequential)
        print_conflict_cycle(r);
    print_mends(r);
    print_prose(r->summary);
    print_figures(options, r);
    suggest("Walk through the parallel run with: unweave debug ", saved->parallel);
    suggest("Walk through the sequential run with: unweave debug ", saved->sequential);
    if (r->verdict == UW_OK && !options->trail &&
        (r->determinism != UW_OK || !r->parallel_outcomes.is_complete))
        suggest("Check the algorithm, without interleavings, with: unweave check --sequential ", c->file);
    if (r->verdict == UW_INCOMPLETE && r->method == UW_NDSEQ_AUTO && r->limit == UW_LIMIT_STEPS)
        puts("To search for longer, add --method exhaustive, --timeout or --memory.");
}
