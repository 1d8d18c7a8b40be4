/* dap.h: the debugger as a Debug Adapter Protocol server. */
#ifndef DAP_H
#define DAP_H

#include "console/console.h"

typedef struct {
    console console; /* first: it is the debugger's context */
    /* The wire */
    int descriptor; /* that the input comes from */
    FILE *output;
    char *buffer, *buffer_end;
    char *input; /* what is unread of it, followed by a zero */
    size_t input_size;
    bool input_has_ended;
    json_int_t sequence;

    uw_model *model;
    uw_trail *trail;
    json_int_t first_line, first_column; /* as the client counts */
    bool stops_on_entry, is_configured, is_done;
    json_t *threads; /* names; a thread's id is its index plus one */
    json_t *sources; /* paths; likewise for a source reference */
    json_t *handles; /* lists of variables, with where they are; likewise, until the run moves */
    json_t *points;  /* for each source, and for functions and data, the numbers of its breakpoints */

    /* The request under way */
    json_t *request, *arguments;
    bool is_answered;
} adapter;

/* wire.c */
/* The next message, or NULL at the end. One that is not a JSON object is reported, and passed over. */
json_t *read_message(adapter *a);
/* Whether a request to stop is waiting. It does not block. */
bool is_asked_to_stop(adapter *a);
/* These take the body, which may be NULL. */
void send_event(adapter *a, const char *event, json_t *body);
void send_output(adapter *a, const char *category, const char *text);
void answer(adapter *a, json_t *body);
void answer_failure(adapter *a, const char *message);
/* An argument of the request; NULL or 0 if it is missing or of another type. */
const char *text_argument(const adapter *a, const char *name);
json_int_t number_argument(const adapter *a, const char *name);
/* The item's index plus one, after adding it if it is new. */
json_int_t number_in(json_t *list, const char *item);
const char *item_numbered(const json_t *list, json_int_t number);

/* inspect.c */
json_t *source_as_json(adapter *a, const char *file);
void serve_threads(adapter *a);
void serve_stack_trace(adapter *a);
void serve_scopes(adapter *a);
void serve_variables(adapter *a);
void serve_set_variable(adapter *a);
void serve_evaluate(adapter *a);
void serve_source(adapter *a);
void serve_data_breakpoint_info(adapter *a);
/* Puts the debugger's focus on a frame. 0 is the one that the console looks at. */
bool focus_on_frame(adapter *a, json_int_t id);

/* breakpoints.c */
void serve_breakpoints(adapter *a);
void serve_function_breakpoints(adapter *a);
void serve_data_breakpoints(adapter *a);

/* server.c */
void announce_stop(adapter *a, const uw_debug_stop *stop, const char *usual_reason);
/* Standard output must be a scratch file, for what the console's commands print. */
void serve_protocol(int input, FILE *output);

#endif
