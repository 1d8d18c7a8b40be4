/* pv.h: the passes of the .pv front end. */
#ifndef UW_PV_H
#define UW_PV_H

#include "front/cursor.h"
#include "model/skeleton.h"

enum { UW_PV_MOST_THREADS = 4096 };

/* Adds each resource to the globals. The tree has only sequences, parallels, selections, repetitions, skips
 * and actions. */
uw_node *uw_pv_parse(uw_cursor *cursor);
/* Reports each V that may come without its P, and each loop that gains or loses a resource. */
void uw_pv_check_balance(uw_cursor *cursor, const uw_node *program);
/* Adds a unit for each thread, and gives the program's unit its body. */
uw_skeleton *uw_pv_find_places(uw_cursor *cursor, uw_node *program);
void uw_pv_build_graphs(uw_model *model, const uw_skeleton *skeleton);

#endif
