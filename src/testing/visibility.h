/* visibility.h: the visibility graph of Biberstein, Farchi and Ur: which writes a step may see, and what
 * seeing one of them fixes.
 *
 * Invariant: for each read that has been given a value, its source precedes it, and every other write of the
 * location precedes the source or follows the read. So every topological order is a real schedule, in which
 * each processed node has the same values. */
#ifndef UW_VISIBILITY_H
#define UW_VISIBILITY_H

#include "testing/precedence.h"
#include "testing/walk.h"

/* The globals, which are area 0, or one frame from its start to its end. */
typedef struct {
    const uw_unit *unit;
    const uint8_t *roles;
    uint64_t key;   /* its seat's */
    uint32_t base;  /* a location's address is this plus its offset */
    uint32_t outer; /* the area of the text around its own */
    uint32_t pid;
    uint32_t copy;   /* where its bytes were kept for raw nodes, plus one; or 0 */
    uint32_t thread; /* the first area of its thread, which has the next two */
    uint32_t lane;   /* UW_NOBODY before its first node */
    uw_node_id last;
    uint32_t first_ended, next_ended; /* a list of the threads that it has started and not yet joined */
} uw_graph_area;

/* One scalar, lock, queue or channel; or all the cells of a variable at once. */
typedef struct {
    uw_horizon readers; /* the last processed one in each lane; of an ordered object, its users */
    uint32_t address, area, offset;
    uint32_t whole;        /* the location that stands for all of its variable; 0 if there is none */
    uint32_t first_strand; /* 0 if nothing has written it */
    uint32_t first_writer;
    int64_t first_value;
    uint64_t settled_in; /* the try for which the sketch has its value */
    const uw_variable *variable;
    const uw_type *type; /* NULL unless it is data */
} uw_graph_location;

typedef struct {
    uint32_t slot, writer;
    uw_node_id node;
} uw_graph_write;

/* The writes of one location in one lane, in order. */
typedef struct {
    uint32_t lane, next;
    uint32_t at, count, capacity; /* in `writes` */
    uint32_t before, end;         /* for the last read: so many precede it, and those from `end` follow it */
} uw_lane_writes;

/* What a node writes. Those of one node are consecutive. */
typedef struct {
    int64_t value;
    uint32_t location;
    bool waits;      /* it has a value only while its node is processed */
    bool is_covered; /* the same node writes there again */
} uw_slot;

typedef struct {
    const uw_edge *edge; /* its first; NULL if it makes no step */
    uint32_t area;
    uint32_t first_move, first_slot;
    bool is_raw, was_raw;
} uw_graph_node;

typedef struct {
    uint32_t location;
    uint16_t lane;
    uw_node_id reader;
} uw_old_reader;

typedef enum {
    UW_NO_TROUBLE,
    UW_CYCLE_AHEAD,  /* the step needs an edge that its own choices have ruled out */
    UW_BEYOND_GRAPH, /* it is of a kind that the graph cannot express */
    UW_TOO_COSTLY,
    UW_RAW_FAULT /* the node `failed` does */
} uw_trouble;

enum { UW_TRIED_PAIRS = 4096 };

/* Start with `walk`, which must stand still while the graph lasts: its state has the initial values. */
typedef struct {
    uw_walk *walk;
    uw_precedence order;
    UW_BUFFER(uw_graph_node) nodes;
    UW_BUFFER(uw_graph_area) areas;
    UW_BUFFER(uw_graph_location) locations; /* from 1 */
    UW_BUFFER(uw_slot) slots;
    uw_trouble trouble; /* once there is some, nothing more may be asked until it is undone */
    uw_node_id failed;
    uint64_t most_work;
    bool takes_latest;   /* a read chooses a write that no other follows, and puts all others before it */
    unsigned staleness;  /* it does so anyway in all but one of 2^staleness reads */
    bool likes_fleeting; /* reads favour a write that its own thread overwrites: few schedules show one */
    bool had_choice;     /* set by a read that could have gone another way */
    uint64_t tried_pairs[UW_TRIED_PAIRS / 64];

    /* The rest is its own business. */
    uint32_t address_end;
    UW_BUFFER(uint32_t) at_address;    /* never cleared: an entry counts if its location has that address */
    UW_BUFFER(uw_lane_writes) strands; /* from 1 */
    UW_BUFFER(uw_graph_write) writes;
    UW_BUFFER(uint8_t) copies;
    UW_BUFFER(uw_old_reader) old_readers;
    UW_BUFFER(uw_node_id) newly_processed, stack;
    uw_machine bench; /* evaluates raw nodes. It has one frame of each unit, and a read brings its value. */
    uint32_t *bench_offsets; /* by unit */
    uw_node_id missing;
} uw_visibility;

/* Leaves only node 0 and the globals. */
void uw_visibility_clear(uw_visibility *v);
void uw_visibility_free(uw_visibility *v);
/* What is done after a mark can be taken back, as long as no write or area has been added. */
void uw_visibility_mark(uw_visibility *v);
void uw_visibility_undo(uw_visibility *v);

static inline void uw_have_trouble(uw_visibility *v, uw_trouble trouble) {
    v->trouble = v->trouble ? v->trouble : trouble;
}

/* ---- Locations (locations.c) ---- */

uint32_t uw_add_area(uw_visibility *v, const uw_unit *unit);
/* `bytes` is the area as it is now. A raw node may read it when it has changed or gone. */
void uw_copy_area(uw_visibility *v, uint32_t area, const uint8_t *bytes);
/* The rare part of uw_location_at. */
uint32_t uw_add_location(uw_visibility *v, uint32_t area, uint32_t offset, const uint8_t *bytes);

/* The `whole` of every channel. */
enum { UW_ALL_CHANNELS = 1 };

/* `bytes` is the area, for the first value of a location that nothing has touched. */
static inline uint32_t uw_location_at(uw_visibility *v, uint32_t area, uint32_t offset,
                                      const uint8_t *bytes) {
    uint32_t address = v->areas.items[area].base + offset;
    uint32_t known = v->at_address.items[address];
    return known < v->locations.count && v->locations.items[known].address == address
               ? known
               : uw_add_location(v, area, offset, bytes);
}

/* ---- Reads and writes (visibility.c) ---- */

/* The late-write rule: puts the node after every read of the location whose value is fixed. */
void uw_follow_readers(uw_visibility *v, uint32_t location, uw_node_id node);
/* Puts it after every earlier use of a lock, queue or channel. */
void uw_use_in_order(uw_visibility *v, uint32_t location, uw_node_id node);
/* A write by the newest node, which must follow the readers already. Returns its slot, for the value. */
uint32_t uw_add_write(uw_visibility *v, uint32_t location, uint32_t statement, bool waits);
/* Chooses a visible write and hides the others. Returns it; its slot is UW_NOBODY for the initial value. */
uw_graph_write uw_choose_source(uw_visibility *v, uint32_t location, uw_node_id reader, uint32_t statement);

/* ---- Raw nodes (raw.c) ---- */

/* Gives a node its values, and those that it reads from theirs. */
void uw_process(uw_visibility *v, uw_node_id node);
/* Chooses a source, processes it, and returns its value. */
int64_t uw_read(uw_visibility *v, uint32_t location, uw_node_id reader, uint32_t statement);

#endif
