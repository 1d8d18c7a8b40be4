/* regions.h: the variables, cut into the parts that the text can tell apart.
 *
 * Each field that is named has regions of its own. Within a field, so does each of the first few constant
 * indices of the outermost array, and one more region stands for all the other elements. No two overlap. */
#ifndef UW_REGIONS_H
#define UW_REGIONS_H

#include "base/ids.h"
#include "model/model.h"

enum { UW_OTHER_ELEMENTS = -1 };

typedef struct {
    const uw_variable *variable;
    const uw_expr *example; /* a place that may lie in it */
    uint32_t offset;        /* where its field starts, when every index is 0 */
    int64_t element;
} uw_variable_region;

typedef struct {
    uint32_t first, end;
} uw_id_range;

typedef struct {
    UW_LIST(uw_variable_region) all;
    uw_id_range *of_variable;
    uw_arithmetic arithmetic;
} uw_regions;

uw_regions uw_find_regions(uw_arena *arena, const uw_model *model);
/* The regions in which a place may lie. `fills` may be NULL; it says whether the place is all of them. */
uw_id_range uw_regions_of(const uw_regions *regions, const uw_expr *place, bool *fills);
/* The variable or field whose declaration gives the region its first value. */
const uw_variable *uw_region_declarer(const uw_variable_region *region);
/* "a[2].f", or "a[].f". */
const char *uw_region_name(uw_arena *arena, const uw_variable_region *region);

#endif
