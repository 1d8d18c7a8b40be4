#include "base/source.h"

#include <string.h>

enum { REPLACEMENT_CHARACTER = 0xfffd, LONGEST_QUOTED_LINE = 1000, BLOCK_SIZE = 256 };

static bool continues_character(char byte) {
    return ((uint8_t)byte & 0xc0) == 0x80;
}

uint32_t uw_code_point(const char *bytes, size_t length) {
    uint32_t code_point = (uint8_t)bytes[0] & (length == 1 ? 0x7fU : 0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code_point = code_point << 6 | ((uint8_t)bytes[i] & 0x3fU);
    return code_point;
}

size_t uw_utf8_length(const char *bytes, size_t size) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)bytes[0];
    if (lead < 0x80)
        return 1;
    size_t length = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
    if (length == 0 || length > size)
        return 0;
    for (size_t i = 1; i < length; i++)
        if (!continues_character(bytes[i]))
            return 0;
    uint32_t code_point = uw_code_point(bytes, length);
    bool surrogate = code_point >= 0xd800 && code_point < 0xe000;
    return code_point < least[length] || code_point > 0x10ffff || surrogate ? 0 : length;
}

const char *uw_shorten(uw_arena *arena, const char *string, size_t most) {
    size_t characters = 0;
    for (size_t i = 0; string[i]; i++)
        if (!continues_character(string[i]) && characters++ == most)
            return uw_format(arena, "%.*s...", (int)i, string);
    return string;
}

/* Soft hyphens, zero-width spaces, marks of direction and byte-order marks come with pasted or joined text.
 * Nobody sees them, so the text is read without them. */
static bool is_invisible(uint32_t c) {
    return c == 0xad || c == 0x200b || c == 0x200e || c == 0x200f || (c >= 0x202a && c <= 0x202e) ||
           c == 0x2060 || (c >= 0x2066 && c <= 0x2069) || c == 0xfeff;
}

static void add_if_visible(uw_text *text, uint32_t code_point) {
    if (!is_invisible(code_point))
        uw_text_code_point(text, code_point);
}

/* It starts with a byte-order mark, or with an ASCII character. */
static bool is_utf16(const char *bytes, size_t size) {
    return size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0 ||
                         (size % 2 == 0 && !bytes[0] != !bytes[1]));
}

static void decode_utf16(uw_text *text, const uint8_t *bytes, size_t size) {
    size_t high = bytes[0] == 0xff || bytes[1] == 0;
    for (size_t i = 0; i + 1 < size; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + high] << 8 | bytes[i + 1 - high];
        uint32_t next = i + 3 < size ? (uint32_t)bytes[i + 2 + high] << 8 | bytes[i + 3 - high] : 0;
        if ((unit & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            unit = 0x10000 + ((unit & 0x3ff) << 10 | (next & 0x3ff));
            i += 2;
        } else if ((unit & 0xf800) == 0xd800) {
            unit = REPLACEMENT_CHARACTER;
        }
        add_if_visible(text, unit);
    }
}

/* It is Latin-1, with quotes, dashes and a few letters in place of the control codes from 0x80. */
static uint32_t from_windows_1252(uint8_t byte) {
    static const uint16_t specials[] = {0x20ac, 0x81,   0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021,
                                        0x2c6,  0x2030, 0x160,  0x2039, 0x152,  0x8d,   0x17d,  0x8f,
                                        0x90,   0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
                                        0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0x9d,   0x17e,  0x178};
    return byte - 0x80U < UW_COUNT(specials) ? specials[byte - 0x80] : byte;
}

static void decode_bytes(uw_text *text, const char *bytes, size_t size) {
    size_t copied = 0;
    for (size_t i = 0; i < size;) {
        size_t length = uw_utf8_length(bytes + i, size - i);
        if (length == 0 || (length > 1 && is_invisible(uw_code_point(bytes + i, length)))) {
            uw_text_append(text, bytes + copied, i - copied);
            if (length == 0)
                add_if_visible(text, from_windows_1252((uint8_t)bytes[i++]));
            copied = i + length;
        }
        i += length;
    }
    uw_text_append(text, bytes + copied, size - copied);
}

