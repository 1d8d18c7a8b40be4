/* translator.h: bytecode to C. Only numbers and fixed words are ever written, so no text of the model's can
 * reach the compiler.
 *
 * In the generated code x is the call, s the state, f the frame's offset, t the top of the log, and h the
 * channel whose rendezvous message has not been received yet. */
#ifndef UW_TRANSLATOR_H
#define UW_TRANSLATOR_H

#include "machine/program.h"

/* Whether native code can make this program's usual steps. */
bool uw_suits_native_code(const uw_program *program);
/* The source of a shared object that defines UW_NATIVE_TABLE, by pc. It leaves the arena if that would be
 * too long to compile. */
const char *uw_translate_to_c(uw_arena *arena, const uw_program *program);

/* ---- What its parts share ---- */

typedef enum { UW_IN_GUARDS, UW_IN_RECEIVES, UW_IN_EFFECT, UW_IN_RECEIVER, UW_IN_SENDER } uw_stretch_kind;

/* All the code that can be reached from one instruction without ending. An effect is copied to its offer. */
typedef struct {
    uw_stretch_kind kind;
    uint32_t number; /* which keeps its labels apart */
    const uw_unit *unit;
    bool gives_up;
    uint64_t channels; /* on which it looks for a rendezvous */
    UW_LIST(uint32_t) waiting;
    const uw_instruction *ending; /* a sender's */
    bool writes, has_sent, offers;
} uw_stretch;

typedef struct {
    uw_arena *arena;
    const uw_program *program;
    uw_text *text;     /* the statements being written */
    uw_text functions; /* those that are finished */
    uw_stretch *stretch;
    uint32_t stretches, statements;
    uint32_t *reached_in;        /* by instruction: the latest stretch to hold it */
    uint32_t *used_in, function; /* by register: the latest function to use it */
    UW_LIST(uint32_t) registers; /* of this function */
    bool *is_wanted;             /* by pc */
    UW_LIST(uint32_t) wanted;
    /* If all the model's channels differ at most in their buffers' length. */
    const uw_channel_type *only_type;
} uw_translator;

/* translator.c */
void uw_say(uw_translator *t, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* A register or a constant, as C. */
const char *uw_operand(uw_translator *t, uint32_t number);
/* Statements that jump where the instruction does, or give up. */
const char *uw_jump(uw_translator *t, const uw_instruction *from);
const char *uw_giving_up(uw_translator *t);
const char *uw_load_text(uw_translator *t, uint32_t size, const char *offset);
/* The arguments of `meet` that say what the edge's sender does. */
const char *uw_translate_sender(uw_translator *t, uint32_t edge);

/* translator_channels.c */
const uw_channel_type *uw_only_channel_type(const uw_model *model);
/* Returns whether control can fall through. */
bool uw_translate_channel_operation(uw_translator *t, const uw_instruction *i);

#endif
