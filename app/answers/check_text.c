/* What `check` found, for people. */
#include <string.h>

#include "answers/check.h"
#include "answers/scale.h"

enum { MOST_UNREACHED_SHOWN = 20 };

bool has_checked_safety(const uw_check_result *result) {
    return strcmp(result->properties[0].name, "safety") == 0;
}

static void print_unreached(const uw_check_result *result) {
    size_t lines = 0;
    for (size_t i = 0; i < result->unreached_count; i++) {
        const uw_statement *statement = &result->unreached[i];
        if (i > 0 && statement->place.line == statement[-1].place.line &&
            strcmp(statement->place.file, statement[-1].place.file) == 0)
            continue;
        if (lines++ >= MOST_UNREACHED_SHOWN)
            continue;
        fputs(lines == 1 ? "Never reached:\n  " : "  ", stdout);
        print_location(stdout, &statement->place);
        put_text(stdout, statement->text);
        putchar('\n');
    }
    if (lines > MOST_UNREACHED_SHOWN)
        printf("  and %zu more lines; --json lists them all\n", lines - MOST_UNREACHED_SHOWN);
    fputs(lines ? "\n" : "", stdout);
}

static void print_outcomes(const uw_check_result *result) {
    put_count(stdout, result->outcome_count, "outcome");
    printf("%s%s\n", result->properties[0].limit ? " so far" : "", result->outcome_count ? ":" : "");
    for (size_t i = 0; i < result->outcome_count; i++)
        print_outcome(&result->outcomes[i]);
    putchar('\n');
}

static void print_success(const uw_check_options *asked, const char *name) {
    if (strcmp(name, "safety") == 0) {
        printf(" (no %s%sruntime error in any schedule%s)",
               asked->ignore_assertions  ? ""
               : asked->ignore_deadlocks ? "failed assertion or "
                                         : "failed assertion, ",
               asked->ignore_deadlocks ? "" : "deadlock or ",
               asked->ignore_assertions || asked->ignore_deadlocks ? "; the rest was left out" : "");
        return;
    }
    const char *fair = asked->fair ? "weakly fair " : "";
    if (strncmp(name, "ltl", strlen("ltl")) == 0)
        printf(" (it holds on every %srun)", fair);
    else if (strncmp(name, "deterministic", strlen("deterministic")) == 0)
        fputs(" (it holds of every two executions of the block)", stdout);
    else if (strcmp(name, "progress") == 0)
        printf(" (every %scycle has a process at a progress label)", fair);
    else if (strcmp(name, "accept") == 0)
        printf(" (no %srun is at an accept label again and again)", fair);
    else
        printf(" (the claim accepts no %srun)", fair);
}

static void print_remark(const char *remark) {
    if (remark) {
        fputs("\n  ", stdout);
        put_text(stdout, remark);
    }
}

static void print_property(const uw_check_options *asked, const uw_check_result *result,
                           const uw_property_result *property) {
    put_text(stdout, property->name);
    fputs(": ", stdout);
    print_verdict(property->verdict);
    if (property->verdict == UW_OK) {
        print_success(asked, property->name);
        fputs(property->is_vacuous ? ", but vacuously: see the warning" : "", stdout);
    } else if (property->limit == UW_LIMIT_UNSUPPORTED) {
        if (property->states)
            fputs(" (some runs could not be checked)", stdout);
        else
            printf(" (not checked: %s)", limit_reason(property->limit));
    } else if (property->limit == UW_LIMIT_LOSSY) {
        printf(" (it met no violation, but %s, so it may have passed over some)",
               limit_reason(property->limit));
    } else if (property->verdict == UW_INCOMPLETE) {
        printf(" (the search stopped because %s; a bug may lie in what is left)",
               limit_reason(property->limit));
    } else {
        fputs(" after ", stdout);
        put_count(stdout, property->steps, "step");
        fputs(property->has_stopped ? " (the system stops there, and its last state lasts for ever)" : "",
              stdout);
    }
    print_estimate(property, result->store, asked->seed);
    print_remark(property->advice);
    print_remark(property->note);
    putchar('\n');
}

