/* Simulation and replay: finding the trail, and making the run. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spin/spin.h"

static bool keep_going(void *context) {
    (void)context;
    return !is_interrupted() && !ferror(stdout);
}

static uw_run_options options_for(const spin_request *r, const uw_trail *trail, narrator *n) {
    const spin_display *d = &r->display;
    bool lists_values = d->steps && (d->globals || d->locals);
    return (uw_run_options){.seed = seed_of(&(command){.seed = r->seed}),
                            .trail = trail,
                            .limit_steps = r->most_steps.value > 0,
                            .steps = r->most_steps.value,
                            .keep_going = keep_going,
                            .context = n,
                            .log = trail || d->steps || d->sends || d->receives || d->columns ? narrate_step
                                                                                              : NULL,
                            .lists = !lists_values   ? UW_LIST_PROCESSES
                                     : d->everything ? UW_LIST_EVERYTHING
                                                     : UW_LIST_CHANGES,
                            .print_by = d->no_printf ? NULL : narrate_output,
                            .choose = r->is_interactive ? ask_for_step : NULL};
}

static int run_and_tell(const spin_request *r, const uw_model *model, const uw_trail *trail, narrator *n,
                        uw_diagnostics *diagnostics) {
    uw_run_options options = options_for(r, trail, n);
    if (!r->is_interactive) /* There Ctrl-C must end the wait for an answer. */
        catch_interrupts();
    uw_run_result *run = uw_run(model, &options, diagnostics);
    if (!run)
        return reject_as_spin(diagnostics);
    bool has_run_out = run->verdict == UW_INCOMPLETE && run->limit == UW_LIMIT_STEPS;
    narrate_end(n, run, has_run_out && options.limit_steps && run->steps == options.steps);
    if (r->shows_seed && !trail)
        printf("seed used: %" PRIu64 "\n", options.seed);
    print_spin_diagnostics(diagnostics);
    int status = status_of(run->verdict);
    /* Spin too exits with 1 when a statement fails in a simulation. */
    bool is_spins_success =
        has_run_out || run->verdict == UW_DEADLOCK || (trail && status == STATUS_VIOLATION);
    uw_run_result_free(run);
    return is_spins_success ? status_for_scripts(status) : status;
}

int simulate(const command *c, const spin_request *r, const uw_model *model, const uw_trail *trail,
             uw_diagnostics *diagnostics) {
    narrator n = {.display = &r->display, .is_replay = trail != NULL, .escapes = isatty(STDOUT_FILENO)};
    uw_run_result *start =
        uw_run(model, &(uw_run_options){.limit_steps = true, .lists = UW_LIST_PROCESSES}, diagnostics);
    if (!start)
        return reject_as_spin(diagnostics);
    if (start->limit == UW_LIMIT_MEMORY) {
        uw_run_result_free(start);
        out_of_memory();
    }
    bool is_promela = start->listing.processes != NULL;
    narrate_start(&n, &start->listing);
    uw_run_result_free(start);
    return is_promela ? run_and_tell(r, model, trail, &n, diagnostics)
                      : reject_usage(c, "this trail is not of a Promela model; replay it with 'unweave run'");
}

/* ---- Trails ---- */

/* Spin looks beside the model, but pan writes in the current folder. If there is none, it is Spin's choice.
 */
static char *find_trail(const spin_request *r) {
    char ending[32] = ".trail";
    if (r->trail_number.value)
        snprintf(ending, sizeof ending, "%" PRIu64 ".trail", r->trail_number.value);
    char *paths[] = {formatted("%s%s", r->file, ending), must_have(path_with_ending(r->file, ending)),
                     formatted("%s%s", base_name(r->file), ending)};
    size_t found = 0;
    for (size_t i = sizeof paths / sizeof *paths; i-- > 0;)
        found = access(paths[i], F_OK) == 0 ? i : found;
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        if (i != found)
            free(paths[i]);
    return paths[found];
}

/* Its lines are three numbers, with colons between. */
static bool is_spins_own(const char *path) {
    char line[64] = "";
    struct stat about;
    FILE *file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "r") : NULL;
    if (!file)
        return false;
    bool is_read = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    return is_read && strchr(line, ':') && !line[strspn(line, "-0123456789:\r\n")];
}

static void warn_if_older(const char *trail, const char *model) {
    struct stat of_trail;
    struct stat of_model;
    if (!model || stat(trail, &of_trail) != 0 || stat(model, &of_model) != 0 ||
        of_model.st_mtime <= of_trail.st_mtime)
        return;
    fputs("spin: warning, \"", stdout);
    put_text(stdout, model);
    fputs("\" is newer than ", stdout);
    put_text(stdout, trail);
    puts(", which replays the text that it was made from");
}

static int replay_file(const command *c, const spin_request *r, const char *path,
                       uw_diagnostics *diagnostics) {
    if (access(path, F_OK) != 0) {
        fputs("spin: cannot find trail file ", stdout);
        put_text(stdout, path);
        putchar('\n');
        return STATUS_BAD_INPUT;
    }
    if (is_spins_own(path))
        return reject_with(
            c, formatted("%s was written by Spin, and only Spin can replay it; find the error again with "
                         "'unweave spin -run'",
                         path));
    uw_trail *trail = uw_trail_read(path, diagnostics);
    if (!trail)
        return reject_as_spin(diagnostics);
    warn_if_older(path, r->file);
    int status = simulate(c, r, uw_trail_model(trail), trail, diagnostics);
    uw_trail_free(trail);
    return status;
}

int replay(const command *c, const spin_request *r, uw_diagnostics *diagnostics) {
    char *path = r->trail ? formatted("%s", r->trail) : find_trail(r);
    int status = replay_file(c, r, path, diagnostics);
    free(path);
    return status;
}
