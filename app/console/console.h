/* console.h: the debugger's commands, for a terminal, a script, or an editor's console. */
#ifndef CONSOLE_H
#define CONSOLE_H

#include "common/common.h"

enum { MOST_DISPLAYS = 16 };

typedef struct {
    uw_debugger *debugger;
    uw_diagnostics *diagnostics; /* of the command under way */
    FILE *errors;
    char *thread; /* in focus; empty if there is none */
    uint32_t level;
    uw_verdict verdict;
    uint32_t listed_to;         /* the line after the last that `list` showed, or 0 */
    bool line_is_open;          /* the program has printed part of one */
    bool has_moved, has_failed; /* of the last command */
    bool has_lacked_memory;     /* in any command */
    bool wants_to_quit;
    char displays[MOST_DISPLAYS][256];
    size_t display_count;
    uw_debug_options options; /* that the debugger was opened with */
    /* In the sequential view: the debugger that was left, and what the two runs are to each other. */
    uw_debugger *parallel;
    uw_ndseq_result *twin;
} console;

typedef struct console_command console_command;

struct console_command {
    const char *name;
    const char *aliases; /* "s|si" */
    const char *operands, *help;
    void (*obey)(console *c, const console_command *self, char *operands);
    unsigned variant; /* for a function that serves several */
    bool repeats;     /* on an empty line */
};

enum { BACKWARD = 1 << 8 }; /* added to a variant */

extern const console_command console_commands[];

/* commands.c */
/* Obeys one line, which it may change. Returns the command, or NULL if there was none. */
const console_command *obey_line(console *c, char *line);
void refuse(console *c, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Cuts the first word off the text. */
char *take_word(char **text);
/* A count, or `usual` if the text is empty. Refuses anything else. */
bool take_count(console *c, const char *text, uint64_t usual, uint64_t *count);

/* moving.c */
void show_stop(console *c, const uw_debug_stop *stop);
/* The debugger's `print`, whose context is the console. */
void show_output(void *context, const char *text, size_t size);
void obey_motion(console *c, const console_command *self, char *operands);
void obey_take(console *c, const console_command *self, char *operands);
void obey_moves(console *c, const console_command *self, char *operands);
void obey_schedule(console *c, const console_command *self, char *operands);
void obey_set(console *c, const console_command *self, char *operands);
void obey_rollback(console *c, const console_command *self, char *operands);
void obey_forget(console *c, const console_command *self, char *operands);
void obey_save(console *c, const console_command *self, char *operands);
void obey_reload(console *c, const console_command *self, char *operands);
void obey_break(console *c, const console_command *self, char *operands);
void obey_until(console *c, const console_command *self, char *operands);
void obey_watch(console *c, const console_command *self, char *operands);
void obey_delete(console *c, const console_command *self, char *operands);
void show_stop_points(const console *c);

/* looking.c */
#define INFO_TOPICS "threads|locals|globals|channels|locks|breakpoints|watchpoints|store|program"
void obey_print(console *c, const console_command *self, char *operands);
void show_displays(console *c);
void obey_display(console *c, const console_command *self, char *operands);
void obey_info(console *c, const console_command *self, char *operands);
void obey_thread(console *c, const console_command *self, char *operands);
void obey_frame(console *c, const console_command *self, char *operands);
void obey_backtrace(console *c, const console_command *self, char *operands);
void obey_list(console *c, const console_command *self, char *operands);
void obey_annotate(console *c, const console_command *self, char *operands);
void obey_trace(console *c, const console_command *self, char *operands);
void obey_history(console *c, const console_command *self, char *operands);
void obey_why(console *c, const console_command *self, char *operands);
void obey_explain(console *c, const console_command *self, char *operands);

/* views.c */
void obey_view(console *c, const console_command *self, char *operands);
void open_console(console *c, FILE *errors);
/* `thread` may be NULL. */
void set_focus(console *c, const char *thread, uint32_t level);
/* Closes the debugger too, in both views. */
void close_console(console *c);

/* prompt.c: reads and obeys commands until the input ends. Returns whether they were all understood. */
bool converse(console *c);

#endif
