/* unreached.h: the statements that a complete search never executed. */
#ifndef UW_UNREACHED_H
#define UW_UNREACHED_H

#include "model/model.h"

/* `taken` is by edge, and is completed on the way. A statement counts as reached if any expansion of it is.
 */
const uw_statement *uw_find_unreached(uw_arena *arena, const uw_model *model, uint8_t *taken, size_t *count);

#endif
