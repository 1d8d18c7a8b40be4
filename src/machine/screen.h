/* screen.h: whether bytes from a file have the form of a state, which the machine takes on trust. */
#ifndef UW_SCREEN_H
#define UW_SCREEN_H

#include "machine/machine.h"

/* All zeros is ready for use. It is released with UW_RELEASE. */
typedef UW_BUFFER(struct uw_ancestor) uw_ancestors;

struct uw_ancestor {
    const uw_point *point;
    uint32_t children_left;
};

typedef enum { UW_SCREEN_PASSED, UW_SCREEN_FAILED, UW_SCREEN_NO_MEMORY } uw_screening;

/* Looks at the bytes of the machine's state, and not at its tables. One that passes need not be reachable. */
uw_screening uw_screen_state(const uw_machine *m, uw_ancestors *scratch);

#endif
