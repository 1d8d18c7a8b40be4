/* A search's outcome, in the lines that scripts look for in pan's. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "spin/spin.h"

static bool is_about_progress(const pan_outcome *o) {
    return o->property && strcmp(o->property, "progress") == 0;
}

/* ---- The error ---- */

static const char *name_of_error(const pan_outcome *o, const uw_run_result *run) {
    bool is_a_process = run->failure && run->failure->thread;
    switch (run->verdict) {
    case UW_DEADLOCK: return "invalid end state";
    case UW_CYCLE: return is_about_progress(o) ? "non-progress cycle" : "acceptance cycle";
    case UW_RUNTIME:
        return strstr(run->message, " is outside ") ? "assertion violated - invalid array index"
                                                    : run->message;
    case UW_CLAIM:
        if (is_a_process)
            return strstr(run->message, "notrace") ? "event_trace error (all events matched)"
                                                   : "event_trace error (no matching event)";
        return strstr(run->message, "reaches its end") ? "end state in claim reached" : "assertion violated";
    default: return "assertion violated";
    }
}

static void remark_on_starving(const uw_property_result *property) {
    if (property->starved_count && property->if_fair != UW_INCOMPLETE)
        remark(property->if_fair == UW_OK ? "with -f, which rules out such cycles, the property holds"
                                          : "-f rules out this cycle, but the property fails all the same");
}

/* The text of `(c -> errors: 0)` must not pass for the count of errors. */
static void put_failed_text(const char *text) {
    for (const char *word = NULL; (word = strstr(text, "errors:")); text = word + strlen("errors")) {
        char *before = formatted("%.*serrors ", (int)(word - text), text);
        put_text(stdout, before);
        free(before);
    }
    put_text(stdout, text);
}

void print_pan_error(const pan_outcome *o) {
    const uw_run_result *run = o->deciding->counterexample;
    const char *name = name_of_error(o, run);
    fputs("pan:1: ", stdout);
    put_text(stdout, name);
    if (run->failure && strcmp(name, "assertion violated") == 0) {
        const char *text = run->failure->text;
        text += strncmp(text, "assert", strlen("assert")) == 0 ? strlen("assert") : 0;
        putchar(' ');
        put_failed_text(text + strspn(text, " "));
    }
    printf(" (at depth %" PRIu64 ")\n", run->has_cycle ? run->cycle_start : run->steps);
    remark_on_failure(run);
    remark_on_starving(o->deciding->properties);
    if (o->property && o->deciding != o->first && o->first->verdict == UW_OK)
        remark("the formula holds, and Spin may not follow the run as far as this error");
}

/* ---- The summary ---- */

static void print_scope(const pan_flags *pan, const pan_outcome *o) {
    if (o->property)
        printf("\tnever claim         \t+ (%s)\n", o->claim_name);
    else
        printf("\tnever claim         \t- (%s)\n", o->has_claims ? "not selected" : "none specified");
    printf("\tassertion violations\t%s\n", pan->no_assertions ? "- (disabled by -A flag)"
                                           : o->property      ? "+ (if within scope of claim)"
                                                              : "+");
    if (pan->safety)
        puts("\tcycle checks       \t- (disabled by -DSAFETY)");
    else /* Scripts look for "acceptance cycle" as an error, so the spaces matter. */
        printf("\t%s \t%s\n", is_about_progress(o) ? "non-progress cycles" : "acceptance   cycles",
               !o->seeks_cycles ? "- (not selected)"
               : pan->fair      ? "+ (fairness enabled)"
                                : "+ (fairness disabled)");
    printf("\tinvalid end states\t%s\n", o->checks_end_states ? "+"
                                         : pan->no_end_states ? "- (disabled by -E flag)"
                                                              : "- (disabled by never claim)");
}

/* Neither a state's size nor the search's depth is measured, but patterns for this line expect numbers. */
static void print_counts(const pan_outcome *o) {
    const uw_run_result *run = o->deciding->counterexample;
    uw_progress totals = o->first->totals;
    uint64_t matched = totals.transitions > totals.states ? totals.transitions - totals.states : 0;
    printf("\nState-vector 0 byte, depth reached %" PRIu64 ", errors: %s\n", run ? run->steps : 0,
           run                             ? "1"
           : o->deciding->verdict == UW_OK ? "0"
                                           : "unknown");
    printf("%9" PRIu64 " states, stored\n%9" PRIu64 " states, matched\n", totals.states, matched);
    printf("%9" PRIu64 " transitions (= stored+matched)\n", totals.states + matched);
    printf("\nStats on memory usage (in Megabytes):\n%9.3f\ttotal actual memory usage\n\n",
           (double)o->memory / (1 << 20));
}

static void print_unreached(const uw_check_result *safety) {
    for (size_t i = 0; i < safety->unreached_count; i++) {
        const uw_statement *s = &safety->unreached[i];
        if (i == 0 || strcmp(s->role, s[-1].role) != 0)
            printf("unreached in %s%s\n", strcmp(s->role, "init") == 0 ? "" : "proctype ", s->role);
        putchar('\t');
        put_text(stdout, s->place.file);
        printf(":%" PRIu32 ", state %" PRIu32 ", \"", s->place.line, s->place.column);
        put_text(stdout, s->text);
        puts("\"");
    }
    fputs(safety->unreached_count ? "\n" : "", stdout);
}

static void remark_on_gaps(const pan_flags *pan, const pan_outcome *o) {
    const uw_check_result *result = o->deciding;
    if (result->verdict == UW_INCOMPLETE) {
        remark("the search is incomplete, because %s; a bug may lie in what is left",
               limit_reason(result->limit));
        if (result->limit == UW_LIMIT_UNSUPPORTED && result->properties->advice)
            remark("%s", result->properties->advice);
    }
    if (result->counterexample && (pan->numbers_trails || (pan->errors.given && pan->errors.value != 1)))
        remark("the search stops at the first error, whatever -c and -e say; there may be more");
    if (!result->counterexample && o->property && !o->seeks_cycles && !pan->safety)
        remark("as in Spin, cycles were not looked for; that takes %s", is_about_progress(o) ? "-l" : "-a");
}

void print_pan_summary(const pan_flags *pan, const pan_outcome *o) {
    bool is_lossy = o->first->store == UW_STORE_BITSTATE || o->first->store == UW_STORE_HASHCOMPACT;
    puts("\n(" VERSION_LINE ")");
    fputs(o->deciding->verdict == UW_OK ? "" : "Warning: Search not completed\n", stdout);
    printf("\n%s search for:\n", !is_lossy                              ? "Full statespace"
                                 : o->first->store == UW_STORE_BITSTATE ? "Bit statespace"
                                                                        : "Hash-Compact");
    print_scope(pan, o);
    print_counts(o);
    if (o->safety && o->deciding->verdict == UW_OK && !pan->no_unreached)
        print_unreached(o->safety);
    printf("pan: elapsed time %.2f seconds\n", o->seconds);
    remark_on_gaps(pan, o);
}
