/* The adapter's life, and the requests that move the run. A run that ends only stops, so that it can be
 * walked back. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dap/dap.h"

/* ---- Stops ---- */

static const char *reason_for(const uw_debug_stop *stop, const char *usual) {
    if (stop->run.message)
        return "exception";
    switch (stop->reason) {
    case UW_STOP_BREAKPOINT: return "breakpoint";
    case UW_STOP_WATCHPOINT: return "data breakpoint";
    case UW_STOP_START: return "entry";
    case UW_STOP_INTERRUPTED:
    case UW_STOP_LONG_RUN: return "pause";
    default: return usual;
    }
}

void announce_stop(adapter *a, const uw_debug_stop *stop, const char *usual_reason) {
    console *c = &a->console;
    set_focus(c, stop ? stop->thread : NULL, 0);
    json_array_clear(a->handles);
    json_t *body =
        json_pack("{s:s, s:I, s:b}", "reason", stop ? reason_for(stop, usual_reason) : "pause", "threadId",
                  number_in(a->threads, *c->thread ? c->thread : "0"), "allThreadsStopped", true);
    const char *text = !stop                        ? NULL
                       : stop->run.message          ? stop->run.message
                       : stop->run.verdict == UW_OK ? "the run has ended well"
                                                    : stop->note;
    if (text) {
        json_object_set_new(body, "description", json_text(text));
        json_object_set_new(body, "text", json_text(text));
    }
    if (stop && stop->point)
        json_object_set_new(body, "hitBreakpointIds", json_pack("[I]", (json_int_t)stop->point));
    send_event(a, "stopped", body);
}

static void serve_exception_info(adapter *a) {
    const uw_debug_stop *stop = uw_debug_status(a->console.debugger, a->console.diagnostics);
    if (stop && stop->run.message)
        answer(a, json_pack("{s:s, s:o, s:s}", "exceptionId", uw_verdict_name(stop->run.verdict),
                            "description", json_text(stop->run.message), "breakMode", "always"));
    else
        answer_failure(a, "the run has not failed here");
}

/* With singleThread, a step is that thread's alone: it is taken out of turn, or rolled back causally. */
static void move(adapter *a, uw_motion motion, bool backward) {
    console *c = &a->console;
    const char *thread = item_numbered(a->threads, number_argument(a, "threadId"));
    const char *granularity = text_argument(a, "granularity");
    bool is_step = motion == UW_GO_NEXT || motion == UW_GO_STEP_THREAD;
    if (motion != UW_GO_CONTINUE && !thread) {
        answer_failure(a, "there is no such thread");
        return;
    }
    if (motion != UW_GO_CONTINUE && *c->thread && !uw_debug_focus(c->debugger, thread, 0, c->diagnostics))
        return;
    if (is_step && json_is_true(json_object_get(a->arguments, "singleThread"))) {
        const uw_debug_stop *stop =
            backward ? uw_debug_roll_back(c->debugger, (uw_aim){UW_AIM_THREAD, thread, 0}, c->diagnostics)
                     : uw_debug_take(c->debugger, thread, c->diagnostics);
        if (stop) {
            answer(a, NULL);
            announce_stop(a, stop, "step");
        }
        return;
    }
    if (is_step && (!*c->thread || (granularity && strcmp(granularity, "instruction") == 0)))
        motion = UW_GO_STEP;
    answer(a, motion == UW_GO_CONTINUE && !backward ? json_pack("{s:b}", "allThreadsContinued", true) : NULL);
    announce_stop(a, uw_debug_go(c->debugger, motion, backward, 1, c->diagnostics), "step");
}

static void serve_continue(adapter *a) {
    move(a, UW_GO_CONTINUE, false);
}

static void serve_next(adapter *a) {
    move(a, UW_GO_NEXT, false);
}

static void serve_step_in(adapter *a) {
    move(a, UW_GO_STEP_THREAD, false);
}

static void serve_step_out(adapter *a) {
    move(a, UW_GO_FINISH, false);
}

static void serve_step_back(adapter *a) {
    move(a, UW_GO_STEP_THREAD, true);
}

static void serve_reverse_continue(adapter *a) {
    move(a, UW_GO_CONTINUE, true);
}

