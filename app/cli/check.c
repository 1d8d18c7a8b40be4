#include <stdlib.h>
#include <string.h>

#include "answers/check.h"
#include "cli/batch.h"
#include "web/reports.h"

static struct {
    const char *property, *formula, *engine, *store, *checkpoint, *junit, *sarif;
    bool fair, no_deadlock, no_reduce, outcomes, swarm, resume, no_mpi;
    optional_count threads, memory;
    double checkpoint_interval;
} flags;

static const option own_options[] = {
    {"--property", "NAME", TEXT, (void *)&flags.property,
     "only this one: safety, ltl:NAME, never, accept, progress or deterministic", 0, 0},
    {"--ltl", "FORMULA", TEXT, (void *)&flags.formula,
     "check this formula instead, as in '[] (req -> <> ack)'", 0, 0},
    {"--fair", NULL, FLAG, &flags.fair,
     "count only cycles in which every thread that stays able to move does", 0, 0},
    {"--no-deadlock", NULL, FLAG, &flags.no_deadlock, NO_DEADLOCK_HELP, 0, 0},
    {"--outcomes", NULL, FLAG, &flags.outcomes,
     "go on past errors, and list the final values of every good run", 0, 0},
    {"--threads", "N", COUNT, &flags.threads, "search on N threads (default: every core)", 1, UW_MAX_THREADS},
    {"--memory", "SIZE", SIZE, &flags.memory, MEMORY_HELP, 0, 0},
    {"--no-reduce", NULL, FLAG, &flags.no_reduce,
     "store every state, as Spin's unreduced search does, and do not slice", 0, 0},
    {"--engine", ENGINES, CHOICE, (void *)&flags.engine,
     "how to make steps (default: native code for a long search)", 0, 0},
    {"--store", STORES, CHOICE, (void *)&flags.store,
     "how to keep states (default: packed, then tree if memory runs short); the last two are lossy", 0, 0},
    {"--swarm", NULL, FLAG, &flags.swarm,
     "many small lossy searches, each in its own order, until --timeout (default: 60)", 0, 0},
    {"--checkpoint", "PATH", TEXT, (void *)&flags.checkpoint,
     "save the safety search here, at intervals and when it is stopped", 0, 0},
    {"--checkpoint-every", "SECONDS", SECONDS, &flags.checkpoint_interval, "the interval (default: 60)", 0,
     0},
    {"--resume", NULL, FLAG, &flags.resume, "go on from that checkpoint, if there is one", 0, 0},
    {"--no-mpi", NULL, FLAG, &flags.no_mpi, "work alone, even if mpirun or srun started this process", 0, 0},
    {"--junit", "PATH", TEXT, (void *)&flags.junit, "write JUnit XML, with a test for each property", 0, 0},
    {"--sarif", "PATH", TEXT, (void *)&flags.sarif, "write SARIF, with a result for each problem", 0, 0},
    {0}};

typedef struct {
    progress_line line;
    const uw_diagnostics *warnings; /* to be shown as they come; may be NULL */
} watcher;

static bool show_progress(void *context, const uw_progress *progress) {
    watcher *w = context;
    if (w->warnings)
        print_diagnostics(w->warnings);
    if (begin_progress(&w->line, progress->seconds)) {
        put_count(stderr, progress->states, "state");
        fprintf(stderr, ", %.2f million/s, ", (double)progress->states / progress->seconds / 1e6);
        put_count(stderr, progress->waiting, NULL);
        fputs(" waiting, ", stderr);
        put_bytes(stderr, progress->memory);
        end_progress(&w->line);
    }
    return !is_interrupted();
}

/* ---- One file. Of a cluster's ranks, only one speaks: the first that fails, or else the first. ---- */

static void report(batch *b, const uw_check_options *asked, const uw_model *model,
                   const uw_check_result *result) {
    const command *c = &b->command;
    const uw_trail *trail = result->counterexample ? result->counterexample->trail : NULL;
    char *trail_path = trail ? save_batch_trail(b, trail) : NULL;
    if (wants_reports(c))
        b->has_lost_output |= !write_reports(
            c, model, trail, "check", json_check_answer(asked, result, NULL, trail_path), b->diagnostics);
    uw_explanation *why = trail ? explain_briefly(result->counterexample) : NULL;
    if (!c->json)
        print_check_result(c, asked, result, why, trail_path);
    end_file(b, result->verdict, keeps_answers(b) ? json_check_answer(asked, result, why, trail_path) : NULL);
    free(trail_path);
    uw_explanation_free(why);
}

