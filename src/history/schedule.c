#include "history/schedule.h"

#include <string.h>

static const char blanks[] = " \t\r\n,";

static bool read_number(const char **at, uint64_t *number) {
    const char *start = *at;
    for (*number = 0; **at >= '0' && **at <= '9'; ++*at)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, **at - '0', number))
            return false;
    return *at > start;
}

static bool accept(const char **at, char wanted) {
    bool found = **at == wanted;
    *at += found;
    return found;
}

/* word = number { "." number } [ ":" number ] [ "*" number ] */
static bool read_word(uw_schedule_reader *reader) {
    const char *word = reader->schedule + reader->start;
    const char *at = word;
    uint64_t part = 0;
    do {
        if (!read_number(&at, &part))
            return false;
    } while (accept(&at, '.'));
    reader->thread_size = (size_t)(at - word);
    reader->choice = 0;
    reader->steps_left = 1;
    return (!accept(&at, ':') || read_number(&at, &reader->choice)) &&
           (!accept(&at, '*') || read_number(&at, &reader->steps_left)) &&
           at == reader->schedule + reader->end;
}

uw_schedule_status uw_schedule_next(uw_schedule_reader *reader) {
    while (reader->steps_left == 0) {
        reader->start = reader->end + strspn(reader->schedule + reader->end, blanks);
        reader->end = reader->start + strcspn(reader->schedule + reader->start, blanks);
        if (reader->start == reader->end)
            return UW_SCHEDULE_END;
        if (!read_word(reader))
            return UW_SCHEDULE_MALFORMED;
    }
    reader->steps_left--;
    return UW_SCHEDULE_STEP;
}

bool uw_schedule_names(const uw_schedule_reader *reader, const char *thread) {
    return strncmp(thread, reader->schedule + reader->start, reader->thread_size) == 0 &&
           !thread[reader->thread_size];
}

uw_position uw_schedule_position(uw_arena *arena, const uw_schedule_reader *reader) {
    enum { MOST_BEFORE = 1 << 20, MOST_AFTER = 2000 };
    size_t skipped = reader->start > MOST_BEFORE ? reader->start : 0;
    const char *name = skipped ? uw_format(arena, "<schedule, from byte %zu>", skipped) : "<schedule>";
    const char *text = reader->schedule + skipped;
    size_t start = reader->start - skipped;
    const uw_source *source = uw_source_new(arena, name, text, strnlen(text, start + MOST_AFTER));
    /* Decoding changes line ends, and bytes that are not UTF-8, so the word is measured again. */
    uint32_t offset = uw_source_new(arena, name, text, start)->size;
    offset = offset < source->size ? offset : source->size;
    return (uw_position){
        .source = source, .offset = offset, .size = (uint32_t)strcspn(source->text + offset, blanks)};
}

bool uw_schedule_is_well_formed(uw_arena *arena, const char *schedule, uw_diagnostics *diagnostics) {
    uw_schedule_reader reader = {.schedule = schedule};
    uw_schedule_status status = UW_SCHEDULE_STEP;
    while ((status = uw_schedule_next(&reader)) == UW_SCHEDULE_STEP)
        reader.steps_left = 0;
    if (status == UW_SCHEDULE_MALFORMED)
        uw_error(diagnostics, uw_schedule_position(arena, &reader),
                 "expected a thread's name, such as 0 or 0.1, then perhaps :MOVE and *TIMES");
    return status == UW_SCHEDULE_END;
}

static void add_suffix(uw_text *text, char mark, uint64_t number) {
    uw_text_append(text, &mark, 1);
    if (number >= 10) /* The whole may not fit in a signed number. */
        uw_text_number(text, (int64_t)(number / 10));
    uw_text_append(text, &"0123456789"[number % 10], 1);
}

/* The last word's thread is in the text already. */
const char *uw_schedule_finish(uw_schedule_writer *writer) {
    if (writer->repeats && writer->choice)
        add_suffix(&writer->text, ':', writer->choice);
    if (writer->repeats > 1)
        add_suffix(&writer->text, '*', writer->repeats);
    writer->repeats = 0;
    return uw_text_string(&writer->text);
}

void uw_schedule_add(uw_schedule_writer *writer, const char *thread, uint64_t choice) {
    uw_schedule_repeat(writer, thread, choice, 1);
}

void uw_schedule_repeat(uw_schedule_writer *writer, const char *thread, uint64_t choice, uint64_t times) {
    if (!writer->repeats || choice != writer->choice ||
        strcmp(thread, writer->text.bytes + writer->word) != 0) {
        uw_schedule_finish(writer);
        if (writer->text.size)
            uw_text_append(&writer->text, " ", 1);
        writer->word = writer->text.size;
        uw_text_add(&writer->text, thread);
        writer->choice = choice;
    }
    writer->repeats += times;
}
