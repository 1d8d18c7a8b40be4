/* program.h: a model as register bytecode.
 *
 * Each point has a guard routine, which offers the moves that are open there, and each edge has an effect
 * routine, which makes one. Registers are 64 bits. Constants live in registers too, so no instruction needs
 * an immediate form. Below, a, b and c are registers, [b+x] is the state at that offset, and y is a jump,
 * in bytes from the instruction itself. */
#ifndef UW_PROGRAM_H
#define UW_PROGRAM_H

#include "machine/layout.h"

enum {
    UW_ZERO,   /* 0: the base of the globals */
    UW_FRAME,  /* the offset of the frame that runs */
    UW_PID,    /* and its index */
    UW_CHOICE, /* the value of the move being made */
    UW_FIRST_CONSTANT,
    UW_FIRST_TEMPORARY = 256
};

/* In the order of the comparisons in uw_expr_kind, so that a pair are each other's negation. */
#define UW_COMPARISONS(X, name) X(name##_EQ) X(name##_NE) X(name##_LT) X(name##_GE) X(name##_GT) X(name##_LE)

/* clang-format off */
#define UW_OPERATIONS(X)                                                                                      \
    X(CONSTANT)        /* a = the 64 bits in x and z */                                                       \
    X(MOVE)            /* a = b */                                                                            \
    X(LOAD_8) X(LOAD_16) X(LOAD_32) X(LOAD_64)     /* a = [b+x] */                                            \
    X(STORE_8) X(STORE_16) X(STORE_32) X(STORE_64) /* [b+x] = c */                                            \
    X(COPY_8)          /* [b+x] = [c+z] */                                                                    \
    X(ADD_TO_8) X(ADD_TO_64) /* [b+x] += c */                                                                 \
    X(FILL)            /* z items of size a from [b+x] = c */                                                 \
    X(INDEX)           /* a = b + c * z, where 0 <= c < y */                                                  \
    X(INDEX_8)         /* a = b + [c+x] * z, likewise */                                                      \
    X(OUTER)           /* a = the offset of the frame x levels out in the text */                             \
    X(ADD_32) X(SUBTRACT_32) X(MULTIPLY_32) X(DIVIDE_32) X(REMAINDER_32) /* a = b op c */                     \
    X(ADD_64) X(SUBTRACT_64) X(MULTIPLY_64) X(DIVIDE_64) X(REMAINDER_64)                                      \
    X(SHIFT_LEFT) X(SHIFT_RIGHT) X(BIT_AND) X(BIT_OR) X(BIT_XOR)                                              \
    X(JUMP)                                                                                                   \
    X(LOOP)            /* a jump that may be part of a loop that never ends */                                \
    X(TEST_8)          /* jump if ([b+x] - the number a) mod 256 <= z: any comparison with a constant */      \
    UW_COMPARISONS(X, IF)    /* jump if b op c */                                                             \
    UW_COMPARISONS(X, IF_8)  /* jump if [b+x] op c */                                                         \
    UW_COMPARISONS(X, IF_64)                                                                                  \
    X(FAULT)           /* of kind x, about the value b */                                                     \
    X(RETURN)                                                                                                 \
    /* The system */                                                                                          \
    X(THREAD_COUNT) X(TIMEOUT) X(NO_PROGRESS)                                                                 \
    X(TIMED_OUT)       /* a = whether no move is open without a timeout */                                                                                             \
    X(FRAME_OF)        /* a = the offset of process b (with z, the first) if it is of unit x (or x < 0); else jump */ \
    X(ENABLED)         /* a = whether process b can move */                                                   \
    X(ARGUMENT)        /* a = argument x of the frame being set up */                                         \
    X(OWN_CHANNEL)     /* a = the number of the frame's channel x */                                          \
    X(SPAWN)           /* a = the pid of a new process of unit x with priority z; arguments from c */         \
    X(CHECK_START)     /* fails if this frame may not start a child of unit x */                              \
    X(START)           /* a child of unit x; arguments from c */                                              \
    X(START_EACH)      /* a child of unit x for each of b to c; dormant if z */                               \
    X(WAKE)            /* the child UW_CHOICE frames further on */                                            \
    X(EXIT)            /* ends edge z by removing the frame */                                                \
    /* Channels, named by b. A FIELD follows for each of x fields that must match. */                         \
    X(LENGTH) X(IS_FULL)                                                                                      \
    X(IF_FULL) X(IF_BUFFERED) X(IF_HANDSHAKE)                                                                 \
    X(FIND)            /* a = the slot of a matching message, else jump; z has UW_FIND flags */               \
    X(UNLESS_EVENT)    /* jump unless the monitor's event matches, and is a send exactly if z */              \
    X(FIELD)           /* field x must equal c */                                                             \
    X(SEND)            /* x values from c; z has UW_SEND flags */                                             \
    X(RECEIVE)         /* the x fields in slot a to c onwards; the message stays if z */                      \
    /* Queues, named by their index x */                                                                      \
    X(ITEM)            /* a = item b */                                                                       \
    X(APPEND)          /* the value c */                                                                      \
    X(DROP)            /* item b */                                                                           \
    /* Guards offer edge x */                                                                                 \
    X(OFFER)                                                                                                  \
    X(OFFER_LAST)      /* and is done; y is the edge's effect */                                              \
    X(OFFER_RANGE)     /* with each value from b to c */                                                      \
    X(OFFER_ITEMS)     /* with each position in queue z */                                                    \
    X(OFFER_CHILDREN)  /* with each child */                                                                  \
    X(OFFER_HANDSHAKE) /* with each receiver of the z values from c on channel b */                           \
    X(IF_OFFERED)      /* jump if this point has offered a move */                                            \
    X(ONE_OFFER)       /* fails if it has offered several */                                                  \
    X(DONE)                                                                                                   \
    /* Effects end edge z by setting the pc to x. If a MARK has named the edge, z is one past the last. */    \
    X(STEP)                                                                                                   \
    X(STEP_HOLD)       /* and keep control */                                                                 \
    X(STEP_ON)         /* and keep control, and may go straight on to the routine y */                        \
    X(STEP_ALONE)      /* with the status a, or go straight on to the routine y while no other thread can move */\
    X(MARK)            /* edge z, inside a d_step, is taken */                                                \
    /* The auxiliary store */                                                                                 \
    X(SAVE_VALUE)      /* the a bytes at [b+x] */                                                             \
    X(SAVE_WRITE)      /* a record of the z bytes at [b+x] */                                                 \
    X(SAVE_NUMBER) X(SAVE_BIT) /* x */                                                                        \
    X(SAVE_PC)                                                                                                \
    X(TAKE_VALUE) X(TAKE_NUMBER) /* into a */                                                                 \
    X(IF_TAKEN_BIT)                                                                                           \
    X(UNSTEP)          /* the pc goes back to x; with fuel left, on to the routine y */                       \
    /* For an observer */                                                                                     \
    X(PRINT)           /* edge z prints the values from c */                                                  \
    X(TOUCH)           /* of kind a, at b+x, with the detail z; a write is of z items of size y */            \
    X(NOTE)            /* [b+x] is about to become c */
