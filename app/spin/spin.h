/* spin.h: `unweave spin`, which takes Spin's command lines and answers in Spin's words. */
#ifndef SPIN_H
#define SPIN_H

#include "common/common.h"

#define VERSION_LINE "unweave " UW_VERSION ", for the command lines of Spin Version 6.5.2"

enum { MOST_QUEUES = 255 };

/* How to show a simulation or a replay. */
typedef struct {
    bool steps, globals, locals, everything, sends, receives, columns;
    bool no_indent, no_printf, no_last_state;
    optional_count skipped;
    bool hidden_queues[MOST_QUEUES + 1];
} spin_display;

/* What pan is told: by the switches that it is compiled with, and by its own flags. */
typedef struct {
    bool safety, no_claim, no_fair, no_reduce, progress, breadth_first, bitstate, hash_compact, swarm;
    bool acceptance, non_progress, fair, no_assertions, no_end_states, no_unreached;
    bool numbers_trails, keeps_old_trail, protects_trail;
    optional_count errors, minutes, seed;
    const char *claim, *trail_suffix;
} pan_flags;

/* The command line. Its strings are those of argv. */
typedef struct {
    const char *file;
    word_list defines, include_dirs;
    const char *claim_file, *formula, *formula_file;
    bool version, generates, searches, is_interactive, shows_seed, tells_status;
    const char *snapshot; /* the trail in which a compiled pan.c hands over its model */
    const char *trail;
    optional_count trail_number; /* given by a bare -t too */
    optional_count seed, most_steps;
    spin_display display;
    pan_flags pan;
} spin_request;

extern const verb spin_verb;

/* flags.c */
extern const option spin_options[];
/* On failure sets `problem`, to be freed. Either way it returns the program's one request. */
const spin_request *parse_spin_words(char *const *words, char **problem);
void free_spin_request(void);
/* Each of pan's -D switches that is not ignored, without the -D; NULL past the last. */
const char *telling_switch(size_t index);

/* messages.c. Both print the diagnostics that are new, as Spin words them. The second returns the status. */
void print_spin_diagnostics(const uw_diagnostics *diagnostics);
int reject_as_spin(const uw_diagnostics *diagnostics);
/* "spin: FILE:LINE, " */
void begin_spin_message(FILE *stream, const uw_place *place);
/* A line of our own among Spin's. */
void remark(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Where and how a run failed, as such a line. */
void remark_on_failure(const uw_run_result *run);
/* Takes `problem`, frees it, and returns the exit status. */
int reject_with(const command *c, char *problem);
/* For an outcome after which Spin exits with 0: that if the user has asked for it, and else our own status.
 */
int status_for_scripts(int status);

/* formula.c */
#define TRANSLATED_CLAIM "never_0"
/* An ltl block that fails on the runs where the formula of -f or -F holds, to be freed. NULL sets `problem`.
 */
char *claim_of_formula(const spin_request *r, char **problem);

/* Each of the rest returns the exit status. */

/* search.c */
int search_as_pan(const command *c, const spin_request *r, const uw_model *model,
                  uw_diagnostics *diagnostics);

/* summary.c */
typedef struct {
    const char *property;   /* the formula or never claim, "progress", or NULL */
    const char *claim_name; /* what Spin calls it */
    bool has_claims;        /* the model has */
    bool seeks_cycles, checks_end_states;
    const uw_check_result *first;    /* the search that is pan's own, */
    const uw_check_result *deciding; /* and the one that has the verdict */
    const uw_check_result *safety;   /* or NULL */
    uint64_t memory;
    double seconds;
} pan_outcome;

void print_pan_error(const pan_outcome *outcome);
void print_pan_summary(const pan_flags *pan, const pan_outcome *outcome);

/* verifier.c */
int write_verifier(const spin_request *r, const uw_model *model, uw_diagnostics *diagnostics);

/* simulate.c */
/* `trail` may be NULL. */
int simulate(const command *c, const spin_request *r, const uw_model *model, const uw_trail *trail,
             uw_diagnostics *diagnostics);
int replay(const command *c, const spin_request *r, uw_diagnostics *diagnostics);

/* narrate.c. All but the first and the last are a run's callbacks, with this as their context. */
typedef struct {
    const spin_display *display;
    bool is_replay, escapes;
    size_t processes, columns;
} narrator;

void narrate_start(narrator *n, const uw_listing *first_state);
void narrate_output(void *context, const char *thread, const char *text, size_t size);
void narrate_step(void *context, const uw_log_entry *entry);
size_t ask_for_step(void *context, const uw_alternative *alternatives, size_t count);
void narrate_end(narrator *n, const uw_run_result *run, bool was_cut);

#endif
