#include <inttypes.h>
#include <unistd.h>

#include "cli/cli.h"
#include "console/console.h"

static struct { const char *follow; } flags;

static const option own_options[] = {{"--follow", "TRAIL", TEXT, (void *)&flags.follow,
                                      "follow an old run on this edited program, as far as it fits", 0, 0},
                                     {0}};

static int debug_input(const command *c, const uw_model *model, const uw_trail *trail,
                       uw_diagnostics *diagnostics) {
    uw_trail *old = flags.follow ? uw_trail_read(flags.follow, diagnostics) : NULL;
    console session;
    open_console(&session, stderr);
    uw_debug_options options = {seed_of(c),  c->schedule,       old ? old : trail, c->no_assert,
                                show_output, until_interrupted, &session};
    session.debugger = flags.follow && !old ? NULL : uw_debug_open(model, &options, diagnostics);
    session.options = options;
    uw_trail_free(old);
    if (!session.debugger) {
        close_console(&session);
        return reject(c, diagnostics);
    }
    print_diagnostics(diagnostics);
    if (isatty(STDIN_FILENO))
        printf("'help' lists the commands. New choices are made at random (--seed %" PRIu64 ").\n",
               options.seed);
    catch_interrupts();
    obey_line(&session, (char[]){"info program"});
    bool understood = converse(&session);
    bool is_cut_short = (is_interrupted() || session.has_lacked_memory) && !isatty(STDIN_FILENO);
    close_console(&session);
    return is_cut_short ? STATUS_INCOMPLETE : understood ? STATUS_OK : STATUS_BAD_INPUT;
}

static int debug_file(const command *c, uw_diagnostics *diagnostics) {
    if (flags.follow && (c->schedule || uw_is_trail_file(c->file)))
        return reject_usage(c, "--follow goes with a program, and without --schedule");
    return with_program_or_trail(c, debug_input, diagnostics);
}

const verb debug_verb = {"debug",
                         "FILE|TRAIL",
                         "walk through a run in both directions; commands come from standard input",
                         own_options,
                         "--sequential|--seed|--schedule|--no-assert|" LOAD_OPTIONS,
                         debug_file};
