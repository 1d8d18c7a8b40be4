/* An explanation, for people. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "answers/explanation.h"

enum { MOST_CAUSES = 200, MOST_CAUSES_IN_SHORT = 6, LONGEST_EXPLAINED_UNASKED = 300000 };

void print_causes(const uw_cause *causes, size_t count) {
    if (count > MOST_CAUSES)
        printf("  (%zu earlier ones are left out)\n", count - MOST_CAUSES);
    for (size_t i = count > MOST_CAUSES ? count - MOST_CAUSES : 0; i < count; i++) {
        set_style(stdout, FAINT);
        printf("  %-7s  step %-4" PRIu64 " ", cause_word(&causes[i]), causes[i].step.number);
        set_style(stdout, PLAIN);
        print_step_on_line(&causes[i].step);
        if (causes[i].times > 1) {
            fputs("  (the last of ", stdout);
            put_count(stdout, causes[i].times, NULL);
            putchar(')');
        }
        putchar('\n');
    }
}

static void print_twin_verdict(const uw_run_result *twin, bool of_lasso) {
    if (twin->has_cycle) {
        fputs("can settle into another cycle, of ", stdout);
        put_count(stdout, twin->steps - twin->cycle_start, "step");
    } else {
        fputs(twin->verdict == UW_OK ? "ends well after " : "runs ", stdout);
        put_count(stdout, twin->steps, "step");
        fputs(twin->verdict == UW_OK ? "" : " without failing", stdout);
    }
    fputs(of_lasso ? ", and the property holds on that run" : "", stdout);
}

static void print_pair(const uw_race *race, const uw_run_result *run) {
    fputs("  ", stdout);
    print_step_on_line(&race->first);
    fputs(race->second_is_pending ? "\n    came before this could:\n  " : "\n    came before\n  ", stdout);
    print_step_on_line(&race->second);
    fputs("\nWith the two swapped, the run ", stdout);
    print_twin_verdict(race->twin, run->has_cycle);
    puts(".");
}

/* Cut to the width, at a character's start. Returns the columns used. */
static size_t print_cell(const uw_step *step, size_t width) {
    char text[512];
    const uw_statement *s = &step->statement;
    snprintf(text, sizeof text, "%-5s %3" PRIu32 "  %s%s%s", s->thread, s->place.line, s->text,
             step->effect_count ? "  => " : "", step->effect_count ? step->effects[0] : "");
    bool is_cut = text_width(text) > width;
    for (size_t size = strlen(text);
         is_cut && (text_width(text) + 3 > width || ((unsigned char)text[size - 1] & 0x80));)
        text[--size] = '\0';
    return put_text(stdout, text) + put_text(stdout, is_cut ? "..." : "");
}

static void print_side_by_side(const uw_race *race, const uw_run_result *run) {
    enum { MARGIN = 8, NARROWEST = 24 };
    size_t width = terminal_width(stdout) > MARGIN + 2 * NARROWEST + 3
                       ? (terminal_width(stdout) - MARGIN - 3) / 2
                       : NARROWEST;
    size_t rows = race->twin_count < race->failing_count + 3 ? race->twin_count : race->failing_count + 3;
    rows = rows > race->failing_count ? rows : race->failing_count;
    set_style(stdout, BOLD);
    printf("\n  step  %-*s | its twin\n", (int)width, "this run");
    set_style(stdout, PLAIN);
    uint64_t first = race->failing_count ? race->failing_steps->number : run->steps;
    for (size_t i = 0; i < rows; i++) {
        printf("%6" PRIu64 "  ", first + i);
        size_t used = i < race->failing_count ? print_cell(&race->failing_steps[i], width) : 0;
        put_spaces(stdout, width - used);
        fputs(i < race->twin_count ? " | " : " |", stdout);
        if (i < race->twin_count)
            print_cell(&race->twin_steps[i], width);
        putchar('\n');
    }
    fputs("        ", stdout);
    size_t used = put_text(stdout, first + race->failing_count < run->steps ? "... " : "");
    print_verdict(run->verdict);
    put_spaces(stdout, width - used - strlen(uw_verdict_name(run->verdict)));
    fputs(first + rows < race->twin->steps ? " | ... " : " | ", stdout);
    put_styled(stdout, GREEN,
               race->twin->verdict == UW_OK ? "ok"
               : race->twin->has_cycle      ? "the property holds"
                                            : "no failure");
    putchar('\n');
}

