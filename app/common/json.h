/* json.h: diagnostics, values, steps and failures, for programs. */
#ifndef COMMON_JSON_H
#define COMMON_JSON_H

#include <jansson.h>

#include "unweave.h"

json_t *json_text(const char *text); /* null for NULL; bytes that are not UTF-8 are read as Latin-1 */
json_t *json_count(uint64_t count);
json_t *json_choice(const char *choices, unsigned number); /* the inverse of choice_number */
json_t *json_value(const uw_value *value);
json_t *json_place(const uw_place *place);
json_t *json_statement(const uw_statement *statement);
json_t *json_step(const uw_step *step);
json_t *json_alternative(const uw_alternative *alternative);
json_t *json_log_entry(const uw_log_entry *entry);
json_t *json_store(const uw_saved_stack *stacks, size_t count);
json_t *json_statements(const uw_statement *statements, size_t count);
/* Adds `message`, `failure`, `waiting` and `last_steps`, where the run has them. */
void json_add_story(json_t *object, const uw_run_result *run);
json_t *json_answer(uw_verdict verdict, uw_limit limit);
/* Adds `errors` and `warnings`. `diagnostics` may be NULL. */
void json_add_diagnostics(json_t *answer, const uw_diagnostics *diagnostics);
/* Adds those, prints the object and frees it. */
void json_print(json_t *answer, const uw_diagnostics *diagnostics);
/* The same, once the opening brace and the first members, with a comma, have been printed. */
void json_print_rest(json_t *answer, const uw_diagnostics *diagnostics);

#endif
