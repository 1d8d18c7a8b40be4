/* The commands that move or change the run, and where it stops. */
#include <inttypes.h>
#include <string.h>

#include "console/console.h"

enum { MOST_MOVES_SHOWN = 100 };

void show_output(void *context, const char *text, size_t size) {
    console *c = context;
    put_lines(stdout, text);
    c->line_is_open = size ? text[size - 1] != '\n' : c->line_is_open;
}

static void show_steps(const uw_debug_stop *stop) {
    if (stop->moved > stop->step_count) {
        fputs(stop->backward ? "Undid " : "Made ", stdout);
        put_count(stdout, stop->moved, "step");
        puts(stop->step_count == 1 ? ", the last being" : ", among them");
    }
    for (size_t i = 0; i < stop->step_count; i++) {
        set_style(stdout, FAINT);
        if (stop->steps[i].statement.place.line)
            printf("%s %-4" PRIu64 " ", stop->backward ? "undid" : "step", stop->steps[i].number);
        else
            fputs(stop->backward ? "undid " : "", stdout);
        set_style(stdout, PLAIN);
        print_step_on_line(&stop->steps[i]);
        putchar('\n');
    }
}

static void show_reason(const uw_debug_stop *stop) {
    static const char *const reasons[] = {
        [UW_STOP_START] = "This is the start of the run.",
        [UW_STOP_RECORD_END] = "The recording ends here; from now on new choices are made.",
        [UW_STOP_CHOICE] = "There is a choice; make it with 'take'.",
        [UW_STOP_INTERRUPTED] = "Interrupted.",
        [UW_STOP_LONG_RUN] = "Stopped after ten million new steps; the run may never end.",
        [UW_STOP_PARTED] = NULL};
    if (stop->point)
        printf("%s %" PRIu32 "%s", stop->reason == UW_STOP_WATCHPOINT ? "Watchpoint" : "Breakpoint",
               stop->point, stop->note ? ", " : ".\n");
    if (stop->note) {
        put_text(stdout, stop->note);
        putchar('\n');
    }
    if (reasons[stop->reason])
        puts(reasons[stop->reason]);
    if (stop->run.message)
        print_failure(&stop->run);
    else if (stop->run.verdict == UW_OK)
        puts("The run has ended well.");
}

void show_stop(console *c, const uw_debug_stop *stop) {
    fputs(c->line_is_open ? "\n" : "", stdout);
    c->line_is_open = false;
    if (!stop) /* A schedule may have been followed part of the way. */
        stop = uw_debug_status(c->debugger, c->diagnostics);
    if (!stop)
        return;
    set_focus(c, stop->thread, stop->level);
    set_main_file(uw_debug_model(c->debugger));
    c->verdict = stop->run.verdict;
    c->has_moved = true;
    if (uw_diagnostics_count(c->diagnostics) && !stop->step_count && !stop->note)
        return;
    show_steps(stop);
    show_reason(stop);
    set_style(stdout, FAINT);
    printf("[%" PRIu64 "/%" PRIu64 "]", stop->run.steps, stop->recorded);
    set_style(stdout, PLAIN);
    if (stop->next && stop->run.verdict == UW_INCOMPLETE) {
        fputs(" at ", stdout);
        print_step_on_line(&(uw_step){.statement = *stop->next});
    }
    putchar('\n');
    if (stop->reason == UW_STOP_CHOICE)
        obey_moves(c, NULL, NULL);
    show_displays(c);
}

static bool take_destination(console *c, const char *text, uint64_t *step) {
    if (strcmp(text, "end") != 0)
        return take_count(c, strcmp(text, "start") == 0 ? "" : text, 0, step);
    const uw_debug_stop *now = uw_debug_status(c->debugger, c->diagnostics);
    *step = now ? now->recorded : 0;
    return now != NULL;
}

