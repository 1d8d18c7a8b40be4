/* The sequential view is a second debugger, on the run that ndseq rearranges the recording into. */
#include <stdlib.h>
#include <string.h>

#include "answers/ndseq.h"
#include "console/console.h"

static bool has_point(const uw_debugger *debugger, uint32_t number) {
    for (size_t i = 0; uw_debug_stop_point(debugger, i); i++)
        if (uw_debug_stop_point(debugger, i)->number == number)
            return true;
    return false;
}

/* It keeps its number: those before it are used up first. */
static void copy_point(uw_debugger *to, const uw_stop_point *point, uw_diagnostics *ignored) {
    const uw_stop_point *copy = NULL;
    do
        copy = point->is_watch ? uw_debug_watch(to, point->what, ignored)
                               : uw_debug_break(to, point->what, point->condition, ignored);
    while (copy && copy->number < point->number && uw_debug_delete(to, copy->number));
}

/* A watchpoint on a local that is not in scope there is left behind. */
static void copy_points(const uw_debugger *from, uw_debugger *to) {
    uw_diagnostics *ignored = must_have(uw_diagnostics_new());
    for (size_t i = 0; uw_debug_stop_point(from, i); i++)
        if (!has_point(to, uw_debug_stop_point(from, i)->number))
            copy_point(to, uw_debug_stop_point(from, i), ignored);
    discard_diagnostics(ignored);
}

/* A watchpoint that is missing may only have been left behind, so just breakpoints go. */
static void delete_points(const console *c) {
    for (size_t i = 0; uw_debug_stop_point(c->parallel, i);) {
        const uw_stop_point *point = uw_debug_stop_point(c->parallel, i);
        i += point->is_watch || has_point(c->debugger, point->number) ||
             !uw_debug_delete(c->parallel, point->number);
    }
}

/* The place before the same step; or, if that is left out, before the next that is not. */
static uint64_t sequential_place(const uw_ndseq_result *twin, uint64_t step) {
    uint64_t steps = twin->sequential->steps;
    uint64_t place = steps;
    for (uint64_t i = 0; twin->origins && i < steps; i++)
        if (twin->origins[i] >= step && (place == steps || twin->origins[i] < twin->origins[place]))
            place = i;
    return twin->origins || step == twin->parallel->steps ? place : 0;
}

static void go_to(console *c, uint64_t step) {
    uw_debug_go(c->debugger, UW_GO_TO, false, step, c->diagnostics);
    show_stop(c, NULL);
}

static void enter_sequential_view(console *c, const char *observe) {
    const uw_debug_stop *stop = uw_debug_status(c->debugger, c->diagnostics);
    uint64_t step = stop ? stop->run.steps : 0;
    uw_ndseq_options options = {.observe = *observe ? observe : NULL,
                                .no_mends = true,
                                .trail = stop ? uw_debug_trail(c->debugger, c->diagnostics) : NULL,
                                .keep_going = c->options.keep_going,
                                .context = c->options.context};
    uw_ndseq_result *twin =
        options.trail ? uw_ndseq(uw_debug_model(c->debugger), &options, c->diagnostics) : NULL;
    uw_debugger *debugger = NULL;
    if (twin && twin->sequential) {
        uw_debug_options same = c->options;
        same.schedule = NULL;
        same.trail = twin->sequential->trail;
        debugger = uw_debug_open(uw_trail_model(same.trail), &same, c->diagnostics);
    } else if (twin && twin->parallel->verdict == UW_INCOMPLETE) {
        refuse(c, "only a whole run has a sequential view; 'continue' to its end first");
    } else if (twin) {
        print_conflict_cycle(twin);
        refuse(c, "this run has no sequential view. %s", twin->summary);
    }
    if (!debugger) {
        uw_ndseq_result_free(twin);
        return;
    }
    c->parallel = c->debugger;
    c->debugger = debugger;
    c->twin = twin;
    puts(twin->origins ? "The sequential view: the same run, rearranged so that one thread moves at a time."
                       : "The sequential view: this run cannot be rearranged, so here is another that ends "
                         "in the same way.");
    go_to(c, sequential_place(twin, step));
    copy_points(c->parallel, c->debugger);
}

static void close_sequential_view(console *c) {
    uw_debug_close(c->debugger);
    uw_ndseq_result_free(c->twin);
    c->debugger = c->parallel;
    c->parallel = NULL;
    c->twin = NULL;
}

static void leave_sequential_view(console *c) {
    const uw_ndseq_result *twin = c->twin;
    const uw_debug_stop *stop = uw_debug_status(c->debugger, c->diagnostics);
    uint64_t step = stop ? stop->run.steps : 0;
    const uw_trail *now = stop ? uw_debug_trail(c->debugger, c->diagnostics) : NULL;
    bool corresponds = now && twin->origins &&
                       strcmp(uw_trail_schedule(now), uw_trail_schedule(twin->sequential->trail)) == 0;
    if (corresponds)
        step = step < twin->sequential->steps ? twin->origins[step] : twin->parallel->steps;
    delete_points(c);
    copy_points(c->debugger, c->parallel);
    close_sequential_view(c);
    puts(corresponds ? "The parallel view." : "The parallel view, where you left it.");
    if (corresponds)
        go_to(c, step);
    else
        show_stop(c, NULL);
}

void obey_view(console *c, const console_command *self, char *operands) {
    const char *word = take_word(&operands);
    bool wants_sequential = *word ? strncmp(word, "sequential", strlen(word)) == 0 : !c->twin;
    if (!wants_sequential && (strncmp(word, "parallel", strlen(word)) != 0 || *operands))
        refuse(c, "usage: %s %s", self->name, self->operands);
    else if (!c->twin && uw_model_is_sequential(uw_debug_model(c->debugger)))
        refuse(c,
               "this is a run of the sequential reading; to switch between the views, open a parallel run");
    else if (wants_sequential == (c->twin != NULL))
        printf("This is the %s view already.\n", wants_sequential ? "sequential" : "parallel");
    else if (wants_sequential)
        enter_sequential_view(c, operands);
    else
        leave_sequential_view(c);
}

void open_console(console *c, FILE *errors) {
    *c = (console){.errors = errors};
    set_focus(c, NULL, 0);
}

void set_focus(console *c, const char *thread, uint32_t level) {
    char *copy = must_have(strdup(thread ? thread : ""));
    free(c->thread);
    c->thread = copy;
    c->level = level;
    c->listed_to = 0;
}

void close_console(console *c) {
    if (c->twin)
        close_sequential_view(c);
    uw_debug_close(c->debugger);
    free(c->thread);
}
