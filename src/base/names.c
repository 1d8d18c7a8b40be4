#include "base/names.h"

#include <ctype.h>
#include <string.h>

#include "base/hash.h"

enum { LONGEST_SUGGESTED = 64 };

static uw_name_entry *find_entry(const uw_names *names, const char *name) {
    uint32_t mask = names->capacity - 1;
    uint32_t at = (uint32_t)uw_hash(name, strlen(name)) & mask;
    while (names->entries[at].name && strcmp(names->entries[at].name, name) != 0)
        at = (at + 1) & mask;
    return &names->entries[at];
}

void *uw_names_get(const uw_names *names, const char *name) {
    return names->capacity ? find_entry(names, name)->value : NULL;
}

void uw_names_set(uw_arena *arena, uw_names *names, const char *name, void *value) {
    if (names->count * 2 >= names->capacity) {
        uw_names larger = {.count = names->count, .capacity = names->capacity ? names->capacity * 2 : 8};
        larger.entries = UW_NEW_ARRAY(arena, uw_name_entry, larger.capacity);
        for (uint32_t i = 0; i < names->capacity; i++)
            if (names->entries[i].name)
                *find_entry(&larger, names->entries[i].name) = names->entries[i];
        *names = larger;
    }
    uw_name_entry *entry = find_entry(names, name);
    names->count += !entry->name;
    *entry = (uw_name_entry){name, value};
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours cost 1 each; case is free. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    size_t rows[3][LONGEST_SUGGESTED + 1] = {{0}};
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i - 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            row[j] = smaller(above[j - 1] + differ, smaller(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = smaller(row[j], rows[(i - 2) % 3][j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

void uw_suggest(uw_suggestion *suggestion, const char *candidate) {
    size_t wanted_size = strlen(suggestion->wanted);
    size_t size = strlen(candidate);
    if (wanted_size > LONGEST_SUGGESTED || size > LONGEST_SUGGESTED ||
        strcmp(candidate, suggestion->wanted) == 0)
        return;
    size_t longer = size > wanted_size ? size : wanted_size;
    size_t too_far = smaller(longer / 3 + 1, suggestion->best ? suggestion->distance : SIZE_MAX);
    if (longer - smaller(size, wanted_size) >= too_far)
        return;
    size_t distance = edit_distance(suggestion->wanted, wanted_size, candidate, size);
    if (distance < too_far) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

void uw_suggest_from(uw_suggestion *suggestion, const uw_names *names) {
    for (uint32_t i = 0; i < names->capacity; i++)
        if (names->entries[i].value)
            uw_suggest(suggestion, names->entries[i].name);
}

const char *uw_suggestion_text(uw_arena *arena, const uw_suggestion *suggestion) {
    return suggestion->best ? uw_format(arena, "; did you mean '%s'?", suggestion->best) : "";
}

bool uw_is_one_of(const char *word, const char *const *words) {
    for (; *words; words++)
        if (**words == *word && strcmp(*words, word) == 0)
            return true;
    return false;
}

bool uw_starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool uw_ends_with(const char *string, const char *suffix) {
    size_t size = strlen(string);
    size_t suffix_size = strlen(suffix);
    return size >= suffix_size && strcmp(string + size - suffix_size, suffix) == 0;
}