static const uw_debug_stop *continue_past_recording(console *c) {
    const uw_debug_stop *stop = uw_debug_go(c->debugger, UW_GO_CONTINUE, false, 0, c->diagnostics);
    return stop && stop->reason == UW_STOP_RECORD_END
               ? uw_debug_go(c->debugger, UW_GO_CONTINUE, false, 0, c->diagnostics)
               : stop;
}

void obey_until(console *c, const console_command *self, char *operands) {
    (void)self;
    const uw_stop_point *point = uw_debug_break(c->debugger, operands, NULL, c->diagnostics);
    if (!point)
        return;
    uint32_t number = point->number;
    const uw_debug_stop *stop = continue_past_recording(c);
    uw_debug_delete(c->debugger, number);
    uw_debug_stop shown = stop ? *stop : (uw_debug_stop){0};
    shown.point = shown.point == number ? 0 : shown.point;
    show_stop(c, stop ? &shown : NULL);
}

void obey_motion(console *c, const console_command *self, char *operands) {
    uw_motion motion = (uw_motion)(self->variant % BACKWARD);
    bool backward = self->variant & BACKWARD;
    uint64_t count = 0;
    if (!(motion == UW_GO_TO ? take_destination(c, operands, &count) : take_count(c, operands, 1, &count)))
        return;
    const uw_debug_stop *stop = uw_debug_go(c->debugger, motion, backward, count, c->diagnostics);
    if (stop && motion == UW_GO_TO && backward)
        stop = continue_past_recording(c);
    show_stop(c, stop);
}

/* ---- Choosing ---- */

void obey_take(console *c, const console_command *self, char *operands) {
    (void)self;
    show_stop(c, uw_debug_take(c->debugger, operands, c->diagnostics));
}

void obey_moves(console *c, const console_command *self, char *operands) {
    (void)self, (void)operands;
    size_t count = 0;
    size_t recorded = 0;
    const uw_alternative *moves = uw_debug_moves(c->debugger, &count, &recorded, c->diagnostics);
    for (size_t i = 0; moves && i < count && i < MOST_MOVES_SHOWN; i++) {
        fputs("  ", stdout);
        print_alternative(&moves[i]);
        puts(i == recorded ? "  (recorded)" : "");
    }
    if (moves && count > MOST_MOVES_SHOWN)
        printf("  and %zu more\n", count - MOST_MOVES_SHOWN);
    if (moves && !count)
        puts("No thread can move.");
}

void obey_schedule(console *c, const console_command *self, char *operands) {
    const char *how = take_word(&operands);
    bool by_hand = is_among("manual|hand", how);
    uint64_t seed = 0;
    if ((!by_hand && strcmp(how, "random") != 0) || (by_hand && *operands))
        refuse(c, "usage: %s %s", self->name, self->operands);
    if (c->has_failed || !take_count(c, operands, 0, &seed))
        return;
    if (*operands)
        uw_debug_seed(c->debugger, seed);
    uw_debug_choose_by_hand(c->debugger, by_hand);
    puts(by_hand ? "Past the recording, the run stops at each choice."
                 : "Past the recording, choices are made at random.");
}

void obey_set(console *c, const console_command *self, char *operands) {
    if (strncmp(operands, "var ", 4) == 0 || strncmp(operands, "variable ", 9) == 0) /* as in gdb */
        take_word(&operands);
    char *equals = operands;
    for (int depth = 0; *equals && (depth || *equals != '='); equals++)
        depth += (*equals == '[') - (*equals == ']');
    if (!*equals) {
        refuse(c, "usage: %s %s", self->name, self->operands);
        return;
    }
    *equals = '\0';
    show_stop(c, uw_debug_set(c->debugger, operands, equals + 1, c->diagnostics));
}

