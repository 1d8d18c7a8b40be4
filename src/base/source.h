/* source.h: the user's files, decoded to UTF-8 with \n line ends, and positions in them. */
#ifndef UW_SOURCE_H
#define UW_SOURCE_H

#include "base/arena.h"
#include "unweave.h"

enum {
    UW_MAX_SOURCE_SIZE = 32 << 20,
    UW_MAX_INPUT_SIZE = 64 << 20 /* a model's files, their paths, its -D and -I, and its formula */
};

enum { UW_LONGEST_CHARACTER = 4 }; /* bytes of UTF-8 */

typedef struct uw_source uw_source;
typedef struct uw_expansion uw_expansion;

/* Where some text is spelt, and how it came to the place where it is used. */
typedef struct {
    const uw_source *source;
    uint32_t offset, size;
    const uw_expansion *macro; /* the outermost macro use that produced it */
    const uw_expansion *call;  /* the innermost inline call around it */
} uw_position;

struct uw_expansion {
    const char *name;
    uw_position use;
};

struct uw_source {
    const char *path;
    const char *raw; /* the file's own bytes */
    size_t raw_size;
    const char *text; /* ends with a zero byte */
    uint32_t size;
    UW_LIST(uint32_t) line_starts;
    UW_LIST(uint32_t) characters_before_block; /* makes columns cheap in very long lines */
    uw_position included_at;                   /* the first #include that named it */
};

typedef UW_LIST(uw_source *) uw_source_list;

/* Takes UTF-8, UTF-16, and Windows-1252 or Latin-1; and any kind of line end. It copies its input, and
 * leaves characters that have no width out of the text. */
uw_source *uw_source_new(uw_arena *arena, const char *path, const char *bytes, size_t size);

/* The length of the valid UTF-8 character that starts the `size` bytes, or 0. */
size_t uw_utf8_length(const char *bytes, size_t size);
/* The number of a valid character of that length. */
uint32_t uw_code_point(const char *bytes, size_t length);
/* At most `most` characters of `string`, with "..." if it was longer. */
const char *uw_shorten(uw_arena *arena, const char *string, size_t most);

/* Where the user would look: for text from a macro's body, the macro's use. */
uw_position uw_position_shown(uw_position position);
/* From the start of `first` to the end of `last`, if they lie in that order in one file. */
uw_position uw_position_span(uw_position first, uw_position last);
uint32_t uw_position_line(uw_position position);
uint32_t uw_position_column(uw_position position);
/* The place at which the position is spelt. Its strings are copies. */
uw_place uw_position_place(uw_arena *arena, uw_position position);

#endif
