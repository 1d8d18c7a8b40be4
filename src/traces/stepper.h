/* stepper.h: the transitions of a program's state, with their footprints.
 *
 * A transition is one move, or as much of an atomic section as runs without a break. */
#ifndef UW_STEPPER_H
#define UW_STEPPER_H

#include "history/scheduler.h"
#include "machine/footprint.h"
#include "traces/graph.h"

/* One move of a transition. Transitions that begin alike share their first pieces. */
typedef struct {
    uint32_t previous; /* or UW_NONE */
    uw_labelled_move spelling;
    uw_footprint footprint; /* its accesses are found by uw_piece_footprint */
    size_t first_access;
} uw_piece;

typedef struct {
    uint32_t last_piece;
    uint32_t name;      /* the same in every state in which the transition is open */
    uint32_t frame;     /* that begins it, once any silent choices are made */
    uw_verdict failure; /* UW_OK if it does not fail */
    size_t state, size; /* in `bytes` */
} uw_transition;

/* More about a letter. */
typedef struct {
    const uw_edge *edge, *partner_edge;
    const char *partner; /* the thread that receives, in a rendezvous; else NULL */
} uw_letter_facts;

typedef struct {
    size_t state, size;
    uint64_t hash;
    uint32_t holder, last_piece;
    uw_choice next;
    bool is_spent; /* its last choice has been made, and its state may be gone */
} uw_junction;

typedef struct uw_sharing uw_sharing;

typedef struct {
    uw_pool *pool;
    uw_graph *graph; /* takes the letters */
    uw_machine machine;
    uw_tracer tracer;
    uw_sharing *sharing; /* if set, it is told of every access */
    UW_BUFFER(uw_letter_facts) facts;

    /* Of the last state */
    UW_BUFFER(uw_transition) transitions;
    UW_BUFFER(uw_piece) pieces;
    UW_BUFFER(uw_access) accesses;
    UW_BUFFER(uint8_t) bytes;
    bool is_endless; /* an atomic section may never end; those transitions are left out */

    /* The rest is its own business. */
    uw_scheduler scheduler;
    uw_byte_set *letter_keys, *names;
    UW_BUFFER(uw_junction) junctions;
    UW_BUFFER(uw_labelled_move) label;
    UW_BUFFER(uint64_t) key;
    uw_snapshot snapshot; /* of the last junction */
    bool has_snapshot;
    uw_limit interruption;
} uw_stepper;

uw_stepper *uw_stepper_new(uw_pool *pool, const uw_program *program);
/* Ends the work unless the machine's fault is an error of the model's. */
void uw_stepper_check_fault(uw_stepper *s);
/* Afterwards the machine holds that state again. */
void uw_find_transitions(uw_stepper *s, const uint8_t *state, size_t size);
uw_footprint uw_piece_footprint(const uw_stepper *s, uint32_t piece);
bool uw_transitions_conflict(const uw_stepper *s, const uw_transition *a, const uw_transition *b);
/* Leaves the transition's label in `label`. */
void uw_spell_transition(uw_stepper *s, const uw_transition *transition);

#endif
