/* unweave.h: load a concurrent program, check it, run it, and keep its executions as trails.
 *
 * The library has no mutable globals, never prints and never exits. A function that cannot do its job
 * returns NULL or false, and says why in the diagnostics it was given. A model is immutable, so threads
 * may share it; it must outlive every result and trail made from it.
 *
 * Zero is the default of every option, so `uw_check_options options = {0}` is a whole configuration. */
#ifndef UNWEAVE_H
#define UNWEAVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define UW_VERSION "0.1.0"

/* The shared library exports what is declared here, and nothing else. */
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

typedef enum {
    UW_OK,
    UW_ASSERTION,
    UW_DEADLOCK,
    UW_RUNTIME,
    UW_CYCLE,
    UW_CLAIM,
    UW_NONDETERMINISTIC,
    UW_RACE,
    UW_INCOMPLETE,
    UW_REJECTED
} uw_verdict;

/* The verdict's word in JSON: "ok", "assertion" and so on. */
const char *uw_verdict_name(uw_verdict verdict);
bool uw_verdict_is_violation(uw_verdict verdict);

/* ---- Diagnostics ---- */

/* A stretch of one line of a file. Lines and columns count from 1, columns in characters.
 * `line` is 0 when the whole file is meant, and `file` is NULL when no file is. */
typedef struct {
    const char *file;
    uint32_t line, column, width;
    const char *line_text;
} uw_place;

/* A note belongs to the error or warning before it. */
typedef enum { UW_ERROR, UW_WARNING, UW_NOTE } uw_severity;

typedef struct {
    uw_severity severity;
    uw_place place;
    const char *message;
} uw_diagnostic;

typedef struct uw_diagnostics uw_diagnostics;

uw_diagnostics *uw_diagnostics_new(void);
size_t uw_diagnostics_count(const uw_diagnostics *diagnostics);
const uw_diagnostic *uw_diagnostics_get(const uw_diagnostics *diagnostics, size_t index);
/* True if the fault lies with the memory available, not with the input. */
bool uw_diagnostics_out_of_memory(const uw_diagnostics *diagnostics);
void uw_diagnostics_free(uw_diagnostics *diagnostics);

/* ---- Models ---- */

typedef enum { UW_LANGUAGE_BY_EXTENSION, UW_LANGUAGE_PROMELA, UW_LANGUAGE_PAR, UW_LANGUAGE_PV } uw_language;

typedef struct {
    uw_language language;
    const char *const *defines; /* "NAME" or "NAME=VALUE", for Promela's preprocessor */
    size_t define_count;
    const char *const *include_dirs;
    size_t include_dir_count;
    bool sequential; /* .par's other reading: one thread at a time, in any order, and `*` is either value */
} uw_load_options;

typedef struct uw_model uw_model;

/* `options` may be NULL. Warnings can come with a model that loads. */
uw_model *uw_model_load(const char *path, const uw_load_options *options, uw_diagnostics *diagnostics);
/* The same for text in memory; `path` names it in messages and anchors its includes. */
uw_model *uw_model_load_text(const char *path, const char *text, size_t size, const uw_load_options *options,
                             uw_diagnostics *diagnostics);
const char *uw_model_path(const uw_model *model);
bool uw_model_is_sequential(const uw_model *model);
/* Whether it is only locks, with no statements; and whether it can be loaded with `sequential`. */
bool uw_model_is_skeleton(const uw_model *model);
bool uw_model_has_sequential_reading(const uw_model *model);
/* The name of each property that it states, as uw_check takes them; NULL past the last. */
const char *uw_model_property(const uw_model *model, size_t index);
void uw_model_free(uw_model *model);

/* ---- Trails ---- */

typedef struct uw_trail uw_trail;

