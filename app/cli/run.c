#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

enum { USUAL_STEPS_SHOWN = 40, TRAIL_STEPS_SHOWN = 1000, MOST_OUTPUT_KEPT = 256 << 20, SEEDS = 1000000 };

static struct {
    optional_count steps;
    const char *mode;
} flags;

static const option own_options[] = {
    {"--steps", "N", COUNT, &flags.steps, "stop after N steps", 0, INT64_MAX},
    {"--mode", "plain", CHOICE, (void *)&flags.mode, "how to execute", 0, 0},
    {0}};

typedef struct {
    FILE *output; /* standard output, or memory for --json */
    size_t written;
    bool escapes; /* keep the program's control characters from the terminal */
    bool line_is_open;
    double deadline; /* 0: none */
    uw_limit limit;  /* why we asked it to stop */
} session;

static void print_output(void *context, const char *text, size_t size) {
    session *s = context;
    s->written += size;
    s->line_is_open = size ? text[size - 1] != '\n' : s->line_is_open;
    if (!s->escapes)
        fwrite(text, 1, size, s->output);
    for (size_t i = 0; s->escapes && i < size; i++) {
        if (text[i] == '\n' || text[i] == '\t')
            fputc(text[i], s->output);
        else
            put_text(s->output, (char[]){text[i], '\0'});
    }
}

static bool keep_going(void *context) {
    session *s = context;
    if (is_interrupted() || (s->output == stdout && ferror(stdout)))
        s->limit = UW_LIMIT_CANCELLED;
    else if (s->deadline > 0 && seconds_now() > s->deadline)
        s->limit = UW_LIMIT_TIME;
    else if (s->output != stdout && (s->written > MOST_OUTPUT_KEPT || ferror(s->output)))
        s->limit = UW_LIMIT_MEMORY;
    return s->limit == UW_LIMIT_NONE;
}

/* Short, so that it is easy to type again. */
static uint64_t fresh_seed(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return ((uint64_t)now.tv_nsec / 1000 + (uint64_t)now.tv_sec * 7919 + (uint64_t)getpid()) % SEEDS;
}

static void print_result(const uw_run_options *options, const uw_run_result *result, const char *main_file,
                         const char *trail_path) {
    print_steps(result, main_file);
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
    if (!result->message && result->globals.count) {
        print_fields(&result->globals);
        putchar('\n');
    }
    if (trail_path) {
        fputs("Replay it with: unweave run ", stdout);
        put_shell_word(stdout, trail_path);
        putchar('\n');
    }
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
    json_add_story(answer, result);
    return answer;
}

static int report(const command *c, const uw_model *model, const uw_run_options *options,
                  const uw_run_result *result, const char *output, uw_diagnostics *diagnostics) {
    bool saves = result->trail && (c->trail || !options->trail);
    char *trail_path = saves ? save_trail(c, result->trail, diagnostics) : NULL;
    if (c->json)
        json_print(result_as_json(options, result, output, trail_path), diagnostics);
    else
        print_result(options, result, uw_model_path(model), trail_path);
    print_diagnostics(diagnostics);
    bool lost_trail = saves && !trail_path;
    free(trail_path);
    return lost_trail && result->verdict == UW_OK ? STATUS_BAD_INPUT : status_of(result->verdict);
}

static int run_model(const command *c, const uw_model *model, const uw_trail *trail,
                     uw_diagnostics *diagnostics) {
    char *output = NULL;
    size_t output_size = 0;
    session s = {.output = c->json ? open_memstream(&output, &output_size) : stdout,
                 .escapes = !c->json && isatty(STDOUT_FILENO),
                 .deadline = c->timeout > 0 ? seconds_now() + c->timeout : 0};
    if (!s.output)
        return reject_usage(c, "out of memory");
    uw_run_options options = {.seed = c->seed.given ? c->seed.value : fresh_seed(),
                              .schedule = c->schedule,
                              .trail = trail,
                              .limit_steps = flags.steps.given,
                              .steps = flags.steps.value,
                              .shown_steps = steps_to_show(c, trail ? TRAIL_STEPS_SHOWN : USUAL_STEPS_SHOWN),
                              .show_success = c->show.given || (trail && !c->json),
                              .keep_trail = c->trail != NULL,
                              .ignore_assertions = c->no_assert,
                              .print = print_output,
                              .keep_going = keep_going,
                              .context = &s};
    print_diagnostics(diagnostics);
    catch_interrupts();
    uw_run_result *result = uw_run(model, &options, diagnostics);
    if (c->json)
        fclose(s.output);
    else if (s.written)
        fputs(s.line_is_open ? "\n\n" : "\n", stdout);
    if (result && result->limit == UW_LIMIT_CANCELLED)
        result->limit = s.limit;
    int status = result ? report(c, model, &options, result, output, diagnostics) : reject(c, diagnostics);
    uw_run_result_free(result);
    free(output);
    return status;
}

static int run_file(const command *c, uw_diagnostics *diagnostics) {
    if (!uw_is_trail_file(c->file)) {
        uw_model *model = load_model(c, diagnostics);
        int status = model ? run_model(c, model, NULL, diagnostics) : reject(c, diagnostics);
        uw_model_free(model);
        return status;
    }
    if (c->schedule || c->seed.given || c->defines.count || c->include_dirs.count || c->language)
        return reject_usage(c, "a trail holds its own program and schedule, so --schedule, --seed, --lang, "
                               "-D and -I do not apply");
    uw_trail *trail = uw_trail_read(c->file, diagnostics);
    int status = trail ? run_model(c, uw_trail_model(trail), trail, diagnostics) : reject(c, diagnostics);
    uw_trail_free(trail);
    return status;
}

const verb run_verb = {"run",
                       "FILE|TRAIL",
                       "execute a program once, or replay a saved run",
                       own_options,
                       "--seed|--schedule|--no-assert|--timeout|--trail|--show|--json|" LOAD_OPTIONS,
                       run_file};
