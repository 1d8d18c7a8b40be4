/* print.h: a model back to text, in its own language, with the user's names and order. What is printed
 * loads again. Slices and inverted programs are other trees of the same nodes, printed by the same code. */
#ifndef UW_PRINT_H
#define UW_PRINT_H

#include "model/model.h"

/* Any of the functions may be NULL. */
typedef struct {
    /* The tree to print as a process's or a claim's body, or NULL to leave that unit out. In .par it is asked
     * only about the program, whose tree holds the procedures and branches. */
    const uw_node *(*body)(void *context, const uw_unit *unit);
    bool (*keeps_global)(void *context, const uw_variable *global);
    bool (*keeps_property)(void *context, const uw_property *property);
    /* Text to stand straight after a statement, before its separator; or NULL. */
    const char *(*after)(void *context, const uw_node *statement);
    void *context;
} uw_print_hooks;

/* Each appends the whole program. */
void uw_print_promela(uw_text *text, const uw_model *model, const uw_print_hooks *hooks);
void uw_print_par(uw_text *text, const uw_model *model, const uw_print_hooks *hooks);

static inline void uw_print_model(uw_text *text, const uw_model *model, const uw_print_hooks *hooks) {
    (model->inputs.language == UW_LANGUAGE_PROMELA ? uw_print_promela : uw_print_par)(text, model, hooks);
}

/* Only the statements of a sequence. */
void uw_print_par_statements(uw_text *text, const uw_node *sequence, const uw_print_hooks *hooks);

#endif
