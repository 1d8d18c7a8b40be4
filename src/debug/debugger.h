/* debugger.h: what the parts of the debugger share.
 *
 * The recording is a list of acts, of which the first `position` have been played on the live machine.
 * Questions about causes are answered by playing the list on another one, so the live machine pays nothing
 * for them. */
#ifndef UW_DEBUGGER_H
#define UW_DEBUGGER_H

#include "explain/chain.h"

enum { UW_MOST_STEPS_TOLD = 20, UW_ACTS_BETWEEN_POLLS = 256 };

typedef struct {
    uint32_t act, offset;
    bool acquired;
} uw_lock_event;

/* A message is put in a channel or queue, or taken from one. Queues are numbered after all channels. */
typedef struct {
    uint32_t act, channel, position;
    bool is_put;
} uw_pass;

/* A thread's first step. */
typedef struct {
    uint32_t act, thread, edge;
} uw_entrance;

/* The state before an act, from which the recording can be played on. */
typedef struct {
    uint32_t position, holder;
    uint64_t steps;
    size_t state, size; /* in `states` */
    uint32_t first_hold, hold_count;
    uint32_t lock_events; /* before it */
} uw_landmark;

/* Of the first `end` acts. Each list is in their order. */
typedef struct {
    uint32_t end;
    UW_LIST(uw_landmark) landmarks;
    uw_text states;
    UW_LIST(uw_lock_hold) holds;
    UW_LIST(uw_lock_event) locks;
    UW_LIST(uw_pass) passes;
    UW_LIST(uw_entrance) entrances;
    UW_LIST(uint32_t) lanes; /* by thread: its entrance, if that names it in turn */
} uw_index;

/* An expression, compiled for one unit. */
typedef struct {
    const uw_instruction *code;
    uint32_t registers;
} uw_compiled_query;

typedef struct {
    uw_stop_point shown;
    /* A breakpoint: by edge, whether it stops there, and on what condition */
    bool *edges;
    uw_compiled_query *conditions;
    /* A watchpoint */
    const uw_expr *expr;
    uw_compiled_query query; /* none for a whole array, structure, queue or channel, */
    uint32_t within;         /* which lies here in its variable */
    const char *thread;      /* NULL if it reads no locals */
    const uw_unit *unit;
    uint32_t depth; /* of its frame, in its thread */
    bool is_known;
    uint64_t value; /* or a hash */
} uw_point_of_stop;

/* All that belongs to one model. */
typedef struct {
    uw_player live; /* first: it is the observer's context */
    uw_arena arena;
    const uw_model *model;
    uw_model *own_model;
    uw_debug_options options;
    uw_cast cast;
    uw_player tracing; /* opened when it is first needed, with `control` */
    uw_control control;
    uw_aux_store store;
    uw_text output;

    uw_acts acts;
    uint32_t position;
    bool looks_ahead;  /* the last act was only chosen, to see whether it meets a breakpoint */
    uint64_t recorded; /* steps among the acts */
    /* The trail breaks a property or a deterministic block, and the first `claim_end` acts are still its. */
    bool is_judged;
    uint32_t claim_end;
    uw_trail_claim claim;
    uw_trail_comparison comparison;
    uw_run_result judged; /* the verdict there */
    uint64_t edition;
    uw_index index;
    uint32_t first_saved; /* the act at which the store begins: 0, or a landmark that was jumped to */
    bool is_quiet;
    bool is_mid_step; /* so the machine may not be at `position` */
    uint32_t
        stopped_at; /* the thread that the last stop showed, whose breakpoint here is no news; or UW_NOBODY */

    uint32_t focus, level; /* a thread of the cast, or UW_NOBODY */
    UW_LIST(uw_point_of_stop *) points;
    uint32_t last_point;
    uw_random random;
    bool by_hand;
    const char *fit; /* how a trail of another model went, until that has been said */
    bool has_parted;
} uw_session;

struct uw_debugger {
    uw_session *session;
    uw_arena scratch; /* for one call */
    uw_annotation *annotation;
    uw_explanation *explanation;
};

/* One call of the public face. */
typedef struct {
    uw_debugger *debugger;
    uw_session *s;
    uw_arena *scratch;
    uw_diagnostics *diagnostics;
    const char *text, *more_text;
    uint64_t number;
    const void *options;
    /* Results */
    const void *result;
    size_t count;
} uw_request;

/* session.c */
/* Runs the job, and returns its result; NULL after an error. */
const void *uw_serve(uw_debugger *debugger, uw_request *request, void (*job)(uw_request *r),
                     uw_diagnostics *diagnostics);
