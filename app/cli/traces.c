#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "answers/traces.h"
#include "cli/cli.h"

enum { USUALLY_LISTED = 20, MOST_TURNS = 1000000 };

static struct {
    bool count, list, regions, matrices, automaton;
    optional_count unroll, steps, memory;
    const char *svg, *axes, *dot, *program;
} flags;

static const option own_options[] = {
    {"--count", NULL, FLAG, &flags.count, "only count; by default the first 20 schedules are shown too", 0,
     0},
    {"--list", NULL, FLAG, &flags.list, "a schedule for every class, and one into every deadlock", 0, 0},
    {"--unroll", "K", COUNT, &flags.unroll, ".pv: each loop makes exactly K turns", 0, MOST_TURNS},
    {"--steps", "N", COUNT, &flags.steps, ".par and Promela: leave out runs of more than N steps", 1,
     INT32_MAX},
    {"--regions", NULL, FLAG, &flags.regions, ".pv: show the forbidden, doomed and unreachable regions", 0,
     0},
    {"--matrices", NULL, FLAG, &flags.matrices, ".pv: show those, and the dead and maximal alive matrices", 0,
     0},
    {"--automaton", NULL, FLAG, &flags.automaton, "show the automaton that has a path for each class", 0, 0},
    {"--dot", "PATH", TEXT, (void *)&flags.dot, "write that automaton for Graphviz", 0, 0},
    {"--program", "PATH", TEXT, (void *)&flags.program,
     ".pv: write it as a program, in Promela or (PATH.c) in C", 0, 0},
    {"--svg", "PATH", TEXT, (void *)&flags.svg, "draw the progress graph of two threads", 0, 0},
    {"--axes", "A,B", TEXT, (void *)&flags.axes, "which two (default: the first that interfere)", 0, 0},
    {"--memory", "SIZE", SIZE, &flags.memory, MEMORY_HELP, 0, 0},
    {0}};

typedef enum { CLASSES, DEADLOCKS, FAILURES, SECTIONS } section;

typedef struct {
    bool json;
    progress_line progress;
    uint64_t listed[SECTIONS];
    size_t sections_opened;
    memory_file outcomes; /* the index of each class's, as JSON */
} listing;

static bool show_progress(void *context, const uw_traces_progress *progress) {
    listing *l = context;
    if (begin_progress(&l->progress, progress->seconds)) {
        fputs(progress->doing, stderr);
        if (progress->found >= 1e18) {
            fprintf(stderr, ", %.3g so far", progress->found);
        } else if (progress->found > 0) {
            fputs(", ", stderr);
            put_count(stderr, (uint64_t)progress->found, NULL);
            fputs(" so far", stderr);
        }
        end_progress(&l->progress);
    }
    return !is_interrupted();
}

/* ---- Schedules, as they come ---- */

static void open_json_sections(listing *l, size_t count) {
    static const char *const openings[] = {"{\"schedules\": [", "], \"deadlock_schedules\": [",
                                           "], \"failure_schedules\": [", "], "};
    for (; l->sections_opened < count; l->sections_opened++)
        print_json_piece(openings[l->sections_opened], l->sections_opened < SECTIONS ? "], " : "");
}

/* A schedule has only digits, blanks and ".:*", so it needs no escaping. */
static bool list_trace(void *context, const uw_trace *trace) {
    static const char *const headings[] = {
        "A schedule for each class:", "A schedule into each deadlock:", "A schedule into each failure:"};
    listing *l = context;
    section s = trace->verdict == UW_OK ? CLASSES : trace->verdict == UW_DEADLOCK ? DEADLOCKS : FAILURES;
    bool is_first = !l->listed[s]++;
    clear_progress(&l->progress);
    if (l->json) {
        open_json_sections(l, s + 1);
        fputs(is_first ? "\"" : ", \"", stdout);
        fwrite(trace->schedule, 1, trace->size, stdout);
        putchar_unlocked('"');
        if (trace->outcome && l->outcomes.stream)
            fprintf(l->outcomes.stream, "%s%" PRIu32, is_first ? "" : ", ", trace->outcome_index);
        return !ferror(stdout);
    }
    if (is_first) {
        fputs(l->sections_opened++ ? "\n" : "", stdout);
        put_styled(stdout, BOLD, headings[s]);
        putchar('\n');
    }
    fputs(trace->size ? "  " : "  (no step)", stdout);
    fwrite(trace->schedule, 1, trace->size, stdout);
    if (trace->outcome && trace->outcome->count) {
        fputs("    gives ", stdout);
        print_fields(trace->outcome);
    } else if (s == FAILURES) {
        printf("    (%s)", uw_verdict_name(trace->verdict));
    }
    putchar_unlocked('\n');
    return !ferror(stdout);
}

