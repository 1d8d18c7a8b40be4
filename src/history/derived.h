/* derived.h: the annotated and the inverted program, as trees. Each statement has its generated parts. */
#ifndef UW_DERIVED_H
#define UW_DERIVED_H

#include "base/map.h"
#include "model/model.h"

typedef UW_LIST(uint64_t) uw_ids;

/* Every node of a derived tree is one of these. */
typedef struct uw_derived {
    uw_node node;
    const uw_node *original; /* whose steps it stands for */
    const struct uw_derived *parent;
    const struct uw_derived *loop; /* the innermost `while` around it, within its procedure */
    bool has_stack;
    uw_ids ids;
    const char *threads; /* that are there; or NULL */
} uw_derived;

typedef struct {
    uw_node **bodies;          /* by unit; NULL for those printed inside another */
    UW_LIST(uw_derived *) all; /* in the order of the text; a statement comes after its parts */
    uw_map by_original;
} uw_derivation;

uw_derivation uw_derive(uw_arena *arena, const uw_model *model, bool inverted);
/* The statement whose stack takes the steps of that node. One that is in no tree is added to `all`. */
uw_derived *uw_derived_for(uw_arena *arena, uw_derivation *derivation, const uw_node *original);
/* Adds an identifier, unless it is the last there already. */
void uw_add_id(uw_arena *arena, uw_ids *ids, uint64_t id);
/* "[3,6,9]" */
const char *uw_ids_text(uw_arena *arena, uw_ids ids);

#endif
