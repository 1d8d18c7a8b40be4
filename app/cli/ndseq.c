#include <stdlib.h>
#include <string.h>

#include "answers/ndseq.h"
#include "cli/cli.h"

#define METHODS "auto|exhaustive|dynamic|static"

static struct {
    const char *method;
    word_list observe, unordered;
    optional_count runs, steps, memory;
} flags;

static const option own_options[] = {
    {"--method", METHODS, CHOICE, (void *)&flags.method,
     "compare all outcomes, rearrange sampled runs, or prove it (default: each in turn)", 0, 0},
    {"--observe", "NAME,...", LIST, &flags.observe, "the globals that make an outcome (default: all)", 0, 0},
    {"--unordered", "QUEUE,...", LIST, &flags.unordered, "compare these queues without their order", 0, 0},
    {"--runs", "N", COUNT, &flags.runs, "how many runs to sample (default: 1,000)", 1, INT64_MAX},
    {"--steps", "N", COUNT, &flags.steps, "cut each sampled run at N steps (default: a million)", 1,
     100000000},
    {"--memory", "SIZE", SIZE, &flags.memory,
     "stop at SIZE, such as 500M or 8G (default: 1G; for exhaustive, or with --timeout, most of what is "
     "free)",
     0, 0},
    {0}};

static char *save_as(const command *c, const uw_run_result *run, const char *path, saved_trails *saved,
                     uw_diagnostics *diagnostics) {
    command there = *c;
    there.trail = path;
    char *written = save_trail(&there, run->trail, diagnostics);
    saved->has_lost_one |= !written;
    return written;
}

/* --trail names the run that is new: of a program the parallel one, and of a trail the sequential one. */
static saved_trails save_runs(const command *c, bool is_of_trail, const uw_ndseq_result *r,
                              uw_diagnostics *diagnostics) {
    saved_trails saved = {0};
    if (r->parallel && !is_of_trail)
        saved.parallel = save_as(c, r->parallel, c->trail, &saved, diagnostics);
    if (!r->sequential || saved.has_lost_one)
        return saved;
    char *beside = path_with_ending(is_of_trail ? base_name(c->file) : saved.parallel, ".sequential.uwt");
    saved.sequential =
        save_as(c, r->sequential, is_of_trail && c->trail ? c->trail : beside, &saved, diagnostics);
    free(beside);
    return saved;
}

/* With commas between, to be freed. NULL if there are none. */
static char *joined(word_list words) {
    if (!words.count)
        return NULL;
    memory_file text;
    open_memory(&text);
    for (size_t i = 0; i < words.count; i++)
        fprintf(text.stream, "%s%s", i ? "," : "", words.items[i]);
    return close_memory(&text);
}

static int report(const command *c, const uw_ndseq_options *options, const uw_ndseq_result *result,
                  uw_diagnostics *diagnostics) {
    saved_trails saved = save_runs(c, options->trail != NULL, result, diagnostics);
    if (c->json) {
        json_t *answer = json_ndseq_result(result);
        json_object_set_new(answer, "trail", json_text(options->trail ? saved.sequential : saved.parallel));
        json_object_set_new(answer, "sequential_trail", json_text(saved.sequential));
        if (result->runs)
            json_object_set_new(answer, "seed", json_count(options->seed));
        json_print(answer, diagnostics);
    } else {
        print_ndseq_result(c, options, result, &saved);
    }
    print_diagnostics(diagnostics);
    free(saved.parallel);
    free(saved.sequential);
    return saved.has_lost_one && result->verdict == UW_OK ? STATUS_BAD_INPUT : status_of(result->verdict);
}

static int judge_input(const command *c, const uw_model *model, const uw_trail *trail,
                       uw_diagnostics *diagnostics) {
    char *observe = joined(flags.observe);
    char *unordered = joined(flags.unordered);
    uw_ndseq_options options = {.method = (uw_ndseq_method)choice_number(METHODS, flags.method),
                                .observe = observe,
                                .unordered = unordered,
                                .trail = trail,
                                .runs = flags.runs.value,
                                .seed = seed_of(c),
                                .steps = flags.steps.value,
                                .memory = flags.memory.value,
                                .timeout = c->timeout,
                                .shown_steps = steps_to_show(c, USUAL_STEPS_SHOWN),
                                .ignore_assertions = c->no_assert,
                                .keep_going = until_interrupted};
    print_diagnostics(diagnostics);
    catch_interrupts();
    uw_ndseq_result *result = uw_ndseq(model, &options, diagnostics);
    int status = result ? report(c, &options, result, diagnostics) : reject(c, diagnostics);
    uw_ndseq_result_free(result);
    free(observe);
    free(unordered);
    return status;
}

static int judge_file(const command *c, uw_diagnostics *diagnostics) {
    if (uw_is_trail_file(c->file) && (flags.method || flags.runs.given || flags.steps.given || c->seed.given))
        return reject_usage(c, "a trail is one run, so --method, --runs, --steps and --seed do not apply");
    return with_program_or_trail(c, judge_input, diagnostics);
}

const verb ndseq_verb = {"ndseq",
                         "FILE|TRAIL",
                         "tell a bug in the parallelism from one in the algorithm",
                         own_options,
                         "--seed|--no-assert|--timeout|--trail|--show|--json|--lang",
                         judge_file};
