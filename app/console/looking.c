/* The commands that only look. */
#include <inttypes.h>
#include <string.h>

#include "answers/explanation.h"
#include "console/console.h"

enum {
    LINES_LISTED = 14,
    MOST_ENTRIES_SHOWN = 12,
    USUAL_STEPS_TRACED = 20,
    MOST_WRITES_SHOWN = 1000,
    MOST_CALLS_SHOWN = 100
};

void obey_print(console *c, const console_command *self, char *operands) {
    (void)self;
    const uw_value *value = uw_debug_evaluate(c->debugger, operands, c->diagnostics);
    if (!value)
        return;
    put_text(stdout, operands);
    fputs(" = ", stdout);
    print_value(stdout, value);
    putchar('\n');
}

void show_displays(console *c) {
    for (size_t i = 0; i < c->display_count; i++) {
        uw_diagnostics *own = c->diagnostics;
        c->diagnostics = must_have(uw_diagnostics_new()); /* One that means nothing here is left out. */
        obey_print(c, NULL, c->displays[i]);
        discard_diagnostics(c->diagnostics);
        c->diagnostics = own;
    }
}

static void stop_displaying(console *c, const char *operand) {
    uint64_t number = 0;
    if (!*operand)
        c->display_count = 0;
    if (!*operand || !take_count(c, operand, 0, &number))
        return;
    if (number < 1 || number > c->display_count)
        refuse(c, "there is no display %" PRIu64, number);
    else
        memmove(c->displays + number - 1, c->displays + number,
                (c->display_count-- - number) * sizeof *c->displays);
}

void obey_display(console *c, const console_command *self, char *operands) {
    if (self->variant & BACKWARD) {
        stop_displaying(c, operands);
    } else if (!*operands) {
        show_displays(c);
    } else if (c->display_count == MOST_DISPLAYS || strlen(operands) >= sizeof *c->displays) {
        refuse(c, "at most %d expressions can be displayed, each of under %zu characters", MOST_DISPLAYS,
               sizeof *c->displays);
    } else {
        obey_print(c, self, operands);
        if (!uw_diagnostics_count(c->diagnostics))
            snprintf(c->displays[c->display_count++], sizeof *c->displays, "%s", operands);
    }
}

/* ---- Threads and calls ---- */

static const uw_thread_view *thread_in_focus(console *c, const uw_state_view *view) {
    for (size_t i = 0; view && i < view->thread_count; i++)
        if (strcmp(view->threads[i].name, c->thread) == 0)
            return &view->threads[i];
    if (view)
        refuse(c, "no thread is left");
    return NULL;
}

static void show_thread(const console *c, const uw_thread_view *thread) {
    fputs(strcmp(thread->name, c->thread) == 0 ? "* " : "  ", stdout);
    print_step_on_line(&(uw_step){.statement = thread->calls->next});
    printf("  (%s)\n", thread->state);
}

static void show_call(const uw_thread_view *thread, size_t level) {
    const uw_call_view *call = &thread->calls[level];
    printf("#%zu  %s  ", level, call->name);
    print_line_number(&call->next.place);
    fputs("  ", stdout);
    put_text(stdout, call->next.text);
    putchar('\n');
    for (size_t i = 0; i < call->next.note_count; i++) {
        fputs("      ", stdout);
        print_line_number(&call->next.notes[i].place);
        fputs(": ", stdout);
        put_text(stdout, call->next.notes[i].message);
        putchar('\n');
    }
}

void obey_thread(console *c, const console_command *self, char *operands) {
    (void)self;
    if (*operands && !uw_debug_focus(c->debugger, operands, 0, c->diagnostics))
        return;
    if (*operands)
        set_focus(c, operands, 0);
    const uw_thread_view *thread = thread_in_focus(c, uw_debug_threads(c->debugger, c->diagnostics));
    if (thread)
        show_thread(c, thread);
}

void obey_frame(console *c, const console_command *self, char *operands) {
    uint64_t level = 0;
    if (self->variant & BACKWARD && !c->level)
        refuse(c, "this is the innermost call");
    if (c->has_failed ||
        !take_count(c, operands, self->variant & BACKWARD ? c->level - 1 : c->level + self->variant,
                    &level) ||
        !uw_debug_focus(c->debugger, c->thread, level < UINT32_MAX ? (uint32_t)level : UINT32_MAX,
                        c->diagnostics))
        return;
    set_focus(c, c->thread, (uint32_t)level);
    const uw_thread_view *thread = thread_in_focus(c, uw_debug_threads(c->debugger, c->diagnostics));
    if (thread)
        show_call(thread, c->level);
}