/* ---- Starting and ending ---- */

static void serve_initialize(adapter *a) {
    static const char *const capabilities[] = {"supportsConfigurationDoneRequest",
                                               "supportsStepBack",
                                               "supportsConditionalBreakpoints",
                                               "supportsFunctionBreakpoints",
                                               "supportsDataBreakpoints",
                                               "supportsSetVariable",
                                               "supportsEvaluateForHovers",
                                               "supportsExceptionInfoRequest",
                                               "supportsSteppingGranularity",
                                               "supportsTerminateRequest",
                                               "supportsSingleThreadExecutionRequests",
                                               "supportsDelayedStackTraceLoading"};
    json_t *body = json_object();
    for (size_t i = 0; i < sizeof capabilities / sizeof *capabilities; i++)
        json_object_set_new(body, capabilities[i], json_true());
    a->first_line = !json_is_false(json_object_get(a->arguments, "linesStartAt1"));
    a->first_column = !json_is_false(json_object_get(a->arguments, "columnsStartAt1"));
    answer(a, body);
}

static void forward_output(void *context, const char *text, size_t size) {
    (void)size;
    send_output(context, "stdout", text);
}

static bool keep_going(void *context) {
    return !is_asked_to_stop(context);
}

static word_list words_of(const json_t *list) {
    word_list words = {(const char **)must_have(calloc(json_array_size(list) + 1, sizeof(char *))), 0};
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)))
            words.items[words.count++] = json_string_value(json_array_get(list, i));
    return words;
}

static void open_input(adapter *a, const char *program) {
    command given = {.file = program,
                     .language = text_argument(a, "language"),
                     .defines = words_of(json_object_get(a->arguments, "defines")),
                     .include_dirs = words_of(json_object_get(a->arguments, "includeDirs"))};
    given.seed = (optional_count){json_is_integer(json_object_get(a->arguments, "seed")),
                                  (uint64_t)number_argument(a, "seed")};
    uw_trail_free(a->trail);
    uw_model_free(a->model);
    a->trail = uw_is_trail_file(program) ? uw_trail_read(program, a->console.diagnostics) : NULL;
    a->model = uw_is_trail_file(program) ? NULL : load_model(&given, a->console.diagnostics);
    uw_debug_options options = {seed_of(&given),
                                text_argument(a, "schedule"),
                                a->trail,
                                json_is_true(json_object_get(a->arguments, "noAssert")),
                                forward_output,
                                keep_going,
                                a};
    if (a->trail || a->model)
        a->console.debugger =
            uw_debug_open(a->trail ? uw_trail_model(a->trail) : a->model, &options, a->console.diagnostics);
    a->console.options = options;
    free((void *)given.defines.items);
    free((void *)given.include_dirs.items);
}

static void start_if_ready(adapter *a) {
    console *c = &a->console;
    if (!a->is_configured || !c->debugger)
        return;
    bool runs = !a->trail && !a->stops_on_entry;
    announce_stop(a,
                  runs ? uw_debug_go(c->debugger, UW_GO_CONTINUE, false, 0, c->diagnostics)
                       : uw_debug_status(c->debugger, c->diagnostics),
                  runs ? "step" : "entry");
}

static void serve_launch(adapter *a) {
    const char *program = text_argument(a, "program");
    const char *folder = text_argument(a, "cwd");
    if (a->console.debugger || !program)
        answer_failure(a, program ? "a program has been launched already"
                                  : "'program' must name a model or a trail");
    else if (folder && chdir(folder) != 0)
        answer_failure(a, "'cwd' is not a folder that can be entered");
    else
        open_input(a, program);
    if (a->is_answered || !a->console.debugger)
        return;
    a->stops_on_entry = !json_is_false(json_object_get(a->arguments, "stopOnEntry"));
    answer(a, NULL);
    send_event(a, "initialized", NULL);
    start_if_ready(a);
}

static void serve_configuration_done(adapter *a) {
    bool was_configured = a->is_configured;
    a->is_configured = true;
    answer(a, NULL);
    if (!was_configured)
        start_if_ready(a);
}

/* A run that was under way has stopped for it already, and said so. */
static void serve_nothing(adapter *a) {
    answer(a, NULL);
}