_Noreturn void uw_turn_down(const uw_request *r, const char *format, ...) UW_PRINTF(2);
bool uw_is_asked_to_stop(const uw_session *s);
/* The frame in focus, or UW_NOBODY. */
uint32_t uw_focus_frame(const uw_request *r);
const uw_expr *uw_parse_in_focus(const uw_request *r, uw_arena *arena, const char *text);
/* The tracing player, and links that have not been given any act yet. */
uw_causes uw_new_causes(const uw_request *r);
uw_acts uw_past_acts(const uw_session *s);
uw_trail uw_recorded_trail(const uw_request *r, uw_acts acts);

/* index.c */
/* The recording is about to change from the position on. */
void uw_cut_index(uw_session *s);
/* Plays the act at the index's end, which is that choice among the moves on offer, or an edit. */
void uw_play_first_time(uw_session *s, uw_choice choice);
/* The live machine's observer's `writing`. */
void uw_note_write(void *context, const uw_site *site, uint32_t offset, int64_t value);
/* The last one at or before the position; NULL if nothing has been played. */
const uw_landmark *uw_landmark_before(const uw_session *s, uint32_t position);
/* Jumps there, and empties the store. */
void uw_enter_landmark(uw_session *s, const uw_landmark *landmark);
/* The end of the recording, if it has no such step. */
uint32_t uw_act_of_step(const uw_session *s, uint64_t step);
uint64_t uw_steps_before(const uw_session *s, uint32_t act);
/* The first tells a new story who holds which lock at a position, and the second takes it on to a later one.
 * Each returns the lock event that is next. */
uint32_t uw_recall_locks(const uw_session *s, uw_story *story, uint32_t position);
uint32_t uw_follow_locks(const uw_session *s, uw_story *story, uint32_t event, uint32_t position);

/* timeline.c */
void uw_listen_to_live(uw_session *s);
/* Plays the next recorded act. If it is not open, the recording is dropped from there, and it returns false.
 */
bool uw_play_recorded(uw_session *s);
/* Makes an act the next in the recording, dropping the rest unless it is that already. */
void uw_record_next(uw_session *s, uw_act act);
/* Records and plays the next step of the live scheduler's schedule. False if it has none that can be made. */
bool uw_play_scheduled(const uw_request *r);
/* Records and plays a trail of this model, from the start. */
void uw_record_trail(const uw_request *r, const uw_trail *trail);
void uw_drop_future(uw_session *s);
/* Puts the machine back at the position, if an error ended a step half way. */
void uw_recover_position(uw_session *s);
/* Sees that the store holds the whole past. */
void uw_save_whole_past(const uw_request *r);
void uw_undo_act(const uw_request *r);
/* To an act of the recording, without output. It stops early where the recording does not fit. */
void uw_seek(const uw_request *r, uint32_t position);
/* Describes the recorded acts from `first` to just before `end`, near the position, which it comes back to.
 */
const uw_step *uw_retell(const uw_request *r, uint32_t first, uint32_t end, size_t *count);
/* A story of the live machine that knows who holds which lock. */
uw_story uw_story_of_now(const uw_request *r);

/* stop.c */
/* Sets the steps made, the verdict, and what goes with it. */
void uw_conclude_here(const uw_request *r, uw_run_result *run);
uw_debug_stop *uw_report_stop(const uw_request *r, uw_stop_reason reason);
/* Reports a stop after moving from `from`, with the last `most` acts of the way. */
uw_debug_stop *uw_report_motion(const uw_request *r, uw_stop_reason reason, uint32_t from,
                                uint64_t steps_before, uint32_t most);
/* What a frame of that thread does next: by the recording if that says, else its first option. May be NULL.
 */
const uw_edge *uw_edge_ahead(const uw_session *s, uint32_t thread, uint32_t frame);

/* points.c */
/* The breakpoint that the next recorded act meets, or NULL. */
uw_point_of_stop *uw_breakpoint_ahead(const uw_request *r);
/* Reads each watchpoint again, and returns the first that has changed, or NULL. */
uw_point_of_stop *uw_changed_watchpoint(const uw_request *r);
const char *uw_watched_text(const uw_request *r, const uw_point_of_stop *watch);
void uw_add_breakpoint(uw_request *r);
void uw_add_watchpoint(uw_request *r);

/* look.c: the locals that a frame sees, the outermost first. */
typedef UW_LIST(const uw_variable *) uw_const_variable_list;
uw_const_variable_list uw_visible_locals(const uw_request *r, uint32_t frame);

/* chart.c */
void uw_sort_lanes(uw_lane *lanes, size_t count);
const uw_outline *uw_make_outline(const uw_request *r);
const uw_chart_row *uw_make_rows(const uw_request *r, uint64_t first, uint64_t most, size_t *count);

/* follow.c: records a trail of another model as far as it fits, and ends there. */
void uw_follow_trail(const uw_request *r, const uw_trail *trail);

/* questions.c: marks the acts that change a place, and returns them linked. `only_puts` is for a channel or
 * queue. */
uw_causes uw_mark_changes(const uw_request *r, const char *place, uw_acts acts, bool only_puts, bool *marked);

#endif
