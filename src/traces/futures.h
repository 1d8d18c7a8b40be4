/* futures.h: where in a model's graphs a frame can still come, whatever the data. */
#ifndef UW_FUTURES_H
#define UW_FUTURES_H

#include "model/digraph.h"
#include "traces/task.h"

enum { UW_BY_ITSELF = 1 /* or by a call */, UW_BY_NEW_THREAD = 2 };

typedef struct {
    uw_pool *pool;
    bool *starts_threads; /* by point: a frame that stands there may yet start one */

    /* The rest is its own business. */
    uw_digraph own, started; /* by point: where a step leads the frame, and the threads that it starts */
    uint8_t **known;         /* by point, and by point */
    uw_indices pending;
} uw_futures;

uw_futures uw_find_futures(uw_pool *pool);
/* How a frame at `from` can come to `to`; 0 if it cannot. The first question from a point takes time and
 * memory in proportion to the model. */
unsigned uw_ways_between(uw_futures *futures, uint32_t from, uint32_t to);

#endif
