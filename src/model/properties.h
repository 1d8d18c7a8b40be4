/* properties.h: a model's properties, by name. */
#ifndef UW_PROPERTIES_H
#define UW_PROPERTIES_H

#include "model/model.h"

/* The one that the model states. "accept" and "progress" have a meaning even if it has no such label, so they
 * are always found. Else NULL. */
const uw_property *uw_find_property(const uw_model *model, const char *name);

#endif