/* The trail is the first violation's. */
static void point_to_other_violations(const uw_check_result *result) {
    const char *shown = NULL;
    for (const uw_property_result *p = result->properties; p < result->properties + result->property_count;
         p++) {
        if (shown && uw_verdict_is_violation(p->verdict)) {
            printf("The run above is for %s. To see another, add --property ", shown);
            put_shell_word(stdout, p->name);
            putchar('\n');
            return;
        }
        shown = uw_verdict_is_violation(p->verdict) ? p->name : shown;
    }
}

static void print_totals(const uw_check_result *result) {
    put_count(stdout, result->totals.states, "state");
    if (result->limit && result->totals.waiting) {
        fputs(" (", stdout);
        put_count(stdout, result->totals.waiting, NULL);
        fputs(" still waiting)", stdout);
    }
    fputs(", ", stdout);
    put_count(stdout, result->totals.transitions, "transition");
    fputs(", ", stdout);
    put_bytes(stdout, result->totals.memory);
    printf(", %.2f s on ", result->totals.seconds);
    if (result->traffic.ranks) {
        put_count(stdout, result->traffic.ranks, "rank");
        fputs(" of ", stdout);
    }
    put_count(stdout, result->threads, "thread");
    putchar('\n');
    print_traffic(result);
}

static void put_option(const char *name, const char *value) {
    printf(" %s", name);
    put_shell_word(stdout, value);
}

static void suggest_testing(const command *c, const uw_check_options *asked, const uw_check_result *result) {
    bool is_too_big = false;
    for (const uw_property_result *p = result->properties; p < result->properties + result->property_count;
         p++)
        is_too_big |= (p->limit == UW_LIMIT_MEMORY || p->limit == UW_LIMIT_TIME) &&
                      (strcmp(p->name, "safety") == 0 ||
                       strncmp(p->name, "deterministic", strlen("deterministic")) == 0);
    if (!is_too_big || result->verdict != UW_INCOMPLETE)
        return;
    fputs("Too big to check? Hunt for its bugs with: unweave test", stdout);
    put_option("", c->file);
    for (size_t i = 0; i < c->defines.count; i++)
        put_option("-D", c->defines.items[i]);
    for (size_t i = 0; i < c->include_dirs.count; i++)
        put_option("-I", c->include_dirs.items[i]);
    if (c->language)
        put_option("--lang ", c->language);
    printf("%s%s%s\n", c->sequential ? " --sequential" : "", c->no_assert ? " --no-assert" : "",
           asked->ignore_deadlocks ? " --no-deadlock" : "");
    if (result->limit == UW_LIMIT_MEMORY && !result->properties[0].estimate && !result->traffic.ranks)
        puts("Or reach more states in the same memory, without a proof: add --store bitstate, or --swarm.");
}

void print_check_result(const command *c, const uw_check_options *asked, const uw_check_result *result,
                        const uw_explanation *why, const char *trail_path) {
    if (result->counterexample)
        print_counterexample(result->counterexample, why);
    print_unreached(result);
    if (asked->outcomes && has_checked_safety(result))
        print_outcomes(result);
    for (size_t i = 0; i < result->property_count; i++)
        print_property(asked, result, &result->properties[i]);
    if (result->totals.states)
        print_totals(result);
    print_checkpoint(result, asked->checkpoint);
    point_to_other_violations(result);
    suggest_testing(c, asked, result);
    if (result->verdict == UW_INCOMPLETE && has_checked_safety(result) &&
        result->properties[0].verdict == UW_OK)
        puts("To ask about safety alone, add --property safety.");
    suggest("Replay it with: unweave run ", trail_path);
    if (trail_path && result->counterexample && result->counterexample->divergence)
        suggest("Is it the parallelism, or the algorithm? Ask: unweave ndseq ", c->file);
    else
        suggest("Explain it with: unweave explain ", trail_path);
}
