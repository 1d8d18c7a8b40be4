/* stars.h: what the stars in a condition leave open. */
#ifndef UW_STARS_H
#define UW_STARS_H

#include "model/data.h"

enum { UW_MOST_TRIED_STARS = 8 };
uint32_t uw_count_stars(const uw_expr *expr);
/* Whether its stars alone can make it come out as `wanted`. */
bool uw_stars_can_force(const uw_expr *condition, bool wanted);
/* If not, each setting of its stars has to be tried by itself. */
bool uw_has_plain_stars(const uw_expr *condition);
/* Guards without stars. One holds, or fails, wherever some setting of the stars gives `wanted`, or fails. */
uw_expr_list uw_star_guards(uw_arena *arena, uw_expr *condition, bool wanted);

#endif
