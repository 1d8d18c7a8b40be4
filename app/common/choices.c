/* Lists of words, written as "a|b|c". */
#include <string.h>

#include "common/command.h"

static bool find_choice(const char *choices, const char *word, unsigned *number) {
    *number = 0;
    for (const char *at = choices; *at; at += strspn(at, "|"), ++*number) {
        size_t size = strcspn(at, "|");
        if (size == strlen(word) && strncmp(at, word, size) == 0)
            return true;
        at += size;
    }
    return false;
}

bool is_among(const char *choices, const char *word) {
    unsigned number = 0;
    return find_choice(choices, word, &number);
}

unsigned choice_number(const char *choices, const char *word) {
    unsigned number = 0;
    return word && find_choice(choices, word, &number) ? number : 0;
}