/* Replaces the file atomically: after a failure the old one is whole. */
bool uw_trail_write(const uw_trail *trail, const char *path, uw_diagnostics *diagnostics);
/* Loads the model again from the sources inside the file. The trail owns that model. */
uw_trail *uw_trail_read(const char *path, uw_diagnostics *diagnostics);
/* True if the name ends in .uwt or the file begins as a trail does. */
bool uw_is_trail_file(const char *path);
const uw_model *uw_trail_model(const uw_trail *trail);
const char *uw_trail_schedule(const uw_trail *trail);
/* For the trail of a result that has a divergence, that of the other run; else NULL. */
const uw_trail *uw_trail_other(const uw_trail *trail);
/* Only for what uw_trail_read returned; a result frees its own trail. */
void uw_trail_free(uw_trail *trail);

/* Replaces a file atomically, unless it is a trail or a source of `model`, which may be NULL. */
bool uw_write_file(const char *path, const char *text, size_t size, const uw_model *model,
                   uw_diagnostics *diagnostics);

/* ---- Values ---- */

typedef enum { UW_VALUE_NUMBER, UW_VALUE_LIST, UW_VALUE_RECORD } uw_value_kind;

/* Arrays and queues are lists, and so is a channel: of its messages, each a list of fields. */
typedef struct uw_value {
    uw_value_kind kind;
    const char *name; /* set on the items of a record */
    int64_t number;
    const char *symbol; /* the number's mtype name, if it has one */
    const struct uw_value *items;
    size_t count;
} uw_value;

/* ---- Running ---- */

/* Why a search or a run ended before it was done. */
typedef enum {
    UW_LIMIT_NONE,
    UW_LIMIT_MEMORY,
    UW_LIMIT_TIME,
    UW_LIMIT_STEPS,
    UW_LIMIT_CANCELLED,
    UW_LIMIT_STATE_SIZE,
    UW_LIMIT_UNSUPPORTED,
    UW_LIMIT_LOSSY
} uw_limit;

const char *uw_limit_name(uw_limit limit);

/* Something of the model and what it holds, both as text: "level[2]", "1". */
typedef struct {
    const char *name, *value;
} uw_binding;

/* A statement, as one thread meets it. */
typedef struct {
    const char *thread; /* as in a schedule */
    const char *role;   /* the proctype; NULL where threads have no names of their own */
    const char *text;
    uw_place place;
    const uw_diagnostic *notes; /* the macro and the inline calls it came through */
    size_t note_count;
    const uw_binding *operands; /* given for a failing or a blocked statement */
    size_t operand_count;
} uw_statement;

typedef struct {
    uint64_t number; /* from 0 */
    uw_statement statement;
    const uw_statement *partner; /* the receiving side of a rendezvous */
    const char *const *effects;  /* "x = 3", "sent req,1 on c", "printed ..." */
    size_t effect_count;
} uw_step;

/* A move that can be made. A schedule calls it THREAD:number. */
typedef struct {
    uw_statement statement;
    const uw_statement *partner; /* the receiving side of a rendezvous */
    uint64_t number;
    uint64_t span;  /* it stands for that many more moves, with the numbers and values that follow */
    bool has_value; /* it chooses one, or takes an item */
    int64_t value;
} uw_alternative;

/* One number of a state, or one channel: "pool[2].next" and "0", or "c" and "[req,1][ack,0]". */
typedef struct {
    const char *name, *value;
    uint32_t channel; /* its number, from 1; 0 for anything else */
} uw_listed;

typedef struct {
    uw_statement next;
    unsigned priority;
    bool is_at_end; /* a valid one */
    const uw_listed *locals;
    size_t local_count;
} uw_listed_process;

/* A Promela state, as text. A process's index is its pid. */
typedef struct {
    const uw_listed *globals;
    size_t global_count;
    const uw_listed_process *processes;
    size_t process_count;
} uw_listing;

/* Which variables a run's log lists after each step. With any but the first, the result lists them all. */
typedef enum { UW_LIST_NOTHING, UW_LIST_PROCESSES, UW_LIST_CHANGES, UW_LIST_EVERYTHING } uw_list_detail;

