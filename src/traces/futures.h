/* futures.h: where in a model's graphs a frame can still come, whatever the data. */
#ifndef UW_FUTURES_H
#define UW_FUTURES_H

#include "traces/task.h"

enum { UW_BY_ITSELF = 1 /* or by a call */, UW_BY_NEW_THREAD = 2 };

typedef struct {
    uint8_t *ways; /* by point */
    bool starts_threads;
} uw_future;

/* Start with the pool set. */
typedef struct {
    uw_pool *pool;
    uw_future *known; /* by point */
    uw_indices pending;
} uw_futures;

const uw_future *uw_future_of(uw_futures *futures, const uw_point *point);

#endif
