#include "front/typeset.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_WORD_QUOTED = 40, FIRST_FULL_WIDTH = 0xff01, LAST_FULL_WIDTH = 0xff5e };

static const char curly_quotes[] = "\u201c\u201d\u201e\u201f\u2018\u2019\u201a\u201b";

static const struct {
    const char *characters, *what, *plain;
} stand_ins[] = {
    {"\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "dash", "-"},
    {"\u00ab\u00bb\u2033", "quote", "\""},
    {"\u2032\u00b4\u02bc", "prime", "'"},
    {"\ufb00", "ligature", "ff"},
    {"\ufb01", "ligature", "fi"},
    {"\ufb02", "ligature", "fl"},
    {"\ufb03", "ligature", "ffi"},
    {"\ufb04", "ligature", "ffl"},
    {"\u2192\u21d2\u27f6", "arrow", "->"},
    {"\u2194\u21d4", "arrow", "<->"},
    {"\u2026", "ellipsis", ".."},
    {"\u2217\u00d7\u22c6", "star", "*"},
    {"\u2223\u2225\u2016", "bar", "|"},
    {"\u00b7\u22c5", "dot", "."},
    {"\u02dc\u223c", "tilde", "~"},
    {"\u02c6", "caret", "^"},
    {"\u2264\u2a7d", "sign", "<="},
    {"\u2265\u2a7e", "sign", ">="},
    {"\u2260", "sign", "!="},
    {"\u00ac", "sign", "!"},
    {"\u2227", "sign", "&&"},
    {"\u2228", "sign", "||"},
    {"\u25a1\u25fb\u2610", "sign", "[]"},
    {"\u25c7\u25ca\u22c4\u2662\u2666", "sign", "<>"},
    {"\u2237", "sign", "::"},
    {"\u2254", "sign", ":="},
};

bool uw_is_wide_blank(uint32_t c) {
    return c == 0xa0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200d) || c == 0x202f || c == 0x205f ||
           c == 0x3000;
}

/* Latin, its accents, Greek, Cyrillic, and ligatures. */
bool uw_is_wide_letter(uint32_t c) {
    return (c >= 0xc0 && c < 0x250 && c != 0xd7 && c != 0xf7) || (c >= 0x300 && c < 0x530) ||
           (c >= 0xfb00 && c <= 0xfb04);
}

static const char *first_character(uw_arena *arena, const char *text) {
    size_t length = uw_utf8_length(text, UW_LONGEST_CHARACTER);
    return uw_copy(arena, text, length ? length : 1);
}

static const char *curly_quote_complaint(uw_arena *arena, const char *quote) {
    return uw_format(arena, "%s is a curly quote; type a straight one", quote);
}

const char *uw_character_complaint(uw_arena *arena, const char *text) {
    const char *at = text;
    while (at[1] && (uint8_t)*at < 0x80)
        at++;
    const char *character = first_character(arena, at);
    uint32_t number = uw_code_point(character, strlen(character));
    if (number < ' ' || (number >= 0x7f && number < 0xa0))
        return uw_format(arena, "unexpected control character (byte %" PRIu32 ")", number);
    if (number < 0x80)
        return uw_format(arena, "unexpected character '%s'", character);
    if (strstr(curly_quotes, character))
        return curly_quote_complaint(arena, character);
    for (size_t i = 0; i < UW_COUNT(stand_ins); i++)
        if (strstr(stand_ins[i].characters, character))
            return uw_format(arena, "%s is a typeset %s; type a plain '%s'", character, stand_ins[i].what,
                             stand_ins[i].plain);
    if (number >= FIRST_FULL_WIDTH && number <= LAST_FULL_WIDTH)
        return uw_format(arena, "%s is a full-width character; type a plain '%c'", character,
                         (char)(number - FIRST_FULL_WIDTH + '!'));
    if (uw_is_wide_letter(number))
        return uw_format(arena, "'%s' has the letter %s (U+%04" PRIX32 "), but a name must be ASCII",
                         uw_shorten(arena, text, LONGEST_WORD_QUOTED), character, number);
    return uw_format(arena, "unexpected character '%s' (U+%04" PRIX32 ")", character, number);
}

const char *uw_curly_quote_hint(uw_arena *arena, const char *text) {
    for (const char *at = curly_quotes; *at;) {
        const char *quote = first_character(arena, at);
        if (strstr(text, quote))
            return uw_format(arena, ": %s", curly_quote_complaint(arena, quote));
        at += strlen(quote);
    }
    return "";
}
