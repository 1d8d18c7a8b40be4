#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "heap.h"
#include "shapes.h"

enum { USUALLY_LISTED = 20, USUAL_ARROWS = 60, USUAL_OUTCOMES = 40, MOST_TURNS = 1000000, EXACT_DIGITS = 16 };

static const double progress_delay = 0.5, progress_interval = 0.2;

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
    {"--memory", "SIZE", SIZE, &flags.memory,
     "stop at SIZE, such as 500M or 8G (default: most of what is free)", 0, 0},
    {0}};

typedef enum { CLASSES, DEADLOCKS, FAILURES, SECTIONS } section;

typedef struct {
    bool json, shows_progress;
    double progress_at; /* 0 until it has been shown */
    bool progress_is_open;
    uint64_t listed[SECTIONS];
    size_t sections_opened;
    memory_file outcomes; /* the index of each class's, as JSON */
} listing;

static void clear_progress(listing *l) {
    fputs(l->progress_is_open ? "\r\x1b[K" : "", stderr);
    l->progress_is_open = false;
}

static bool show_progress(void *context, const uw_traces_progress *progress) {
    listing *l = context;
    if (l->shows_progress && progress->seconds > progress_delay &&
        progress->seconds > l->progress_at + progress_interval) {
        l->progress_at = progress->seconds;
        l->progress_is_open = true;
        fprintf(stderr, "\r%s, ", progress->doing);
        if (progress->found >= 1e18) {
            fprintf(stderr, "%.3g so far, ", progress->found);
        } else if (progress->found > 0) {
            put_count(stderr, (uint64_t)progress->found, NULL);
            fputs(" so far, ", stderr);
        }
        fprintf(stderr, "%.0f s\x1b[K", progress->seconds);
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
    if (l->progress_is_open)
        clear_progress(l);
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

/* ---- For people ---- */

static void put_decimal(const char *digits, const char *one, const char *many) {
    for (size_t left = strlen(digits); left > 0; left--)
        printf("%c%s", digits[strlen(digits) - left], left % 3 == 1 && left > 1 ? "," : "");
    printf(" %s", strcmp(digits, "1") == 0 ? one : many);
}

static void print_outcomes(const uw_traces_result *result) {
    if (!result->outcome_count || !result->outcomes[0].globals.count)
        return;
    put_count(stdout, result->outcome_count, "outcome");
    puts(":");
    for (size_t i = 0; i < result->outcome_count && (flags.list || i < USUAL_OUTCOMES); i++) {
        fputs("  ", stdout);
        print_fields(&result->outcomes[i].globals);
        fputs("    in ", stdout);
        put_decimal(result->outcomes[i].classes, "class", "classes");
        putchar('\n');
    }
    puts(!flags.list && result->outcome_count > USUAL_OUTCOMES ? "  ... --json has them all\n" : "");
}

static void print_counts(const uw_traces_result *result) {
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
    if (flags.unroll.given) {
        fputs("; each loop makes ", stdout);
        put_count(stdout, flags.unroll.value, "turn");
    }
    if (result->groups > 1)
        printf("; %" PRIu32 " groups of threads share nothing", result->groups);
    printf(" (%.2f s)\n", result->seconds);
}

static bool is_more_than(const char *digits, uint64_t count) {
    return digits && strtoull(digits, NULL, 10) > count;
}

static void print_advice(const command *c, const listing *l, const uw_traces_result *result) {
    if (result->bound) {
        fputs("Some runs go on past ", stdout);
        put_count(stdout, result->bound, "step");
        puts(", and those are left out. --steps N sets the bound.");
    }
    if (result->limit && result->limit != UW_LIMIT_STEPS)
        printf("It stopped because %s.\n", limit_reason(result->limit));
    else if (result->has_loops)
        puts("--unroll K counts and lists the classes in which each loop makes K turns.");
    if (l->sections_opened && !flags.list &&
        (is_more_than(result->classes, l->listed[CLASSES]) ||
         is_more_than(result->deadlocks, l->listed[DEADLOCKS])))
        puts("Only the first schedules are shown; --list gives them all.");
    if (l->sections_opened) {
        fputs("Follow one with: unweave run ", stdout);
        put_shell_word(stdout, c->file);
        puts(" --schedule '...'");
    }
}

static void print_result(const command *c, const listing *l, const uw_traces_result *result,
                         const char *trail_path) {
    fputs(l->sections_opened ? "\n" : "", stdout);
    for (size_t i = 0; i < result->geometry_count; i++)
        print_geometry(&result->geometries[i], flags.matrices);
    if (result->automaton && (flags.automaton || result->has_loops))
        print_automaton(result->automaton, flags.automaton || flags.list ? SIZE_MAX : USUAL_ARROWS);
    print_outcomes(result);
    if (result->counterexample && !flags.count) {
        print_failure(result->counterexample);
        putchar('\n');
    }
    print_counts(result);
    print_advice(c, l, result);
    if (trail_path) {
        printf("Replay the %s with: unweave run ", result->verdict == UW_DEADLOCK ? "deadlock" : "failure");
        put_shell_word(stdout, trail_path);
        putchar('\n');
    }
}

/* ---- For programs ---- */

/* A string above 2^53, where many readers of JSON would round it. */
static json_t *json_decimal(const char *digits) {
    if (!digits || strlen(digits) > EXACT_DIGITS || is_more_than(digits, UINT64_C(1) << 53))
        return json_text(digits);
    return json_count(strtoull(digits, NULL, 10));
}

static void add_outcomes(json_t *answer, const uw_traces_result *result) {
    json_t *outcomes = json_array();
    json_t *classes = json_array();
    for (size_t i = 0; i < result->outcome_count; i++) {
        json_array_append_new(outcomes, json_value(&result->outcomes[i].globals));
        json_array_append_new(classes, json_decimal(result->outcomes[i].classes));
    }
    json_object_set_new(answer, "outcomes", outcomes);
    json_object_set_new(answer, "outcome_classes", classes);
    json_object_set_new(answer, "failures", json_count(result->failures));
    json_object_set_new(answer, "bound", result->bound ? json_count(result->bound) : json_null());
}

static json_t *result_as_json(const uw_traces_result *result, const char *trail_path) {
    json_t *answer = json_answer(result->verdict, result->limit);
    json_object_set_new(answer, "classes", json_decimal(result->classes));
    if (result->classes_at_least)
        json_object_set_new(answer, "classes_at_least", json_decimal(result->classes_at_least));
    json_object_set_new(answer, "deadlocks", json_decimal(result->deadlocks));
    json_object_set_new(answer, "seconds", json_real(result->seconds));
    if (result->groups)
        json_object_set_new(answer, "groups", json_count(result->groups));
    if (result->outcomes)
        add_outcomes(answer, result);
    if (result->counterexample) {
        json_object_set_new(answer, "schedule", json_text(uw_trail_schedule(result->counterexample->trail)));
        json_object_set_new(answer, "trail", json_text(trail_path));
        json_add_story(answer, result->counterexample);
    }
    json_t *geometries = result->geometry_count ? json_array() : NULL;
    for (size_t i = 0; i < result->geometry_count; i++)
        json_array_append_new(geometries, json_geometry(&result->geometries[i], flags.matrices));
    if (geometries)
        json_object_set_new(answer, "geometry", geometries);
    if (result->automaton && (flags.automaton || result->has_loops))
        json_object_set_new(answer, "automaton", json_automaton(result->automaton));
    return answer;
}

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

static int report(const command *c, listing *l, const uw_traces_result *result, uw_diagnostics *diagnostics) {
    clear_progress(l);
    if (!result && !(c->json && l->sections_opened))
        return reject(c, diagnostics);
    if (!result && uw_diagnostics_out_of_memory(diagnostics))
        out_of_memory();
    char *trail_path =
        result && result->counterexample ? save_trail(c, result->counterexample->trail, diagnostics) : NULL;
    if (c->json)
        finish_json(l, result ? result_as_json(result, trail_path) : json_answer(UW_REJECTED, UW_LIMIT_NONE),
                    result && result->outcomes, diagnostics);
    else
        print_result(c, l, result, trail_path);
    print_diagnostics(diagnostics);
    free(trail_path);
    return status_of(result ? result->verdict : UW_REJECTED);
}

static int trace_model(const command *c, const uw_model *model, char *axes, uw_diagnostics *diagnostics) {
    bool lists = flags.list || !(flags.count || c->json);
    listing l = {.json = c->json,
                 .shows_progress = is_terminal(stderr) && !(flags.list && is_terminal(stdout))};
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
    options.axes[0] = strsep(&axes, ",");
    options.axes[1] = axes;
    if (c->json && flags.list)
        open_memory(&l.outcomes);
    print_diagnostics(diagnostics);
    catch_interrupts();
    uw_traces_result *result = uw_traces(model, &options, diagnostics);
    int status = report(c, &l, result, diagnostics);
    if (l.outcomes.stream)
        free(close_memory(&l.outcomes));
    uw_traces_result_free(result);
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
    if (uw_is_trail_file(c->file))
        return reject_usage(c, "this is a trail; 'unweave run' replays one, and 'traces' takes a program");
    if (flags.axes && !flags.svg)
        return reject_usage(c, "--axes chooses the threads of a picture, so it needs --svg");
    if (flags.axes && !names_two_threads(flags.axes))
        return reject_usage(c, "--axes takes the names of two different threads, such as 0.1,0.2");
    char *axes = flags.axes ? must_have(strdup(flags.axes)) : NULL;
    uw_model *model = load_model(c, diagnostics);
    int status = model ? trace_model(c, model, axes, diagnostics) : reject(c, diagnostics);
    uw_model_free(model);
    free(axes);
    return status;
}

const verb traces_verb = {"traces",
                          "FILE",
                          "find one schedule for each class of equivalent ones",
                          own_options,
                          "--timeout|--trail|--json|" LOAD_OPTIONS,
                          traces_file};