void obey_backtrace(console *c, const console_command *self, char *operands) {
    if (*operands && strcmp(operands, "all") != 0)
        refuse(c, "usage: %s %s", self->name, self->operands);
    const uw_state_view *view = c->has_failed ? NULL : uw_debug_threads(c->debugger, c->diagnostics);
    const uw_thread_view *own = thread_in_focus(c, view);
    if (!view || !own)
        return;
    for (const uw_thread_view *thread = view->threads; thread < view->threads + view->thread_count;
         thread++) {
        if (*operands)
            printf("thread %s (%s)\n", thread->name, thread->state);
        for (size_t level = 0; (*operands || thread == own) && level < thread->call_count; level++) {
            if (level == MOST_CALLS_SHOWN) {
                printf("and %zu more\n", thread->call_count - level);
                break;
            }
            show_call(thread, level);
        }
    }
}

/* ---- info ---- */

static void show_fields(const uw_value *record, const char *none) {
    for (size_t i = 0; i < record->count; i++) {
        printf("%s = ", record->items[i].name);
        print_value(stdout, &record->items[i]);
        putchar('\n');
    }
    if (!record->count)
        puts(none);
}

static void show_bindings(const uw_binding *bindings, size_t count, const char *none) {
    for (size_t i = 0; i < count; i++)
        printf("%s: %s\n", bindings[i].name, bindings[i].value);
    if (!count)
        puts(none);
}

static void show_part_of_state(console *c, const char *topic) {
    const uw_state_view *view = uw_debug_look(c->debugger, c->diagnostics);
    if (!view)
        return;
    if (strcmp(topic, "globals") == 0)
        show_fields(&view->globals, "There are no globals.");
    else if (strcmp(topic, "channels") == 0)
        show_bindings(view->channels, view->channel_count, "There are no channels or queues.");
    else if (strcmp(topic, "locks") == 0)
        show_bindings(view->locks, view->lock_count, "There are no locks.");
    else if (strcmp(topic, "locals") == 0 && thread_in_focus(c, view))
        show_fields(&thread_in_focus(c, view)->calls[c->level].locals, "There are no locals here.");
    else if (strcmp(topic, "threads") == 0 && !view->thread_count)
        puts("No thread is left.");
    for (size_t i = 0; strcmp(topic, "threads") == 0 && i < view->thread_count; i++)
        show_thread(c, &view->threads[i]);
}

void obey_info(console *c, const console_command *self, char *operands) {
    (void)self;
    char topic[16] = "";
    const char *at = INFO_TOPICS;
    while (*at && strncmp(at, operands, strlen(operands)) != 0)
        at += strcspn(at, "|") + (strchr(at, '|') != NULL);
    snprintf(topic, sizeof topic, "%.*s", (int)strcspn(at, "|"), at);
    if (!*topic) {
        refuse(c, "'info' knows " INFO_TOPICS ", not '%s'", operands);
    } else if (is_among("breakpoints|watchpoints", topic)) {
        show_stop_points(c);
    } else if (strcmp(topic, "program") == 0) {
        show_stop(c, NULL);
    } else if (strcmp(topic, "store") == 0) {
        const uw_annotation *annotation =
            uw_debug_annotate(c->debugger, &(uw_annotate_options){.store = true}, c->diagnostics);
        if (annotation)
            print_store(annotation->store, annotation->store_count, "", MOST_ENTRIES_SHOWN);
    } else {
        show_part_of_state(c, topic);
    }
}

/* ---- Listings ---- */

static void show_threads_at(const uw_state_view *view, const char *file, uint32_t line) {
    const char *before = "    <- ";
    for (const uw_thread_view *thread = view->threads; thread < view->threads + view->thread_count;
         thread++) {
        const uw_place *place = &thread->calls->next.place;
        if (place->line == line && strcmp(place->file, file) == 0) {
            put_styled(stdout, CYAN, before);
            put_styled(stdout, CYAN, thread->name);
            before = ", ";
        }
    }
    putchar('\n');
}

static void show_source_line(const char *text, size_t size) {
    enum { TAB_WIDTH = 4 };
    for (size_t at = 0; at < size;) {
        char character[5] = {text[at++]};
        for (size_t i = 1; i < 4 && at < size && ((unsigned char)text[at] & 0xc0) == 0x80; i++)
            character[i] = text[at++];
        if (*character == '\t')
            put_spaces(stdout, TAB_WIDTH);
        else
            put_text(stdout, character);
    }
}

