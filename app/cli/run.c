#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"

enum { TRAIL_STEPS_SHOWN = 1000, MOST_OUTPUT_KEPT = 256 << 20 };

static struct {
    optional_count steps;
    const char *mode;
    bool log;
} flags;

static const option own_options[] = {
    {"--steps", "N", COUNT, &flags.steps, "stop after N steps", 0, INT64_MAX},
    {"--mode", "plain|annotated", CHOICE, (void *)&flags.mode,
     "annotated saves what reversal needs, as every trail does", 0, 0},
    {"--log", NULL, FLAG, &flags.log, "show every step, and every choice with its alternatives", 0, 0},
    {0}};

typedef struct {
    FILE *output; /* standard output, or memory for --json */
    size_t written, log_size;
    json_t *log;
    bool escapes; /* keep the program's control characters from the terminal */
    bool line_is_open;
    double deadline; /* 0: none */
    uw_limit limit;  /* why we asked it to stop */
} session;

static void print_output(void *context, const char *text, size_t size) {
    session *s = context;
    s->written += size;
    s->line_is_open = size ? text[size - 1] != '\n' : s->line_is_open;
    if (s->escapes)
        put_lines(s->output, text);
    else
        fwrite(text, 1, size, s->output);
}

static bool keep_going(void *context) {
    session *s = context;
    if (is_interrupted() || (s->output == stdout && ferror(stdout)))
        s->limit = UW_LIMIT_CANCELLED;
    else if (s->deadline > 0 && seconds_now() > s->deadline)
        s->limit = UW_LIMIT_TIME;
    else if (s->output != stdout && s->written + s->log_size / 8 > MOST_OUTPUT_KEPT)
        s->limit = UW_LIMIT_MEMORY;
    return s->limit == UW_LIMIT_NONE;
}

static void log_step(void *context, const uw_log_entry *entry) {
    enum { JSON_BYTES = 2048 }; /* for each statement, roughly */
    session *s = context;
    if (s->log) {
        json_array_append_new(s->log, json_log_entry(entry));
        s->log_size += JSON_BYTES * (entry->alternative_count + 1);
        return;
    }
    bool is_decision = entry->alternative_count > 1 || entry->alternatives->span;
    fputs(s->line_is_open ? "\n" : "", stdout);
    s->line_is_open = false;
    for (size_t i = 0; is_decision && i < entry->alternative_count; i++) {
        const uw_alternative *alternative = &entry->alternatives[i];
        bool is_chosen = strcmp(alternative->statement.thread, entry->step->statement.thread) == 0 &&
                         entry->chosen - alternative->number <= alternative->span;
        set_style(stdout, FAINT);
        printf("%-8s%s ", i ? "" : "choice", is_chosen ? "*" : " ");
        print_alternative(alternative);
        set_style(stdout, PLAIN);
        putchar('\n');
    }
    printf("%6" PRIu64 "  ", entry->step->number);
    print_step_on_line(entry->step);
    putchar('\n');
}

static void print_result(const uw_run_options *options, const uw_run_result *result, const char *trail_path) {
    print_steps(result);
    if (result->message) {
        print_failure(result);
        putchar('\n');
    }
    print_verdict(result->verdict);
    fputs(" after ", stdout);
    put_count(stdout, result->steps, "step");
    if (result->limit)
        printf(": the run stopped because %s", limit_reason(result->limit));
    if (!options->trail)
        printf(" (--seed %" PRIu64 ")", options->seed);
    putchar('\n');
    if (result->edits) {
        fputs("The state was set by hand ", stdout);
        put_count(stdout, result->edits, "time");
        puts(", so the program alone may not do this.");
    }
    if (options->annotated) {
        fputs("The auxiliary store holds ", stdout);
        put_count(stdout, result->saved_bytes, "byte");
        puts(trail_path ? "." : "; add --trail PATH to keep it.");
    }
    if (!result->message && result->globals.count) {
        print_fields(&result->globals);
        putchar('\n');
    }
    suggest("Replay it with: unweave run ", trail_path);
}

