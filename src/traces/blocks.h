/* blocks.h: strands cut into blocks, each some P's and then some V's.
 *
 * A V can always be made sooner and a P later, without leaving the class. So every class has a run that makes
 * each block in one go, and two such runs are in one class exactly when they differ by swaps of neighbouring
 * blocks whose P's fit together. Resources that can neither block a block nor prevent a swap are left out. */
#ifndef UW_BLOCKS_H
#define UW_BLOCKS_H

#include "traces/strands.h"

typedef struct {
    uint32_t resource;
    int32_t takes, net;
    uint32_t own; /* this strand's blocks that take it, from this one on */
} uw_request;

typedef UW_LIST(uw_request) uw_request_list;

typedef struct {
    uw_op_span ops;
    uw_request_list mutexes, semaphores;
    bool is_last;   /* of its strand */
    bool contested; /* it takes one of `semaphores` */
} uw_block;

typedef struct {
    const uw_strands *variant;
    UW_LIST(uw_block) blocks;
    uint32_t *first; /* by strand, and one more */
    bool has_semaphores;
} uw_blocks;

uw_blocks uw_cut_blocks(uw_pool *pool, const uw_strands *variant);

/* A run, as blocks. Returns false to stop. */
typedef bool uw_order_visitor(void *context, const uint32_t *blocks);

/* The orders in which the mutexes can be taken, were there no semaphores (orders.c). */
void uw_count_orders(uw_pool *pool, const uw_blocks *blocks, mpz_ptr total);
bool uw_each_order(uw_pool *pool, const uw_blocks *blocks, uw_order_visitor *visit, void *context);

/* The classes that share an order of the mutexes (sweep.c). */
typedef struct uw_sweep uw_sweep;

uw_sweep *uw_sweep_new(uw_pool *pool, const uw_blocks *blocks, bool keeps_runs);
uint32_t uw_sweep_order(uw_sweep *sweep, const uint32_t *order);
/* A run of one of the classes that were just counted. */
const uint32_t *uw_sweep_run(uw_sweep *sweep, uint32_t class);

/* All of that together (blocks.c). The first adds to `total` as it goes. */
void uw_count_classes(uw_task *task, const uw_strands *variant, mpz_ptr total);
bool uw_each_class(uw_task *task, const uw_strands *variant, uw_course_visitor visitor);

#endif
