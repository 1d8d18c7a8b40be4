/* web.h: the debugger's third face. The page asks by name, with a JSON object, and draws the answer. A report
 * is the same page with the answers written into it.
 *
 * Each connection has a thread. `lock` guards the session; a method such as `check` works without it, on the
 * model alone, so that the runs can be walked meanwhile. */
#ifndef WEB_H
#define WEB_H

#include <pthread.h>
#include <stdatomic.h>

#include "common/common.h"

typedef struct {
    const char *name, *text;
} asset;

extern const asset assets[]; /* the files of page/, ending with a NULL name */

typedef enum {
    RUN_GIVEN,
    RUN_CHECKED,
    RUN_TESTED,
    RUN_OTHER,
    RUN_SHORTENED,
    RUN_TWIN,
    RUN_CLASS,
    RUN_PARALLEL,
    RUN_SEQUENTIAL,
    RUN_KINDS
} run_kind;

typedef struct {
    const uw_model *model; /* NULL if there is no such run */
    const uw_trail *trail;
    uw_debugger *debugger;   /* opened when it is first asked about */
    uint64_t serial;         /* tells it from the runs that it has replaced */
    uint64_t points_version; /* of the session's breakpoints, when it was last given them */
    bool is_quoted;          /* a result may point into its debugger, which must then outlast it */
} web_run;

/* What a method returned. Runs point into it, so it lasts as long as the session. */
typedef struct possession {
    void *item;
    void (*release)(void *item);
    struct possession *older;
} possession;

typedef struct {
    const command *command;
    const uw_model *model;
    uint64_t seed;
    pthread_mutex_t lock;
    web_run runs[RUN_KINDS];
    uint64_t last_serial;
    json_t *results;     /* each method's last, by its name */
    json_t *breakpoints; /* a list of {file, line, condition} */
    uint64_t points_version;
    possession *possessions;
    uint64_t stops_before; /* `stops`, when the request that holds the lock began */

    atomic_uint_least64_t stops;  /* presses of the stop button */
    _Atomic(const char *) method; /* the one under way, or NULL */
    pthread_mutex_t progress_lock;
    json_t *progress;
} session;

typedef struct {
    session *s;
    const json_t *arguments;
    uw_diagnostics *diagnostics;
    run_kind kind;         /* of the run that it names, */
    uw_debugger *debugger; /* which is open, if the request needs it */
    uint64_t stops_before;
    const char *refusal; /* why there is no answer, where the diagnostics do not say */
    char problem[128];   /* room for a refusal that names its cause */
} request;

/* session.c */
/* `trail` may be NULL; it must outlive the session. */
void open_session(session *s, const command *c, const uw_model *model, const uw_trail *trail);
void close_session(session *s);
/* Replaces a run. Without a trail it is a new one of the session's model. */
void set_run(session *s, run_kind kind, const uw_trail *trail);
void drop_run(session *s, run_kind kind);
const char *run_key(run_kind kind);
/* Makes that the request's run, and opens it. */
bool choose_run(request *r, run_kind kind);
/* The item is released when the session closes. */
void possess(session *s, void *item, void (*release)(void *item));
void release_run(void *run);
bool may_go_on(const request *r);
const char *text_of(const request *r, const char *name); /* NULL if it is missing or empty */
uint64_t count_of(const request *r, const char *name);
bool is_set(const request *r, const char *name);
const char *first_error(const uw_diagnostics *diagnostics); /* or NULL */
/* Returns NULL. */
json_t *decline(request *r, const char *why);
/* The answer, or {"error"}. NULL if there is no such request. */
json_t *answer_request(session *s, const char *name, const json_t *arguments);

/* Each of these answers a request, or returns NULL after an error. */

/* looks.c */
json_t *serve_overview(request *r);
json_t *serve_state(request *r);
json_t *serve_outline(request *r);
json_t *serve_chart(request *r);
json_t *serve_annotation(request *r);
json_t *serve_value(request *r);
json_t *state_after(request *r, const uw_debug_stop *stop);
json_t *chart_rows(request *r, uint64_t first, size_t most);
json_t *annotated_lines(request *r, bool inverted);
json_t *list_runs(const session *s);

/* motions.c */
json_t *serve_go(request *r);
json_t *serve_take(request *r);
json_t *serve_preview(request *r);
json_t *serve_sort(request *r);
json_t *serve_writer(request *r);
json_t *serve_breakpoint(request *r);
json_t *serve_class(request *r);

/* methods.c. They are called without the lock. */
json_t *serve_check(request *r);
json_t *serve_test(request *r);
json_t *serve_explain(request *r);
json_t *serve_slice(request *r);
json_t *serve_traces(request *r);
json_t *serve_ndseq(request *r);
/* Adds its result and its runs to the session, which it must outlive. */
void adopt_explanation(session *s, const uw_explanation *e, run_kind of);
void release_explanation(void *explanation);

/* reports.c */
json_t *serve_export(request *r);
/* Writes what the command asks for, of that run; if it fails, with an explanation. */
bool write_explained_reports(session *s, run_kind kind, uw_diagnostics *diagnostics);

/* bundle.c */
const char *asset_text(const char *name); /* NULL if there is none */
void put_base64(FILE *stream, const void *bytes, size_t size);
/* The page as one file, with the answers inside. */
void put_bundle(FILE *stream, const json_t *answers);

/* http.c */
typedef struct server server;
/* Port 0 is any that is free. NULL sets `problem`. */
server *start_server(session *s, uint16_t port, const char **problem);
const char *server_address(const server *v);
/* Leads there once. A browser is given this, since other users can read its arguments. */
const char *server_invitation(const server *v);
void stop_server(server *v);

#endif