/* clang-format on */

#define UW_OPERATION_NAME(name) UW_OP_##name,
typedef enum { UW_OPERATIONS(UW_OPERATION_NAME) } uw_operation;

enum { UW_FIND_ANYWHERE = 1, UW_FIND_POLL = 2, UW_FIND_KEEP = 4, UW_SEND_SORTED = 1, UW_SEND_INNER = 2 };

/* What a listener is told of, just before it happens unless it says otherwise: with `where` and `detail`. */
typedef enum {
    UW_TOUCH_READ, /* offset */
    UW_TOUCH_WRITE,
    UW_TOUCH_CHANNEL, /* number: it is looked at */
    UW_TOUCH_SEND,    /* number, position */
    UW_TOUCH_RECEIVE,
    UW_TOUCH_APPEND, /* queue, position */
    UW_TOUCH_DROP,
    UW_TOUCH_PROCESSES, /* which ones exist is looked at */
    UW_TOUCH_RECEIVERS, /* a rendezvous partner is sought */
    UW_TOUCH_ALL,       /* whether others can move is looked at */
    UW_TOUCH_BEGIN,     /* frame: it has just been put in */
    UW_TOUCH_END,
    UW_TOUCH_EDGE,   /* frame, edge: it is about to be passed */
    UW_TOUCH_SETTLE, /* the step is made, and silent edges follow */
    /* Undoing tells of frames, edges, receives and drops once it has put them back, and of these: */
    UW_TOUCH_RESTORE, /* offset, size: a record has put these bytes back */
    UW_TOUCH_FAILURE  /* frame, edge */
} uw_touch_kind;

