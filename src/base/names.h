/* names.h: a map from strings to pointers, and "did you mean" suggestions. */
#ifndef UW_NAMES_H
#define UW_NAMES_H

#include "base/arena.h"

typedef struct {
    const char *name;
    void *value;
} uw_name_entry;

/* All zeros is an empty map. It borrows its keys. */
typedef struct {
    uw_name_entry *entries;
    uint32_t count, capacity;
} uw_names;

void *uw_names_get(const uw_names *names, const char *name);
/* Setting NULL removes the name. */
void uw_names_set(uw_arena *arena, uw_names *names, const char *name, void *value);

/* The search for a name close to a misspelt one. Start with `{.wanted = name}`. */
typedef struct {
    const char *wanted, *best;
    size_t distance;
} uw_suggestion;

void uw_suggest(uw_suggestion *suggestion, const char *candidate);
void uw_suggest_from(uw_suggestion *suggestion, const uw_names *names);
/* "; did you mean 'x'?", or "" if nothing came close. */
const char *uw_suggestion_text(uw_arena *arena, const uw_suggestion *suggestion);

/* Whether `word` is in a list that ends with NULL. */
bool uw_is_one_of(const char *word, const char *const *words);
bool uw_starts_with(const char *string, const char *prefix);
bool uw_ends_with(const char *string, const char *suffix);

#endif