/* A message on its way into a channel, or out. */
typedef struct {
    uw_listed message; /* the channel's name and number, with the fields as its value */
    bool is_send;
} uw_transfer;

typedef struct {
    const uw_step *step;
    const uw_alternative *alternatives; /* all that could have been made, the step's own included */
    size_t alternative_count;
    uint64_t chosen;   /* the step's number among its thread's moves */
    bool starts_cycle; /* as the trail that is followed claims */
    const uw_transfer *transfers;
    size_t transfer_count;
    uw_listing listing; /* after the step */
} uw_log_entry;

typedef struct {
    uint64_t seed;
    const char *schedule;  /* followed first; the rest of the run is random */
    const uw_trail *trail; /* followed instead, to its end and no further */
    bool limit_steps;      /* stop after `steps` */
    uint64_t steps;
    uint64_t shown_steps; /* how many of the last steps to describe; UINT64_MAX for all */
    bool show_success;    /* describe them even when nothing fails */
    bool keep_trail;      /* make a trail even when nothing fails */
    bool ignore_assertions;
    /* Both may be NULL. `keep_going` is asked many times a second; false ends the run as incomplete. */
    void (*print)(void *context, const char *text, size_t size);
    bool (*keep_going)(void *context);
    void *context;
    bool annotated; /* save what reversal needs. A run that makes a trail always does. */
    void (*log)(void *context, const uw_log_entry *entry); /* called after each step; may be NULL */
    uw_list_detail lists;
    /* Called instead of `print`, for a caller that must know whose text it is. */
    void (*print_by)(void *context, const char *thread, const char *text, size_t size);
    /* Asked instead of a random number, if the run has no schedule or trail. It returns an alternative's
     * index; any other number ends the run as incomplete. */
    size_t (*choose)(void *context, const uw_alternative *alternatives, size_t count);
} uw_run_options;

typedef struct {
    uw_verdict verdict;
    uw_limit limit;
    uint64_t steps;
    double seconds;      /* the execution alone */
    uw_value globals;    /* a record, in the last state */
    const char *message; /* what went wrong, or NULL */
    const uw_statement *failure;
    const uw_statement *waiting; /* in a deadlock: what each stuck thread could do next */
    size_t waiting_count;
    const uw_step *shown;
    size_t shown_count;
    const uw_trail *trail; /* after a violation, or on request */
    bool has_cycle; /* the steps from `cycle_start` on repeat for ever; if there are none, the last state does
                     */
    uint64_t cycle_start;
    uint64_t saved, saved_bytes; /* numbers and bits in the auxiliary store of an annotated run */
    size_t edits;                /* how many times the trail that it followed changed the state by hand */
    const struct uw_divergence *divergence; /* if it breaks a deterministic block; else NULL */
    uw_listing listing;                     /* of the last state, */
    uint64_t started; /* and how many processes there have been; both only with `lists` */
} uw_run_result;

/* It takes two executions to break a deterministic block. The primed names read the other one. */
typedef struct uw_divergence {
    const uw_run_result *other;       /* with a trail of its own; it may be the same run, or a part of it */
    uint64_t shared_steps;            /* the two runs begin with this many steps in common */
    const uw_step *next, *other_next; /* the step after those in each; NULL where there is none */
} uw_divergence;

/* Executes the model once. Returns NULL if the schedule is malformed or cannot be followed. */
uw_run_result *uw_run(const uw_model *model, const uw_run_options *options, uw_diagnostics *diagnostics);
void uw_run_result_free(uw_run_result *result);

/* ---- The methods ---- */

#include "unweave/check.h"
#include "unweave/explain.h"
#include "unweave/ndseq.h"
#include "unweave/reverse.h"
#include "unweave/slice.h"
#include "unweave/test.h"
#include "unweave/traces.h"

/* It builds on the others. */
#include "unweave/debug.h"

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
