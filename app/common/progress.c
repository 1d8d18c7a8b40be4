#include "common/terminal.h"

static const double delay = 0.5, interval = 0.2;

bool begin_progress(progress_line *line, double seconds) {
    if (!line->is_wanted || seconds <= delay || seconds <= line->shown_at + interval)
        return false;
    line->shown_at = seconds;
    line->is_open = true;
    fputc('\r', stderr);
    return true;
}

void end_progress(const progress_line *line) {
    fprintf(stderr, ", %.0f s\x1b[K", line->shown_at);
}

void clear_progress(progress_line *line) {
    if (line->is_open)
        fputs("\r\x1b[K", stderr);
    line->is_open = false;
}
