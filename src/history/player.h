/* player.h: a run as a list of acts, which can be cut, reordered and played again. Unlike a schedule, an act
 * says what its thread does, so it means the same wherever it is put. */
#ifndef UW_PLAYER_H
#define UW_PLAYER_H

#include "base/map.h"
#include "base/names.h"
#include "history/scheduler.h"
#include "history/story.h"
#include "history/trail.h"
#include "machine/footprint.h"

/* A move, or an edit. */
typedef struct {
    uint32_t thread; /* in the cast */
    uint32_t edge;   /* UW_NOBODY for an edit */
    uint32_t detail; /* in the cast; 0 if there is nothing more to it */
} uw_act;

typedef UW_LIST(uw_act) uw_acts;

typedef struct {
    uint32_t partner, partner_edge; /* the receiver's pid, or UW_NOBODY */
    int64_t value;
    uint64_t picks; /* a hash of its silent choices */
    uw_edit_request edit;
    uint32_t holder; /* before the edit, when it was last made */
} uw_act_detail;

/* What acts refer to. Start with `arena`. */
typedef struct {
    uw_arena *arena;
    uw_string_list threads;
    uw_names thread_numbers;
    UW_LIST(uw_act_detail) details;
    uw_map detail_numbers;
} uw_cast;

/* Start with `cast`, `diagnostics`, and `story.arena`, which takes whatever an act needs for a moment. Errors
 * leave the cast's arena. It must be freed either way. */
typedef struct {
    uw_story story; /* first: it may be made the observer's context */
    uw_cast *cast;
    uw_diagnostics *diagnostics;
    uw_budget budget;
    uw_machine machine;
    uw_scheduler scheduler;
    uw_tracer tracer; /* with `footprints`, it has that of the last act */
    bool traces;
    bool tells, shows; /* the story follows each step, and describes it */
    uint64_t steps;
    bool has_failed; /* the machine has the fault */
} uw_player;

enum { UW_MOST_ACTS = 1 << 28 };

static inline bool uw_is_edit(uw_act act) {
    return act.edge == UW_NOBODY;
}

uint32_t uw_thread_number(uw_cast *cast, const char *name);
uw_act uw_edit_act(uw_cast *cast, uw_edit_request edit);
/* The receiver's number in the cast, or UW_NOBODY. */
uint32_t uw_partner_of(uw_cast *cast, uw_act act);

void uw_player_open(uw_player *p, const uw_program *program);
/* Enters the first state. */
void uw_player_restart(uw_player *p);
void uw_player_free(uw_player *p);
/* Unless all is `fine`, the machine has a fault. One that is no error of the model's ends the job. */
void uw_player_require(const uw_player *p, bool fine);

/* Leaves every move that is open in the machine's moves, and returns how many. None is after a failure. */
size_t uw_player_offer(uw_player *p);
/* These are about moves that have just been offered. */
uint32_t uw_thread_of_move(uw_player *p, size_t move);
uw_act uw_act_of(uw_player *p, uw_choice choice);
bool uw_find_act(uw_player *p, uw_act act, uw_choice *choice);
uint64_t uw_hash_picks(const uw_machine *m, uint32_t picks);
void uw_play_choice(uw_player *p, uw_choice choice);
/* Offers, finds and plays. False if it is not open. */
bool uw_play(uw_player *p, uw_act act);
/* The same for one that must be. */
void uw_play_again(uw_player *p, uw_act act);
/* UW_INCOMPLETE while something can move. */
uw_verdict uw_player_verdict(uw_player *p);

void uw_require_room_for_act(const uw_player *p, uw_arena *arena, uw_acts acts);
/* Each plays from the first state. The first follows the trail to its end. */
uw_acts uw_acts_of_trail(uw_player *p, uw_arena *arena, const uw_trail *trail);
uw_trail uw_trail_of_acts(uw_player *p, uw_arena *arena, uw_acts acts);

#endif