typedef struct {
    uint16_t op, a, b, c;
    int32_t x, y, z;
} uw_instruction;

/* Where an instruction came from, for when it fails. */
typedef struct {
    const uw_expr *expr;
    const uw_edge *edge;  /* inside a d_step, the inner edge; NULL in an initialiser */
    const uw_edge *offer; /* in a guard routine: the edge being tested, */
    uint32_t resume;      /* and the instruction after that test */
    bool gates_all;       /* that test is for every option */
} uw_site;

typedef struct {
    const uw_instruction *guards;
    const uw_instruction *receives; /* offers only what can take a rendezvous; NULL if nothing can */
    const uw_instruction *arrivals; /* undoes the edge that led here; only with `saves` */
    const uw_point *point;
    uint32_t frame_size, unit_bits;
    bool silent;
} uw_stand;

typedef UW_LIST(const uw_variable *) uw_resets;

/* What a search may leave out. None of it changes which moves are open. */
typedef struct {
    uw_resets resets; /* zeroed after it */
    uint64_t dropped; /* a bit for each assignment, or field of a message, whose value is not stored */
    bool runs_on;     /* if its target has exactly one move, that is made as part of the same transition */
    bool may_repeat;  /* running on can lead back to it, though not for ever */
} uw_edge_savings;

typedef struct {
    uw_edge_savings *of_edge;
    uw_resets *at_entry; /* by unit: zeroed once a frame is set up */
    uw_resets at_start;  /* and once the globals are */
} uw_savings;

typedef struct {
    bool prints;     /* compute what is printed, and tell the observer */
    bool notes;      /* tell the observer of each write */
    bool footprints; /* tell the listener of each access */
    bool saves;      /* fill the auxiliary store, and have inverse routines */
    bool runs_alone; /* with fuel, go on from step to step; it must be given only to the one thread that can
                        move */
    bool ignore_assertions;
    bool merges; /* for a search: in an atomic sequence, a step may run into the next without ending */
    const bool *forgotten; /* by variable: globals whose value must not outlast a transition. May be NULL. */
    const uw_savings *savings; /* only with `merges`; may be NULL */
} uw_compile_options;

typedef struct {
    const uw_model *model;
    uw_compile_options options;
    uw_layout layout;
    const uw_instruction *code;
    uint32_t code_size;
    const uw_site *sites;              /* by instruction */
    const uw_stand *stands;            /* by pc */
    const uw_instruction **effects;    /* by edge */
    const uw_instruction **setups;     /* by unit: parameters and initial values */
    const uw_instruction *setup;       /* of the globals */
    const uw_instruction **own_guards; /* by point: its guards from after `provided`, as `enabled` asks */
    const uw_instruction *monitor;     /* run at each send and receive; may be NULL */
    const bool *assigned;              /* by variable: some step writes it */
    int64_t constants[UW_FIRST_TEMPORARY];
    uint32_t register_count;
    uint64_t fingerprint; /* with `saves`: the same for programs that mean the same by their saved data */
    bool has_children, has_silent_edges, has_picks;
    bool is_flat;  /* a state's frames follow from their pcs alone, and nothing comes after them */
    bool is_plain; /* a step is its effect and nothing more: no silent edges, and no _last */
} uw_program;

/* The program lives in the arena. See uw_lay_out for errors. */
const uw_program *uw_compile(uw_arena *arena, const uw_model *model, uw_compile_options options,
                             uw_diagnostics *diagnostics);

/* Code that leaves the value of `expr`, as `unit` sees it, in UW_CHOICE. */
const uw_instruction *uw_compile_query(uw_arena *arena, const uw_program *program, const uw_unit *unit,
                                       const uw_expr *expr, uint32_t *register_count);
/* An effect for a plain assignment or a call that moves on and computes nothing. The call still starts its
 * frame, with any values for arguments. */
const uw_instruction *uw_compile_bare_step(uw_arena *arena, const uw_program *program, const uw_edge *edge);

#endif
