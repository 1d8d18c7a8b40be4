/* check.h: what `check` says of one model. */
#ifndef ANSWERS_CHECK_H
#define ANSWERS_CHECK_H

#include "answers/explanation.h"

/* In the order of uw_engine and uw_store_kind. */
#define ENGINES "auto|interpreter|native"
#define STORES "auto|packed|tree|hashcompact|bitstate"

/* check_text.c */
bool has_checked_safety(const uw_check_result *result);
void print_check_result(const command *c, const uw_check_options *asked, const uw_check_result *result,
                        const uw_explanation *why, const char *trail_path);

/* check_json.c */
json_t *json_check_result(const uw_check_result *result, const uw_explanation *why, const char *trail_path);
/* The same, with the keys that only some options bring. */
json_t *json_check_answer(const uw_check_options *asked, const uw_check_result *result,
                          const uw_explanation *why, const char *trail_path);

#endif