/* Rewrites the line ends in place, and notes where each line starts. */
static void split_lines(uw_arena *arena, uw_source *source, char *text, size_t size) {
    uint32_t kept = 0;
    uint32_t lines = 1;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\r') {
            /* A CRLF file that was converted once more has CR CR LF. */
            i += text[i + 1] == '\r' && text[i + 2] == '\n' ? 2 : text[i + 1] == '\n';
            text[i] = '\n';
        }
        text[kept++] = text[i];
        lines += text[i] == '\n';
    }
    text[kept] = '\0';
    source->text = text;
    source->size = kept;
    source->line_starts.items = UW_NEW_ARRAY(arena, uint32_t, lines);
    source->line_starts.count = 1;
    for (uint32_t i = 0; i < kept; i++)
        if (text[i] == '\n')
            source->line_starts.items[source->line_starts.count++] = i + 1;
}

static uint32_t count_characters(const char *bytes, size_t size) {
    uint32_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += !continues_character(bytes[i]);
    return count;
}

static void count_by_blocks(uw_arena *arena, uw_source *source) {
    uint32_t count = 0;
    UW_PUSH(arena, source->characters_before_block, 0);
    for (uint32_t start = 0; start + BLOCK_SIZE <= source->size; start += BLOCK_SIZE) {
        count += count_characters(source->text + start, BLOCK_SIZE);
        UW_PUSH(arena, source->characters_before_block, count);
    }
}

uw_source *uw_source_new(uw_arena *arena, const char *path, const char *bytes, size_t size) {
    uw_source *source = UW_NEW(arena, uw_source);
    source->path = uw_copy(arena, path, strlen(path));
    source->raw = uw_copy(arena, bytes, size);
    source->raw_size = size;
    uw_text text = {.arena = arena, .bytes = uw_alloc(arena, size + 1, 1), .capacity = size + 1};
    if (is_utf16(bytes, size))
        decode_utf16(&text, (const uint8_t *)source->raw, size);
    else
        decode_bytes(&text, source->raw, size);
    split_lines(arena, source, text.bytes, text.size);
    count_by_blocks(arena, source);
    return source;
}

uw_position uw_position_shown(uw_position position) {
    if (!position.macro)
        return position;
    uw_position use = position.macro->use;
    bool is_argument = position.source == use.source && position.offset >= use.offset &&
                       position.offset < use.offset + use.size;
    if (!is_argument)
        return (uw_position){use.source, use.offset, use.size, position.macro, position.call};
    return position;
}

uw_position uw_position_span(uw_position first, uw_position last) {
    if (first.macro != last.macro) {
        if (last.macro)
            last = last.macro->use;
        if (first.macro) {
            const uw_expansion *call = first.call;
            first = first.macro->use;
            first.call = call;
        }
    }
    if (first.source == last.source && last.offset >= first.offset)
        first.size = last.offset + last.size - first.offset;
    return first;
}

uint32_t uw_position_line(uw_position position) {
    if (!position.source)
        return 0;
    uint32_t low = 1;
    uint32_t high = position.source->line_starts.count;
    while (low < high) {
        uint32_t middle = high - (high - low) / 2;
        if (position.source->line_starts.items[middle - 1] <= position.offset)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static uint32_t characters_before(const uw_source *source, uint32_t offset) {
    uint32_t block = offset / BLOCK_SIZE;
    return source->characters_before_block.items[block] +
           count_characters(source->text + (size_t)block * BLOCK_SIZE, offset % BLOCK_SIZE);
}

uint32_t uw_position_column(uw_position position) {
    if (!position.source)
        return 0;
    uint32_t start = position.source->line_starts.items[uw_position_line(position) - 1];
    return 1 + characters_before(position.source, position.offset) -
           characters_before(position.source, start);
}

uw_place uw_position_place(uw_arena *arena, uw_position position) {
    const uw_source *source = position.source;
    if (!source)
        return (uw_place){0};
    uint32_t line = uw_position_line(position);
    uint32_t start = source->line_starts.items[line - 1];
    uint32_t end = line < source->line_starts.count ? source->line_starts.items[line] - 1 : source->size;
    uint32_t size = position.offset + position.size > end ? end - position.offset : position.size;
    return (uw_place){
        .file = uw_copy(arena, source->path, strlen(source->path)),
        .line = line,
        .column = uw_position_column(position),
        .width = count_characters(source->text + position.offset, size),
        .line_text =
            end - start > LONGEST_QUOTED_LINE ? NULL : uw_copy(arena, source->text + start, end - start),
    };
}
