#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/terminal.h"

enum { USUAL_WIDTH = 110 };

/* mpirun gives each rank a terminal, wherever its own output goes. */
bool is_terminal(FILE *stream) {
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !getenv("OMPI_COMM_WORLD_SIZE") &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

size_t terminal_width(FILE *stream) {
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

void set_style(FILE *stream, style s) {
    static const char *const codes[] = {"0", "1", "2", "1;31", "1;32", "1;33", "36"};
    static int colours[2] = {-1, -1}; /* for standard output and error, once known */
    int *coloured = &colours[stream == stderr];
    if (*coloured < 0) {
        const char *refusal = getenv("NO_COLOR");
        *coloured = is_terminal(stream) && !(refusal && *refusal);
    }
    if (*coloured)
        fprintf(stream, "\x1b[%sm", codes[s]);
}

/* With no stream it only measures. */
static size_t write_text(FILE *stream, const char *text) {
    size_t width = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        char shown[8] = {(char)*at};
        bool is_wide_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        if (*at == '\t')
            *shown = ' ';
        else if (*at == '\n')
            snprintf(shown, sizeof shown, "\\n");
        else if (*at < ' ' || *at == 0x7f || is_wide_control)
            snprintf(shown, sizeof shown, "\\x%02x", *(at += is_wide_control));
        width += ((unsigned char)*shown & 0xc0) == 0x80 ? 0 : strlen(shown);
        if (stream)
            fputs(shown, stream);
    }
    return width;
}

size_t put_text(FILE *stream, const char *text) {
    return write_text(stream, text);
}

void put_lines(FILE *stream, const char *text) {
    if (!isatty(fileno(stream))) {
        fputs(text, stream);
        return;
    }
    while (*text) {
        char character[] = {*text++, '\0', '\0'};
        if ((unsigned char)*character == 0xc2 && *text) /* It may begin a control character. */
            character[1] = *text++;
        if (*character == '\n' || *character == '\t')
            fputc(*character, stream);
        else
            put_text(stream, character);
    }
}

size_t text_width(const char *text) {
    return write_text(NULL, text);
}

size_t put_styled(FILE *stream, style s, const char *text) {
    set_style(stream, s);
    size_t width = put_text(stream, text);
    set_style(stream, PLAIN);
    return width;
}

void put_spaces(FILE *stream, size_t count) {
    fprintf(stream, "%*s", (int)count, "");
}

void put_shell_word(FILE *stream, const char *word) {
    bool is_plain =
        *word && !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-=")];
    fputs(is_plain ? "" : "'", stream);
    fputs(*word == '-' ? "./" : "", stream);
    for (; *word; word++)
        put_text(stream, *word == '\'' ? "'\\''" : (char[]){*word, '\0'});
    fputs(is_plain ? "" : "'", stream);
}

static void put_digits(FILE *stream, uint64_t count) {
    if (count >= 1000)
        put_digits(stream, count / 1000);
    fprintf(stream, count >= 1000 ? ",%03" PRIu64 : "%" PRIu64, count % 1000);
}

void put_count(FILE *stream, uint64_t count, const char *noun) {
    put_digits(stream, count);
    if (noun)
        fprintf(stream, " %s%s", noun, count == 1 ? "" : "s");
}

void put_bytes(FILE *stream, uint64_t bytes) {
    double megabytes = (double)bytes / (1 << 20);
    if (megabytes >= 1024)
        fprintf(stream, "%.1f GB", megabytes / 1024);
    else
        fprintf(stream, "%.*f MB", megabytes < 10, megabytes);
}

void suggest(const char *lead, const char *word) {
    if (!word)
        return;
    fputs(lead, stdout);
    put_shell_word(stdout, word);
    putchar('\n');
}
