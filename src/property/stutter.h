/* stutter.h: whether a property can count steps. */
#ifndef UW_STUTTER_H
#define UW_STUTTER_H

#include "model/model.h"

/* Whether a property is sure to judge two runs alike, and to follow them equally far, if they differ only in
 * how often a state repeats. */
bool uw_ignores_stuttering(uw_arena *arena, const uw_model *model, const uw_property *property);

#endif
