/* One table of commands drives dispatch, help and completion. */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "console/console.h"

static void obey_help(console *c, const console_command *self, char *operands);

static void obey_quit(console *c, const console_command *self, char *operands) {
    (void)self, (void)operands;
    c->wants_to_quit = true;
}

/* One without a function heads a group. */
const console_command console_commands[] = {
    {.name = "Moving"},
    {"step", "s|stepi|si", "[N]", "make one step, or N, of whichever thread comes next", obey_motion,
     UW_GO_STEP, true},
    {"next", "n", "[N]", "run until this thread has made a step, passing over calls and inlines", obey_motion,
     UW_GO_NEXT, true},
    {"finish", "fin", "", "run until this thread leaves its call or inline, or ends", obey_motion,
     UW_GO_FINISH, true},
    {"continue", "c|cont", "", "run until a breakpoint, a watchpoint or the end", obey_motion, UW_GO_CONTINUE,
     true},
    {"until", "u|advance", "PLACE", "continue, but no further than that place", obey_until, 0, true},
    {"reverse-step", "rs|rsi", "[N]", "undo one step, or N", obey_motion, UW_GO_STEP | BACKWARD, true},
    {"reverse-next", "rn", "[N]", "undo up to this thread's last step, passing over calls and inlines",
     obey_motion, UW_GO_NEXT | BACKWARD, true},
    {"reverse-finish", "rf", "", "undo until this thread is out of its call or inline", obey_motion,
     UW_GO_FINISH | BACKWARD, true},
    {"reverse-continue", "rc", "", "undo until a breakpoint, a watchpoint or the start", obey_motion,
     UW_GO_CONTINUE | BACKWARD, true},
    {"goto", "", "N|start|end", "go to just before step N, or to an end of the recording", obey_motion,
     UW_GO_TO, false},
    {"run", "r", "", "go to the start, and continue", obey_motion, UW_GO_TO | BACKWARD, false},
    {.name = "Stopping"},
    {"break", "b|br", "PLACE [if EXPR]",
     "stop before a LINE, FILE:LINE, label, procedure, inline or proctype", obey_break, 0, false},
    {"watch", "", "EXPR", "stop when its value changes, in either direction", obey_watch, 0, false},
    {"delete", "d", "[N...]", "delete those breakpoints and watchpoints, or all", obey_delete, 0, false},
    {.name = "Looking"},
    {"print", "p", "EXPR", "show a value, as this thread sees it", obey_print, 0, false},
    {"display", "", "[EXPR]", "show a value at every stop", obey_display, 0, false},
    {"undisplay", "", "[N]", "stop showing the N-th of them, or all", obey_display, BACKWARD, false},
    {"info", "i", "TOPIC", "show threads, locals, globals, channels, locks, breakpoints, store or program",
     obey_info, 0, false},
    {"thread", "t", "[NAME]", "look at that thread", obey_thread, 0, false},
    {"backtrace", "bt|where", "[all]", "show this thread's calls, or every thread's", obey_backtrace, 0,
     false},
    {"frame", "f", "[N]", "look at the call N levels out", obey_frame, 0, false},
    {"up", "", "", "look at the caller", obey_frame, 1, true},
    {"down", "", "", "look at the callee", obey_frame, 1 | BACKWARD, true},
    {"list", "l", "[LINE|all]", "show the source, with each thread's position", obey_list, 0, true},
    {"annotate", "", "[paths] [copies]", "show the program with the identifiers of the steps so far",
     obey_annotate, 0, false},
    {"invert", "", "[paths] [copies]", "show the inverted program, with what is left to undo", obey_annotate,
     BACKWARD, false},
    {"trace", "", "[N|all]", "show the last steps, with a column for each thread", obey_trace, 0, false},
    {.name = "Asking"},
    {"history", "", "VARIABLE", "show every value that it has had, and who wrote it", obey_history, 0, false},
    {"why", "", "[EXPR]", "show the writes, messages and branches behind a value, or the last step", obey_why,
     0, false},
    {"explain", "", "", "at a failure: shorten the run, and find the race that decides it", obey_explain, 0,
     false},
    {"view", "", "[parallel|sequential [NAME,...]]",
     "switch between a .par run and the sequential run that ends with the same globals", obey_view, 0, false},
    {.name = "Changing the run"},
    {"moves", "m", "", "list the moves that can be made now", obey_moves, 0, false},
    {"take", "choose", "THREAD[:K]...", "make these moves, as in a schedule", obey_take, 0, true},
    {"schedule", "", "manual|random [SEED]", "say how new choices are made", obey_schedule, 0, false},
    {"set", "", "VARIABLE = EXPR", "change the state; it is undone and saved like a step", obey_set, 0,
     false},
    {"rollback", "", "AIM",
     "undo a step and only what depends on it. AIM: THREAD, step N, write X, send C, spawn THREAD",
     obey_rollback, BACKWARD, true},
    {"redo", "", "AIM", "make a recorded step and only what it depends on", obey_rollback, 0, true},
    {"forget", "", "", "drop the rest of the recording, so that new choices are made", obey_forget, 0, false},
    {"save", "", "[all] PATH", "write the run up to here, or the whole recording, as a trail", obey_save, 0,
     false},
    {"reload", "", "[FILE]", "read the edited model, and follow the recording on it as far as it fits",
     obey_reload, 0, false},
    {.name = "Other"},
    {"help", "h|?", "[COMMAND]", "show this", obey_help, 0, false},
    {"quit", "q|exit", "", "leave", obey_quit, 0, false},
    {0}};