static void print_no_race(const uw_explanation *e) {
    if (e->swaps_tried) {
        fputs(e->run->has_cycle    ? "No single swap of two steps was found to make the property hold: "
              : e->tried_all_swaps ? "No single swap of two steps makes the failure go away: "
                                   : "No single swap of two steps was found to make the failure go away: ",
              stdout);
        put_count(stdout, e->swaps_tried, NULL);
        printf(" %s tried%s.\n", e->swaps_tried == 1 ? "was" : "were",
               e->tried_all_swaps ? "" : ", and there are more");
    } else {
        puts(e->tried_all_swaps ? "No two conflicting steps of this run can be swapped."
                                : "There was no time to try swaps.");
    }
    if (e->is_sequential)
        puts("The bug is sequential: all that led to it lies in one thread.");
}

/* Each stretch of one thread's folded steps becomes one row. */
static void print_folded(const uw_explanation *e) {
    enum { TEXT_SIZE = 64 };
    uw_run_result run = *e->run;
    uw_step *rows = must_have(calloc(run.shown_count + 1, sizeof *rows + TEXT_SIZE));
    size_t count = 0;
    for (size_t i = 0, end = 0; i < run.shown_count; i = end) {
        end = i + 1;
        while (end < run.shown_count && e->folded[i] && e->folded[end] &&
               strcmp(run.shown[end].statement.thread, run.shown[i].statement.thread) == 0)
            end++;
        rows[count] = run.shown[i];
        if (end > i + 1) {
            char *text = (char *)(rows + run.shown_count) + count * TEXT_SIZE;
            snprintf(text, TEXT_SIZE, "(%zu steps, until it cannot move)", end - i);
            rows[count] = (uw_step){.number = run.shown[i].number, .statement = run.shown[i].statement};
            rows[count].statement.text = text;
        }
        count++;
    }
    if (count < run.shown_count) {
        run.steps -= run.shown_count - count;
        run.shown = rows;
        run.shown_count = count;
    }
    print_steps(&run);
    free(rows);
}

void print_explanation(const uw_explanation *e) {
    put_count(stdout, e->run->steps, "step");
    fputs(" and ", stdout);
    put_count(stdout, e->switches, NULL);
    fputs(e->switches == 1 ? " switch of thread" : " switches of thread", stdout);
    if (e->run->steps < e->original_steps || e->switches < e->original_switches) {
        fputs(", down from ", stdout);
        put_count(stdout, e->original_steps, NULL);
        fputs(" and ", stdout);
        put_count(stdout, e->original_switches, NULL);
    }
    puts(":\n");
    print_folded(e);
    print_failure(e->run);
    putchar('\n');
    if (e->cause_count) {
        put_styled(stdout, BOLD, "What led to it");
        putchar('\n');
        print_causes(e->causes, e->cause_count);
        putchar('\n');
    }
    for (size_t i = 0; i < e->race_count; i++) {
        put_styled(stdout, BOLD, i ? "Another race that decides it" : "The deciding race");
        putchar('\n');
        print_pair(&e->races[i], e->run);
        if (i == 0)
            print_side_by_side(e->races, e->run);
        fputs(i + 1 < e->race_count ? "\n" : "", stdout);
    }
    if (!e->race_count)
        print_no_race(e);
}

uw_explanation *explain_briefly(const uw_run_result *run) {
    if (run->steps > LONGEST_EXPLAINED_UNASKED)
        return NULL;
    uw_diagnostics *ignored = uw_diagnostics_new();
    uw_explanation *e =
        ignored ? uw_explain(run->trail, &(uw_explain_options){.quick = true}, ignored) : NULL;
    if (!ignored || uw_diagnostics_out_of_memory(ignored))
        fputs("unweave: warning: out of memory, so the failure is not explained\n", stderr);
    uw_diagnostics_free(ignored);
    return e;
}

static void print_brief_explanation(const uw_explanation *e) {
    if (!e || (!e->cause_count && !e->race_count))
        return;
    if (e->race_count) {
        put_styled(stdout, BOLD, "The deciding race");
        putchar('\n');
        print_pair(e->races, e->run);
    } else {
        put_styled(stdout, BOLD, "What led to it");
        putchar('\n');
        size_t hidden = e->cause_count > MOST_CAUSES_IN_SHORT ? e->cause_count - MOST_CAUSES_IN_SHORT : 0;
        fputs(hidden ? "  ...\n" : "", stdout);
        /* Without numbers, which are not those of the run above. */
        for (size_t i = hidden; i < e->cause_count; i++) {
            fputs("  ", stdout);
            print_step_on_line(&e->causes[i].step);
            putchar('\n');
        }
        if (!e->run->has_cycle || e->swaps_tried)
            print_no_race(e);
    }
    putchar('\n');
}

void print_counterexample(const uw_run_result *run, const uw_explanation *why) {
    print_steps(run);
    print_failure(run);
    putchar('\n');
    print_brief_explanation(why);
}
