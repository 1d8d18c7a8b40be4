/* parameters.h: the parameters of a macro or an inline. */
#ifndef UW_PARAMETERS_H
#define UW_PARAMETERS_H

#include "base/names.h"
#include "front/scanner.h"

/* All zeros is none. */
typedef struct {
    uw_string_list names;
    uw_names indexes;
} uw_parameters;

/* As in Spin, a name that is given twice means the first. */
static inline void uw_add_parameter(uw_arena *arena, uw_parameters *parameters, const char *name) {
    int *index = UW_NEW(arena, int);
    *index = (int)parameters->names.count;
    UW_PUSH(arena, parameters->names, name);
    if (!uw_names_get(&parameters->indexes, name))
        uw_names_set(arena, &parameters->indexes, name, index);
}

/* Which one the token is, or -1. */
static inline int uw_parameter_index(const uw_parameters *parameters, const uw_token *token) {
    const int *index = token->kind == UW_TOKEN_NAME ? uw_names_get(&parameters->indexes, token->text) : NULL;
    return index ? *index : -1;
}

#endif