void refuse(console *c, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fflush(stdout);
    put_styled(c->errors, RED, "error: ");
    put_text(c->errors, message);
    fputc('\n', c->errors);
    c->has_failed = true;
}

char *take_word(char **text) {
    char *word = *text + strspn(*text, " \t");
    char *end = word + strcspn(word, " \t");
    *text = end + strspn(end, " \t");
    *end = '\0';
    return word;
}

bool take_count(console *c, const char *text, uint64_t usual, uint64_t *count) {
    char *end = NULL;
    errno = 0;
    *count = *text ? strtoull(text, &end, 10) : usual;
    if (*text && (!isdigit((unsigned char)*text) || *end || errno))
        refuse(c, "expected a whole number, but found '%s'", text);
    return !c->has_failed;
}

/* By its name, an alias, or the start of its name if no other's starts so. */
static const console_command *find_command(console *c, const char *word) {
    enum { LEAST_IN_COMMON = 2 };
    const console_command *nearest = NULL;
    size_t most = LEAST_IN_COMMON - 1;
    size_t starting = 0;
    for (const console_command *entry = console_commands; entry->name; entry++) {
        if (entry->obey && (strcmp(entry->name, word) == 0 || is_among(entry->aliases, word)))
            return entry;
        size_t common = 0;
        while (entry->obey && word[common] && word[common] == entry->name[common])
            common++;
        starting += !word[common];
        nearest = common > most || (!word[common] && starting == 1) ? entry : nearest;
        most = common > most ? common : most;
    }
    if (starting == 1)
        return nearest;
    if (starting)
        refuse(c, "several commands start with '%s'; 'help' lists them", word);
    else if (nearest)
        refuse(c, "there is no command '%s'; did you mean '%s'?", word, nearest->name);
    else
        refuse(c, "there is no command '%s'; 'help' lists them", word);
    return NULL;
}

static void print_command(const console_command *entry) {
    enum { HELP_COLUMN = 32 };
    int width = printf("  %s %s", entry->name, entry->operands);
    printf("%*s%s", width < HELP_COLUMN ? HELP_COLUMN - width : 2, "", entry->help);
    if (*entry->aliases)
        printf(" (%.*s)", (int)strcspn(entry->aliases, "|"), entry->aliases);
    putchar('\n');
}

static void obey_help(console *c, const console_command *self, char *operands) {
    (void)self;
    const console_command *wanted = *operands ? find_command(c, operands) : NULL;
    for (const console_command *entry = console_commands; entry->name && !c->has_failed; entry++) {
        if (entry->obey && (!wanted || entry == wanted)) {
            print_command(entry);
        } else if (!wanted) {
            put_styled(stdout, BOLD, entry->name);
            putchar('\n');
        }
    }
    if (!*operands)
        puts("An empty line repeats a motion. The start of a name will do. Ctrl-C stops a run.");
}

static void print_problems(console *c) {
    fflush(stdout);
    for (size_t i = 0; i < uw_diagnostics_count(c->diagnostics); i++) {
        const uw_diagnostic *problem = uw_diagnostics_get(c->diagnostics, i);
        if (problem->place.file || problem->severity != UW_ERROR)
            print_diagnostic(c->errors, problem);
        else
            refuse(c, "%s", problem->message);
        c->has_failed |= problem->severity == UW_ERROR;
    }
    c->has_lacked_memory |= uw_diagnostics_out_of_memory(c->diagnostics);
}

const console_command *obey_line(console *c, char *line) {
    for (char *space = line;
         (space = strstr(space, "\u00a0")) != NULL;) /* no-break spaces, as a web page gives */
        space[0] = space[1] = ' ';
    for (size_t size = strlen(line); size && isspace((unsigned char)line[size - 1]);)
        line[--size] = '\0';
    c->has_failed = c->has_moved = false;
    const char *word = take_word(&line);
    const console_command *entry = *word && *word != '#' ? find_command(c, word) : NULL;
    c->diagnostics = entry ? must_have(uw_diagnostics_new()) : NULL;
    if (entry && !*line && *entry->operands && *entry->operands != '[')
        refuse(c, "usage: %s %s", entry->name, entry->operands);
    else if (entry && *line && !*entry->operands)
        refuse(c, "'%s' takes nothing after it", entry->name);
    else if (entry)
        entry->obey(c, entry, line);
    if (c->diagnostics)
        print_problems(c);
    uw_diagnostics_free(c->diagnostics);
    c->diagnostics = NULL;
    return entry;
}
