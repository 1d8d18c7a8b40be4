/* typeset.h: characters that word processors, web pages and PDFs put in place of those that were typed. */
#ifndef UW_TYPESET_H
#define UW_TYPESET_H

#include "base/source.h"

/* Each is for a character that is not ASCII. */
bool uw_is_wide_blank(uint32_t code_point);
bool uw_is_wide_letter(uint32_t code_point);

/* Names the first character of a word, or a lone character, that no language has; and what to type. */
const char *uw_character_complaint(uw_arena *arena, const char *text);
/* The end of a message that names a curly quote in the text, or "". */
const char *uw_curly_quote_hint(uw_arena *arena, const char *text);

#endif
