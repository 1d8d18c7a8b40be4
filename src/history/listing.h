/* listing.h: a Promela state as text, a number or a channel at a time. */
#ifndef UW_LISTING_H
#define UW_LISTING_H

#include "machine/machine.h"

/* For UW_LIST_CHANGES, `before` holds the state before the last step. */
uw_listing uw_list_state(uw_arena *arena, const uw_machine *m, uw_list_detail detail, const uw_text *before);

#endif