static void serve_terminate(adapter *a) {
    answer(a, NULL);
    send_event(a, "terminated", NULL);
}

static void serve_disconnect(adapter *a) {
    answer(a, NULL);
    a->is_done = true;
}

/* ---- Requests ---- */

static const struct {
    const char *name;
    void (*serve)(adapter *a);
    bool needs_program;
} requests[] = {{"initialize", serve_initialize, false},
                {"launch", serve_launch, false},
                {"configurationDone", serve_configuration_done, false},
                {"setExceptionBreakpoints", serve_nothing, false},
                {"pause", serve_nothing, false},
                {"terminate", serve_terminate, false},
                {"disconnect", serve_disconnect, false},
                {"setBreakpoints", serve_breakpoints, true},
                {"setFunctionBreakpoints", serve_function_breakpoints, true},
                {"dataBreakpointInfo", serve_data_breakpoint_info, true},
                {"setDataBreakpoints", serve_data_breakpoints, true},
                {"continue", serve_continue, true},
                {"next", serve_next, true},
                {"stepIn", serve_step_in, true},
                {"stepOut", serve_step_out, true},
                {"stepBack", serve_step_back, true},
                {"reverseContinue", serve_reverse_continue, true},
                {"threads", serve_threads, true},
                {"stackTrace", serve_stack_trace, true},
                {"scopes", serve_scopes, true},
                {"variables", serve_variables, true},
                {"setVariable", serve_set_variable, true},
                {"evaluate", serve_evaluate, true},
                {"source", serve_source, true},
                {"exceptionInfo", serve_exception_info, true}};

/* The first error is the answer, if there is none yet. Anything else goes to the editor's console. */
static void report_problems(adapter *a) {
    for (size_t i = 0; i < uw_diagnostics_count(a->console.diagnostics); i++) {
        const uw_diagnostic *problem = uw_diagnostics_get(a->console.diagnostics, i);
        const uw_place *at = &problem->place;
        char text[1024];
        if (at->file && *at->file != '<' && at->line)
            snprintf(text, sizeof text, "%s:%u:%u: %s\n", at->file, at->line, at->column, problem->message);
        else
            snprintf(text, sizeof text, "%s%s%s\n", at->file && *at->file != '<' ? at->file : "",
                     at->file && *at->file != '<' ? ": " : "", problem->message);
        if (problem->severity == UW_ERROR && !a->is_answered) {
            text[strcspn(text, "\n")] = '\0';
            answer_failure(a, text);
        } else {
            send_output(a, "console", text);
        }
    }
}

static void serve_request(adapter *a) {
    const char *name = json_string_value(json_object_get(a->request, "command"));
    size_t i = 0;
    while (name && i < sizeof requests / sizeof *requests && strcmp(requests[i].name, name) != 0)
        i++;
    a->arguments = json_object_get(a->request, "arguments");
    a->is_answered = false;
    a->console.diagnostics = must_have(uw_diagnostics_new());
    if (!name || i == sizeof requests / sizeof *requests) {
        answer_failure(a, "this request is not supported");
    } else if (requests[i].needs_program && !a->console.debugger) {
        answer_failure(a, "no program has been launched");
    } else {
        requests[i].serve(a);
        report_problems(a);
    }
    if (!a->is_answered)
        answer_failure(a, "out of memory");
    uw_diagnostics_free(a->console.diagnostics);
}

void serve_protocol(int input, FILE *output) {
    adapter a = {.descriptor = input, .output = output, .first_line = 1, .first_column = 1};
    open_console(&a.console, stdout);
    a.threads = json_array();
    a.sources = json_array();
    a.handles = json_array();
    a.points = json_object();
    while (!a.is_done && (a.request = read_message(&a)) != NULL) {
        const char *type = json_string_value(json_object_get(a.request, "type"));
        if (!type || strcmp(type, "response") != 0)
            serve_request(&a);
        json_decref(a.request);
    }
    close_console(&a.console);
    uw_trail_free(a.trail);
    uw_model_free(a.model);
    json_decref(json_pack("[o, o, o, o]", a.threads, a.sources, a.handles, a.points));
    free(a.buffer);
}