void obey_list(console *c, const console_command *self, char *operands) {
    (void)self;
    bool shows_all = strcmp(operands, "all") == 0;
    uint64_t middle = 0;
    const uw_state_view *view = shows_all || take_count(c, operands, 0, &middle)
                                    ? uw_debug_threads(c->debugger, c->diagnostics)
                                    : NULL;
    if (!view)
        return;
    const uw_thread_view *thread = view->thread_count ? thread_in_focus(c, view) : NULL;
    uw_place here = thread ? thread->calls[c->level].next.place
                           : (uw_place){.file = uw_model_path(uw_debug_model(c->debugger))};
    middle = middle ? middle : here.line;
    uint64_t first = shows_all                    ? 1
                     : c->listed_to && !*operands ? c->listed_to
                     : middle > LINES_LISTED / 2  ? middle - LINES_LISTED / 2
                                                  : 1;
    const char *text = uw_debug_source(c->debugger, here.file);
    uint32_t line = 1;
    for (; text && *text && (shows_all || line < first + LINES_LISTED); line++) {
        size_t size = strcspn(text, "\n");
        if (line >= first) {
            printf("%s%4" PRIu32 "  ", line == here.line ? "=>" : "  ", line);
            show_source_line(text, size);
            show_threads_at(view, here.file, line);
        }
        text += size + (text[size] != '\0');
    }
    if (line <= first)
        printf("The file has %" PRIu32 " lines.\n", line - 1);
    c->listed_to = line;
}

void obey_annotate(console *c, const console_command *self, char *operands) {
    uw_annotate_options options = {.inverted = self->variant & BACKWARD, .positions = true};
    while (*operands && !c->has_failed) {
        const char *word = take_word(&operands);
        options.paths |= strcmp(word, "paths") == 0;
        options.copies |= strcmp(word, "copies") == 0;
        if (!is_among("paths|copies", word))
            refuse(c, "usage: %s %s", self->name, self->operands);
    }
    const uw_annotation *annotation =
        c->has_failed ? NULL : uw_debug_annotate(c->debugger, &options, c->diagnostics);
    if (annotation)
        put_lines(stdout, annotation->program);
}

void obey_trace(console *c, const console_command *self, char *operands) {
    (void)self;
    uint64_t most = SIZE_MAX;
    const uw_debug_stop *stop = uw_debug_status(c->debugger, c->diagnostics);
    uw_run_result run = {.has_cycle = stop && stop->run.has_cycle,
                         .cycle_start = stop ? stop->run.cycle_start : 0};
    if (strcmp(operands, "all") == 0 || take_count(c, operands, USUAL_STEPS_TRACED, &most))
        run.shown = uw_debug_steps(c->debugger, (size_t)most, &run.shown_count, c->diagnostics);
    run.steps = run.shown_count;
    run.has_cycle &= run.shown_count && run.shown->number == 0;
    if (run.shown && !run.shown_count)
        puts("No step has been made.");
    else if (run.shown)
        print_steps(&run);
}

/* ---- Questions ---- */

void obey_history(console *c, const console_command *self, char *operands) {
    (void)self;
    const uw_history *history = uw_debug_history(c->debugger, operands, MOST_WRITES_SHOWN, c->diagnostics);
    if (!history)
        return;
    print_value(stdout, &history->first);
    if (history->total > history->count)
        printf("  after %" PRIu64 " earlier writes\n", history->total - history->count);
    else
        puts("  at first");
    for (size_t i = 0; i < history->count; i++) {
        uw_step step = history->writes[i].step;
        step.effect_count = 0;
        print_value(stdout, &history->writes[i].value);
        printf("  %s step %" PRIu64 "  ", step.statement.place.line ? "by" : "before", step.number);
        print_step_on_line(&step);
        putchar('\n');
    }
}

void obey_why(console *c, const console_command *self, char *operands) {
    size_t count = 0;
    if (*operands)
        obey_print(c, self, operands);
    const uw_cause *causes =
        uw_diagnostics_count(c->diagnostics)
            ? NULL
            : uw_debug_why(c->debugger, *operands ? operands : NULL, &count, c->diagnostics);
    if (causes && !count)
        puts("  It reads only first values.");
    else if (causes)
        print_causes(causes, count);
}

void obey_explain(console *c, const console_command *self, char *operands) {
    (void)self, (void)operands;
    const uw_explanation *e = uw_debug_explain(c->debugger, STEPS_EXPLAINED, c->diagnostics);
    if (e)
        print_explanation(e);
}
