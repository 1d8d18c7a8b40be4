/* footprint.h: what a move read and wrote. Causality, explanations and trace classes all derive from this.
 *
 * A key names a location by the position of its frame (a pid, or a path of branches and calls) and its place
 * in that frame, never by its offset in the state. So keys depend on the state alone: they can be compared
 * between runs, and across uw_restore. A position can be used again once its frame has gone. Threads are
 * named by keys too. Keys are 64-bit hashes. */
#ifndef UW_FOOTPRINT_H
#define UW_FOOTPRINT_H

#include "machine/machine.h"

typedef enum {
    UW_READS,
    UW_WRITES,
    /* These write a whole channel or queue, at `position` among the `length` items that it had. */
    UW_PUTS,
    UW_TAKES,
    /* Not accesses: these order threads, and conflict with nothing. `key` is the frame's thread, and `other`
     * the thread that started it (itself, for a call). A new frame's next step comes after the last one of
     * `other`; that of `other` comes after the last one of a frame that has ended. */
    UW_BEGINS,
    UW_ENDS
} uw_access_kind;

typedef struct {
    uw_access_kind kind;
    bool silent;  /* made on the way to the next step. Such accesses are ordered already, and conflict with
                     nothing. */
    bool is_data; /* its value is used, rather than only that something exists */
    uint64_t key;
    uint64_t area;       /* the frame that holds the location, or that begins or ends; 0 for the globals */
    const uw_unit *unit; /* that frame's */
    uint32_t offset;     /* in it */
    uint32_t position, length, capacity; /* a queue's capacity is 0 */
    uint64_t other, other_area;
    const uw_point *other_point; /* where the starter stands */
} uw_access;

typedef struct {
    UW_BUFFER(uw_access) accesses; /* in the order in which they were made; a location may be repeated */
    size_t picked;                 /* how many of them came before the step, with its silent choices */
    uint64_t thread, area;
    uint64_t partner, partner_area;        /* of a rendezvous; else 0 */
    const uw_point *point, *partner_point; /* where each stood */
    /* Its thread had atomic control, so no step could have come between it and the one before. A step after
     * which the holder is blocked includes the reads that showed it. */
    bool held;
    /* It depends on what every other thread can do: through timeout, priorities, enabled(), or an `else` or
     * `unless` beside a rendezvous. */
    bool sees_all;
} uw_footprint;

/* Start with `machine`, whose program must have been compiled with `footprints`. */
typedef struct {
    uw_machine *machine;
    uw_footprint footprint; /* of the last call */

    /* The rest is its own business. */
    UW_BUFFER(uint64_t) areas; /* by frame */
    uint64_t areas_shape;
    const uw_move *testing; /* the move whose guard is running */
    bool whole_guard[2];    /* of its sender, and of its receiver */
    bool silent, out_of_memory;
    uint32_t frame;
} uw_tracer;

/* uw_make_move, leaving the footprint, also of a move that fails. The machine's moves stay as they are.
 */
uw_status uw_trace_move(uw_tracer *t, const uw_move *move, int64_t value);
/* Leaves the reads that decide whether a frame can move. False on a fault. */
bool uw_trace_guards(uw_tracer *t, uint32_t frame);
/* Leaves the footprint of an edit at that offset. One of a local counts as a step of its thread. */
bool uw_trace_edit(uw_tracer *t, uint32_t offset);
/* The first leaves an empty footprint, and the second adds what an expression reads, as a frame sees it. It
 * may be a whole array or structure; one that fails has read up to there. */
void uw_trace_nothing(uw_tracer *t);
bool uw_trace_reads(uw_tracer *t, uw_arena *arena, const uw_expr *expr, uint32_t frame);
/* The access that reading the state at that offset would be. False if memory has run out. */
bool uw_trace_offset(uw_tracer *t, uint32_t offset, uw_access *access);
void uw_tracer_free(uw_tracer *t);

static inline bool uw_access_changes(const uw_access *access) {
    return access->kind >= UW_WRITES && access->kind <= UW_TAKES;
}

/* Whether the order of two moves matters: they share a thread, or one changes what the other touches. */
bool uw_footprints_conflict(const uw_footprint *a, const uw_footprint *b);

#endif