static bool all_succeed(batch *b, uw_cluster *cluster, bool has_failed) {
    bool is_first = false;
    if (uw_cluster_all_succeed(cluster, has_failed, &is_first))
        return true;
    b->speaks = is_first;
    refuse_file(b);
    return false;
}

static void check_model(batch *b, const uw_model *model, uw_cluster *cluster) {
    const command *c = &b->command;
    watcher w = {.line.is_wanted = b->speaks && is_terminal(stderr),
                 .warnings = b->speaks && flags.checkpoint ? b->diagnostics : NULL};
    uw_check_options options = {.property = flags.property,
                                .formula = flags.formula,
                                .ignore_deadlocks = flags.no_deadlock,
                                .ignore_assertions = c->no_assert,
                                .outcomes = flags.outcomes,
                                .threads = (unsigned)flags.threads.value,
                                .memory = flags.memory.value,
                                .timeout = c->timeout,
                                .shown_steps = steps_to_show(c, USUAL_STEPS_SHOWN),
                                .progress = show_progress,
                                .context = &w,
                                .no_reduce = flags.no_reduce,
                                .fair = flags.fair,
                                .engine = (uw_engine)choice_number(ENGINES, flags.engine),
                                .store = (uw_store_kind)choice_number(STORES, flags.store),
                                .swarm = flags.swarm,
                                .seed = flags.swarm ? seed_of(c) : c->seed.value,
                                .checkpoint = flags.checkpoint,
                                .checkpoint_interval = flags.checkpoint_interval,
                                .resume = flags.resume,
                                .cluster = cluster};
    if (!is_interrupted()) /* Catching them forgets an earlier one. */
        catch_interrupts();
    if (b->speaks)
        print_diagnostics(b->diagnostics);
    uw_check_result *result = uw_check(model, &options, b->diagnostics);
    clear_progress(&w.line);
    if (all_succeed(b, cluster, !result) && result && b->speaks)
        report(b, &options, model, result);
    uw_check_result_free(result);
}

/* ---- All the files ---- */

static bool refuses_command(const command *c) {
    const char *for_one_file = c->html            ? "--html"
                               : c->svg           ? "--svg"
                               : flags.checkpoint ? "--checkpoint"
                                                  : NULL;
    for (size_t i = 0; i < c->files.count; i++)
        if (refuses_trail(c, c->files.items[i]))
            return true;
    if (c->files.count > 1 && for_one_file)
        return reject_usage_about(c, for_one_file, "is for one file at a time");
    if (flags.checkpoint_interval > 0 && !flags.checkpoint)
        return reject_usage(c, "--checkpoint-every needs a file to save in: add --checkpoint PATH");
    return false;
}

static int check_files(const command *c, uw_diagnostics *diagnostics) {
    batch b = {.command = *c, .junit = flags.junit, .sarif = flags.sarif};
    uw_cluster *cluster = NULL;
    if (refuses_command(c) || refuses_batch(&b))
        return STATUS_BAD_INPUT;
    if (!flags.no_mpi && !uw_cluster_join(&cluster, diagnostics))
        return reject(c, diagnostics);
    b.speaks = uw_cluster_rank(cluster) == 0;
    int status = STATUS_BAD_INPUT;
    if (!cluster || c->files.count == 1) {
        while (begin_file(&b)) {
            uw_model *model = load_model(&b.command, b.diagnostics);
            if (all_succeed(&b, cluster, !model))
                check_model(&b, model, cluster);
            uw_model_free(model);
        }
        status = end_batch(&b, diagnostics);
    } else if (b.speaks) {
        reject_usage(c, "the ranks of an MPI job check one file at a time");
    }
    fflush(stdout); /* The launcher may end this process as soon as another has ended. */
    uw_cluster_leave(cluster);
    return status;
}

const verb check_verb = {
    "check",
    "FILE...",
    "search every schedule for errors, and for runs that break a property",
    own_options,
    "--no-assert|--sequential|--seed|--timeout|--trail|--html|--svg|--show|--json|" LOAD_OPTIONS,
    check_files};