void obey_rollback(console *c, const console_command *self, char *operands) {
    static const char *const kinds[] = {"thread", "step", "write", "send", "spawn"};
    const char *first = take_word(&operands);
    uw_aim aim = {.kind = UW_AIM_THREAD, .name = *operands ? NULL : first};
    for (unsigned kind = 0; kind <= UW_AIM_SPAWN; kind++)
        if (strcmp(first, kinds[kind]) == 0)
            aim = (uw_aim){.kind = (uw_aim_kind)kind, .name = *operands ? operands : NULL};
    if (!aim.name)
        refuse(c, "%s what? Give THREAD, step N, write VARIABLE, send CHANNEL or spawn THREAD", self->name);
    if (c->has_failed || (aim.kind == UW_AIM_STEP && !take_count(c, operands, 0, &aim.number)))
        return;
    show_stop(
        c, (self->variant & BACKWARD ? uw_debug_roll_back : uw_debug_redo)(c->debugger, aim, c->diagnostics));
}

void obey_forget(console *c, const console_command *self, char *operands) {
    (void)self, (void)operands;
    uw_debug_forget(c->debugger);
    show_stop(c, NULL);
}

void obey_save(console *c, const console_command *self, char *operands) {
    bool whole = strncmp(operands, "all ", 4) == 0;
    if (whole)
        take_word(&operands);
    if (!*operands)
        refuse(c, "usage: %s %s", self->name, self->operands);
    if (c->has_failed || !uw_debug_save(c->debugger, operands, whole, c->diagnostics))
        return;
    suggest("Saved. Replay it with: unweave run ", operands);
}

void obey_reload(console *c, const console_command *self, char *operands) {
    (void)self;
    show_stop(c, uw_debug_reload(c->debugger, *operands ? operands : NULL, c->diagnostics));
}

/* ---- Stopping ---- */

static void show_stop_point(const uw_stop_point *point) {
    printf("%s %" PRIu32 ": ", point->is_watch ? "Watchpoint" : "Breakpoint", point->number);
    put_text(stdout, point->is_watch ? point->what : point->place.file);
    if (!point->is_watch)
        printf(", line %" PRIu32, point->place.line);
    fputs(point->condition ? ", if " : "", stdout);
    put_text(stdout, point->condition ? point->condition : "");
    if (point->hits) {
        fputs("; hit ", stdout);
        put_count(stdout, point->hits, "time");
    }
    putchar('\n');
}

void show_stop_points(const console *c) {
    if (!uw_debug_stop_point(c->debugger, 0))
        puts("There are no breakpoints or watchpoints.");
    for (size_t i = 0; uw_debug_stop_point(c->debugger, i); i++)
        show_stop_point(uw_debug_stop_point(c->debugger, i));
}

void obey_break(console *c, const console_command *self, char *operands) {
    char *condition = strstr(operands, " if");
    if (condition && !strchr(" (", condition[3]))
        condition = NULL;
    for (char *end = condition; end && end > operands && *end == ' '; end--)
        *end = '\0';
    if (condition)
        condition += 3 + strspn(condition + 3, " ");
    if (condition && !*condition)
        refuse(c, "usage: %s %s", self->name, self->operands);
    const uw_stop_point *point =
        c->has_failed ? NULL : uw_debug_break(c->debugger, operands, condition, c->diagnostics);
    if (point)
        show_stop_point(point);
}

void obey_watch(console *c, const console_command *self, char *operands) {
    (void)self;
    const uw_stop_point *point = uw_debug_watch(c->debugger, operands, c->diagnostics);
    if (point)
        show_stop_point(point);
}

void obey_delete(console *c, const console_command *self, char *operands) {
    (void)self;
    while (!*operands && uw_debug_stop_point(c->debugger, 0))
        uw_debug_delete(c->debugger, uw_debug_stop_point(c->debugger, 0)->number);
    for (uint64_t number = 0; *operands && take_count(c, take_word(&operands), 0, &number);)
        if (number > UINT32_MAX || !uw_debug_delete(c->debugger, (uint32_t)number))
            refuse(c, "there is no breakpoint or watchpoint %" PRIu64, number);
}
