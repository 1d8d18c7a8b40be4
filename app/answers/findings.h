/* findings.h: check's JSON answers, retold in the formats that CI services read. */
#ifndef FINDINGS_H
#define FINDINGS_H

#include "common/common.h"

/* findings.c */
/* A string member, or "" if there is none. */
const char *member_text(const json_t *object, const char *key);
json_int_t member_number(const json_t *object, const char *key);
bool has_verdict(const json_t *object, uw_verdict verdict);
/* The property that the answer's run and trail belong to; NULL if none is violated. */
const json_t *first_violation(const json_t *answer);
/* Why a property is not ok; or with none, why the file has no properties. To be freed. */
char *describe_finding(const json_t *answer, const json_t *property);
/* "0 (reader): references++  => references = 1", likewise. */
char *describe_statement(const json_t *statement);

/* junit.c and sarif.c. Each takes a list with an answer for each file, and returns text to be freed. */
char *junit_of(const json_t *answers);
char *sarif_of(const json_t *answers);

#define EACH_ITEM(item, list)                                                              \
    for (size_t item##_number = 0; item##_number < json_array_size(list); item##_number++) \
        for (const json_t *item = json_array_get(list, item##_number); item; item = NULL)

#endif