static json_t *result_as_json(const uw_run_options *options, const uw_run_result *result, const char *output,
                              const char *trail_path) {
    json_t *answer = json_answer(result->verdict, result->limit);
    json_object_set_new(answer, "steps", json_count(result->steps));
    json_object_set_new(answer, "globals", json_value(&result->globals));
    json_object_set_new(answer, "seconds", json_real(result->seconds));
    json_object_set_new(answer, "output", json_text(output));
    json_object_set_new(answer, "trail", json_text(trail_path));
    if (!options->trail)
        json_object_set_new(answer, "seed", json_count(options->seed));
    if (result->trail)
        json_object_set_new(answer, "schedule", json_text(uw_trail_schedule(result->trail)));
    const session *s = options->context;
    if (s->log)
        json_object_set(answer, "log", s->log);
    if (options->annotated) {
        json_object_set_new(answer, "saved", json_count(result->saved));
        json_object_set_new(answer, "saved_bytes", json_count(result->saved_bytes));
    }
    if (result->edits)
        json_object_set_new(answer, "edits", json_count(result->edits));
    json_add_story(answer, result);
    return answer;
}

static int report(const command *c, const uw_run_options *options, const uw_run_result *result,
                  const char *output, uw_diagnostics *diagnostics) {
    bool saves = result->trail && (c->trail || !options->trail);
    char *trail_path = saves ? save_trail(c, result->trail, diagnostics) : NULL;
    if (c->json)
        json_print(result_as_json(options, result, output, trail_path), diagnostics);
    else
        print_result(options, result, trail_path);
    print_diagnostics(diagnostics);
    bool lost_trail = saves && !trail_path;
    free(trail_path);
    return lost_trail && result->verdict == UW_OK ? STATUS_BAD_INPUT : status_of(result->verdict);
}

static int run_model(const command *c, const uw_model *model, const uw_trail *trail,
                     uw_diagnostics *diagnostics) {
    memory_file output = {0};
    session s = {.output = c->json ? open_memory(&output) : stdout,
                 .log = c->json && flags.log ? json_array() : NULL,
                 .escapes = !c->json && isatty(STDOUT_FILENO),
                 .deadline = c->timeout > 0 ? seconds_now() + c->timeout : 0};
    uw_run_options options = {.seed = seed_of(c),
                              .schedule = c->schedule,
                              .trail = trail,
                              .limit_steps = flags.steps.given,
                              .steps = flags.steps.value,
                              .shown_steps = steps_to_show(c, trail ? TRAIL_STEPS_SHOWN : USUAL_STEPS_SHOWN),
                              .show_success = c->show.given || (trail && !c->json && !flags.log),
                              .keep_trail = c->trail != NULL,
                              .ignore_assertions = c->no_assert,
                              .print = print_output,
                              .keep_going = keep_going,
                              .context = &s,
                              .annotated = flags.mode && strcmp(flags.mode, "annotated") == 0,
                              .log = flags.log ? log_step : NULL};
    print_diagnostics(diagnostics);
    catch_interrupts();
    uw_run_result *result = uw_run(model, &options, diagnostics);
    if (c->json)
        close_memory(&output);
    else if (s.written || flags.log)
        fputs(s.line_is_open ? "\n\n" : "\n", stdout);
    if (result && result->limit == UW_LIMIT_CANCELLED)
        result->limit = s.limit;
    int status = result ? report(c, &options, result, output.text, diagnostics) : reject(c, diagnostics);
    uw_run_result_free(result);
    free(output.text);
    json_decref(s.log);
    return status;
}

static int run_file(const command *c, uw_diagnostics *diagnostics) {
    if (c->seed.given && uw_is_trail_file(c->file))
        return reject_usage(c, "a trail holds its own program and schedule, so --seed does not apply");
    return with_program_or_trail(c, run_model, diagnostics);
}

const verb run_verb = {
    "run",
    "FILE|TRAIL",
    "execute a program once, or replay a saved run",
    own_options,
    "--sequential|--seed|--schedule|--no-assert|--timeout|--trail|--show|--json|" LOAD_OPTIONS,
    run_file};
