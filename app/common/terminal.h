/* terminal.h: styles, numbers, and text that must stay text. */
#ifndef COMMON_TERMINAL_H
#define COMMON_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* terminal.c */
typedef enum { PLAIN, BOLD, FAINT, RED, GREEN, YELLOW, CYAN } style;

bool is_terminal(FILE *stream);
size_t terminal_width(FILE *stream);
void set_style(FILE *stream, style s);
/* Text that may come from the user: control characters are shown as escapes. Returns the columns used. */
size_t put_text(FILE *stream, const char *text);
/* The same with its line ends and tabs, and only on a terminal: elsewhere it is written as it is. */
void put_lines(FILE *stream, const char *text);
size_t put_styled(FILE *stream, style s, const char *text);
size_t text_width(const char *text);
void put_spaces(FILE *stream, size_t count);
/* The same, as one word that a shell would read back unchanged. */
void put_shell_word(FILE *stream, const char *word);
/* With thousands separators. */
void put_count(FILE *stream, uint64_t count, const char *noun);
void put_bytes(FILE *stream, uint64_t bytes);
/* A line that ends in a command to type, of which `word` is the last. Nothing, if that is NULL. */
void suggest(const char *lead, const char *word);

/* progress.c: a line on standard error that is written over. */
typedef struct {
    bool is_wanted, is_open;
    double shown_at;
} progress_line;

/* True if it is time to show it again. The caller then prints its figures, and ends it. */
bool begin_progress(progress_line *line, double seconds);
void end_progress(const progress_line *line);
void clear_progress(progress_line *line);

#endif
