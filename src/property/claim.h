/* claim.h: any property beyond safety, as an automaton that moves once before each transition of the model.
 *
 * What the claim remembers, its own state first, is a run of globals added to a copy of the model. So it is
 * stored, packed and compared with the rest of a state, and the model's steps never touch it. */
#ifndef UW_CLAIM_H
#define UW_CLAIM_H

#include "base/byte_set.h"
#include "machine/machine.h"
#include "property/automaton.h"

typedef struct {
    const uw_expr *target, *value;
} uw_assignment;

typedef struct {
    const uw_instruction *code;
    uint32_t registers;
} uw_routine;

typedef struct {
    const uw_property *property;
    const char *title;      /* the property, in a sentence */
    const uw_expr *formula; /* tidy; NULL unless it is an LTL property */
    uw_automaton automaton;
    UW_LIST(uw_assignment) assignments;
    const uw_model *model;
    const uw_variable *memory; /* the first of the added globals */
    uint32_t memory_size;
    bool *forgotten;           /* by variable, as uw_compile takes it */
    const uw_savings *savings; /* likewise; used only with `merges` */
    bool has_cycles;           /* it can accept by going round; else only by reaching its end or failing */
    bool stutters;             /* a run that stops is judged as if its last state repeated for ever */
    bool accept_labels;        /* a process at one pays every debt */
    bool progress_by_step;     /* only a step from a progress label counts, and not standing at one */
    bool asserts;              /* the model's assertions count in its search */
    const char *refusal;       /* why it cannot be checked; or NULL */

    /* Set by uw_compile_claim */
    const uw_program *program;
    uint32_t memory_offset;
    uw_routine *tests, *effects; /* by atom; by assignment */
} uw_claim;

/* Both live in the arena, which an error leaves. The kind of property must not be `deterministic`. */
uw_claim *uw_make_claim(uw_arena *arena, const uw_model *model, const uw_property *property,
                        uw_diagnostics *diagnostics);
/* From now on only a finite run violates it. */
void uw_ignore_cycles(uw_claim *claim);
/* Compiles the model for the claim. Call it again after changing `forgotten`. */
void uw_compile_claim(uw_arena *arena, uw_claim *claim, bool merges, uw_diagnostics *diagnostics);
uw_routine uw_compile_test(uw_arena *arena, const uw_claim *claim, const uw_expr *expr);

/* By variable: those that a search can try to leave out of its stored states. */
bool *uw_hidden_variables(uw_arena *arena, const uw_model *model);
/* The first expression for which `test` holds, in what the user's processes do; or NULL. */
const uw_expr *uw_find_in_code(const uw_model *model, bool (*test)(const uw_expr *part, void *context),
                               void *context);

/* A never claim ends at its closing brace, and as in Spin at an `end` label. */
static inline bool uw_ends_claim(const uw_point *point) {
    return point->marks & UW_MARK_END && !point->inner;
}

/* Adds to what the claim remembers a global like `pattern`. `model` is the claim's own copy. */
const uw_variable *uw_add_memory(uw_arena *arena, uw_claim *claim, uw_model *model, uw_variable pattern);
/* never.c: fills in the automaton and the assignments, and adds to `model` the variables that the claim
 * keeps.
 */
void uw_convert_never(uw_arena *arena, uw_claim *claim, uw_model *model);

/* ---- Moving (reader.c) ---- */

typedef struct {
    uint32_t target;
    bool is_watched; /* it may be part of an accepted cycle */
    uint64_t owed;
    size_t memory; /* where the rest of what it remembers starts, in the reader's `memories` */
} uw_claim_move;

/* One thread's. All zeros but for `claim` and `machine` is ready for use. */
typedef struct {
    const uw_claim *claim;
    uw_machine *machine;
    UW_BUFFER(uw_claim_move) moves;
    UW_BUFFER(uint8_t) memories;
    const uw_arc *culprit; /* the arc that ended the claim, or failed; NULL if the claim began at its end */
    const uw_expr *failed; /* what could not be evaluated; NULL if a d_step blocks or loops */

    UW_BUFFER(uint8_t) truths; /* by atom: 0 unknown, else 1 plus its value */
    uw_byte_set passed;        /* memories inside one move */
    UW_BUFFER(size_t) sequels; /* by member of `passed`: the next in the same d_step, or 0 */
} uw_claim_reader;

/* Finds the claim's moves on the machine's state, which it leaves as it was. Returns UW_OK; UW_CLAIM if the
 * claim is violated; or the verdict of the machine's fault. */
uw_verdict uw_read_state(uw_claim_reader *reader);
void uw_claim_reader_free(uw_claim_reader *reader);

/* Puts into a state what the claim remembers after one of its moves. */
static inline void uw_remember(const uw_claim_reader *reader, const uw_claim_move *move, uint8_t *state) {
    const uw_claim *claim = reader->claim;
    uint8_t *memory = state + claim->memory_offset;
    if (uw_read_u32(memory) != move->target) /* A fresh narrow write would hold up the packer's wide read. */
        uw_write_u32(memory, move->target);
    if (claim->memory_size > sizeof move->target)
        memcpy(memory + sizeof move->target, reader->memories.items + move->memory,
               claim->memory_size - sizeof move->target);
}

#endif
