/* byte_set.h: a set of byte strings, for one thread. All zeros is an empty set. */
#ifndef UW_BYTE_SET_H
#define UW_BYTE_SET_H

#include "base/budget.h"

typedef struct {
    size_t start, size;
    uint64_t hash;
} uw_member;

typedef struct {
    UW_BUFFER(uint8_t) bytes;
    UW_BUFFER(uw_member) members; /* in order of arrival */
    UW_BUFFER(size_t) slots;      /* a member's index plus one; `count` is a power of two */
    size_t last; /* the index of the member that was last added or found by uw_byte_set_add */
} uw_byte_set;

typedef enum { UW_SET_ADDED, UW_SET_PRESENT, UW_SET_FULL } uw_set_result;

uw_set_result uw_byte_set_add(uw_budget *budget, uw_byte_set *set, const uint8_t *bytes, size_t size);
/* The member's index, or SIZE_MAX. */
size_t uw_byte_set_find(const uw_byte_set *set, const uint8_t *bytes, size_t size);
void uw_byte_set_clear(uw_byte_set *set);
void uw_byte_set_free(uw_budget *budget, uw_byte_set *set);

#endif
