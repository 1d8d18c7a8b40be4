/* What stops a verb from outside: Ctrl-C, and the clock. */
#include <signal.h>
#include <time.h>

#include "common/common.h"

static volatile sig_atomic_t interrupted;

/* A second one ends the program, unless it is an echo: `timeout` signals its child, and then its whole group.
 */
static void note_interrupt(int signal_number) {
    static const double echo_seconds = 0.1;
    static volatile double first_at;
    if (!interrupted) {
        first_at = seconds_now();
        interrupted = 1;
    } else if (seconds_now() > first_at + echo_seconds) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    }
}

void catch_interrupts(void) {
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    interrupted = 0;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* When the terminal goes, the checkpoint is still saved and native code's folder removed. nohup wins. */
    struct sigaction before;
    if (sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

bool is_interrupted(void) {
    return interrupted;
}

bool until_interrupted(void *context) {
    (void)context;
    return !interrupted;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