/* ---- The rest ---- */

static void finish_json(listing *l, json_t *answer, bool has_outcomes, const uw_diagnostics *diagnostics) {
    if (!flags.list) {
        json_print(answer, diagnostics);
        return;
    }
    open_json_sections(l, SECTIONS + 1);
    if (has_outcomes && fflush(l->outcomes.stream) == 0)
        printf("\"schedule_outcomes\": [%s], ", l->outcomes.text);
    json_print_rest(answer, diagnostics);
}

static int report(const command *c, listing *l, const uw_traces_options *options,
                  const uw_traces_result *result, uw_diagnostics *diagnostics) {
    clear_progress(&l->progress);
    if (!result && !(c->json && l->sections_opened))
        return reject(c, diagnostics);
    if (!result && uw_diagnostics_out_of_memory(diagnostics))
        out_of_memory();
    char *trail_path =
        result && result->counterexample ? save_trail(c, result->counterexample->trail, diagnostics) : NULL;
    traces_report said = {options,
                          c->file,
                          trail_path,
                          flags.count,
                          flags.list,
                          l->sections_opened > 0,
                          l->listed[CLASSES],
                          l->listed[DEADLOCKS]};
    if (c->json)
        finish_json(l, result ? json_traces_result(result, &said) : json_answer(UW_REJECTED, UW_LIMIT_NONE),
                    result && result->outcomes, diagnostics);
    else
        print_traces_result(result, &said);
    print_diagnostics(diagnostics);
    free(trail_path);
    return status_of(result ? result->verdict : UW_REJECTED);
}

static int trace_model(const command *c, const uw_model *model, const uw_trail *none,
                       uw_diagnostics *diagnostics) {
    (void)none;
    bool lists = flags.list || !(flags.count || c->json);
    listing l = {.json = c->json,
                 .progress.is_wanted = is_terminal(stderr) && !(flags.list && is_terminal(stdout))};
    uw_traces_options options = {.unrolls = flags.unroll.given,
                                 .turns = flags.unroll.value,
                                 .steps = flags.steps.value,
                                 .memory = flags.memory.value,
                                 .timeout = c->timeout,
                                 .regions = flags.regions,
                                 .matrices = flags.matrices,
                                 .automaton = flags.automaton,
                                 .svg_path = flags.svg,
                                 .dot_path = flags.dot,
                                 .program_path = flags.program,
                                 .most_listed = flags.list ? UINT64_MAX : USUALLY_LISTED,
                                 .list = lists ? list_trace : NULL,
                                 .progress = show_progress,
                                 .context = &l};
    char *axes = flags.axes ? must_have(strdup(flags.axes)) : NULL;
    char *rest = axes;
    options.axes[0] = strsep(&rest, ",");
    options.axes[1] = rest;
    if (c->json && flags.list)
        open_memory(&l.outcomes);
    print_diagnostics(diagnostics);
    catch_interrupts();
    uw_traces_result *result = uw_traces(model, &options, diagnostics);
    int status = report(c, &l, &options, result, diagnostics);
    if (l.outcomes.stream)
        free(close_memory(&l.outcomes));
    uw_traces_result_free(result);
    free(axes);
    return status;
}

static bool names_two_threads(const char *axes) {
    static const char name[] = "0123456789.";
    size_t first = strspn(axes, name);
    const char *second = axes + first + 1;
    return first && axes[first] == ',' && *second && !second[strspn(second, name)] &&
           (strlen(second) != first || strncmp(axes, second, first) != 0);
}

static int traces_file(const command *c, uw_diagnostics *diagnostics) {
    if (flags.axes && !flags.svg)
        return reject_usage(c, "--axes chooses the threads of a picture, so it needs --svg");
    if (flags.axes && !names_two_threads(flags.axes))
        return reject_usage(c, "--axes takes the names of two different threads, such as 0.1,0.2");
    return with_program(c, trace_model, diagnostics);
}

const verb traces_verb = {"traces",
                          "FILE",
                          "find one schedule for each class of equivalent ones",
                          own_options,
                          "--timeout|--trail|--json|" LOAD_OPTIONS,
                          traces_file};
