#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"
#include "web/reports.h"
#include "web/web.h"

#ifdef __APPLE__
#define OPENER "open"
#else
#define OPENER "xdg-open"
#endif

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it. */

static struct {
    optional_count port;
    bool no_open;
} flags;

static const option own_options[] = {
    {"--port", "N", COUNT, &flags.port, "listen on this port of 127.0.0.1 (default: any that is free)", 1,
     UINT16_MAX},
    {"--no-open", NULL, FLAG, &flags.no_open, "only print the address; do not start a browser", 0, 0},
    {0}};

/* In a group of its own, so that Ctrl-C here does not close its windows. Returns its pid, or 0. */
static pid_t start_browser(const char *address) {
    const char *browser = getenv("BROWSER");
    char *words[] = {(char *)(browser && *browser ? browser : OPENER), (char *)address, NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&files, descriptor, "/dev/null", O_RDWR, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    pid_t child = 0;
    bool has_started = posix_spawnp(&child, *words, &files, &attributes, words, environ) == 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return has_started ? child : 0;
}

static void wait_for_interrupt(pid_t browser) {
    enum { MICROSECONDS_BETWEEN_LOOKS = 50000 };
    bool has_failed = !browser && !flags.no_open;
    while (!is_interrupted()) {
        int status = 0;
        if (browser && waitpid(browser, &status, WNOHANG) == browser) {
            has_failed = status != 0;
            browser = 0;
        }
        if (has_failed)
            fputs("No browser could be started, so open that address yourself.\n", stderr);
        has_failed = false;
        usleep(MICROSECONDS_BETWEEN_LOOKS);
    }
}

static bool open_given_run(session *s, uw_diagnostics *diagnostics) {
    pthread_mutex_lock(&s->lock);
    bool is_open = choose_run(&(request){.s = s, .diagnostics = diagnostics}, RUN_GIVEN);
    pthread_mutex_unlock(&s->lock);
    return is_open;
}

/* A trail is played while the browser starts. A schedule comes first, since it may be wrong. */
static int serve(const command *c, session *s, uw_diagnostics *diagnostics) {
    const char *problem = NULL;
    if (!s->runs[RUN_GIVEN].trail && !open_given_run(s, diagnostics))
        return reject(c, diagnostics);
    catch_interrupts();
    server *v = start_server(s, (uint16_t)flags.port.value, &problem);
    if (!v)
        return reject_usage(c, problem);
    if (c->json)
        json_print(json_pack("{s:s}", "url", server_address(v)), diagnostics);
    else
        printf("The debugger is at %s\nCtrl-C ends it.\n", server_address(v));
    print_diagnostics(diagnostics);
    bool is_known = !flags.no_open || (fflush(stdout) == 0 && !ferror(stdout)); /* the address, to anyone */
    pid_t browser = flags.no_open ? 0 : start_browser(server_invitation(v));
    bool is_open = is_known && open_given_run(s, diagnostics);
    print_diagnostics(diagnostics);
    if (is_open)
        wait_for_interrupt(browser);
    stop_server(v);
    return is_open ? STATUS_OK : STATUS_BAD_INPUT;
}

/* A program has no run yet, so one is made: by the schedule if there is one, or else at random. */
static int report(const command *c, session *s, uw_diagnostics *diagnostics) {
    enum { MOST_RANDOM_STEPS = 2000 };
    request r = {.s = s, .diagnostics = diagnostics};
    const uw_debug_stop *stop = choose_run(&r, RUN_GIVEN) ? uw_debug_status(r.debugger, diagnostics) : NULL;
    if (stop && !s->runs[RUN_GIVEN].trail)
        stop = uw_debug_go(r.debugger, UW_GO_TO, false, c->schedule ? stop->recorded : MOST_RANDOM_STEPS,
                           diagnostics);
    if (!stop || !write_explained_reports(s, RUN_GIVEN, diagnostics))
        return reject(c, diagnostics);
    if (c->json)
        json_print(json_pack("{s:o, s:o}", "html", json_text(c->html), "svg", json_text(c->svg)),
                   diagnostics);
    print_diagnostics(diagnostics);
    return STATUS_OK;
}

static int view_input(const command *c, const uw_model *model, const uw_trail *trail,
                      uw_diagnostics *diagnostics) {
    session s;
    open_session(&s, c, model, trail);
    int status = wants_reports(c) ? report(c, &s, diagnostics) : serve(c, &s, diagnostics);
    close_session(&s);
    return status;
}

static int view_file(const command *c, uw_diagnostics *diagnostics) {
    if (wants_reports(c) && flags.port.given)
        return reject_usage(c, "--html and --svg write a file and serve nothing, so --port does not apply");
    return with_program_or_trail(c, view_input, diagnostics);
}

const verb view_verb = {"view",
                        "FILE|TRAIL",
                        "see a run in a browser, and walk through it in both directions",
                        own_options,
                        "--seed|--schedule|--no-assert|--sequential|--html|--svg|--show|--json|" LOAD_OPTIONS,
                        view_file};
