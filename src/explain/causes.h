/* causes.h: how each act of a run depends on earlier ones, from their footprints.
 *
 * Any order of the acts that keeps every link, and keeps each atomic group together, is a run that ends in
 * the same state. Links of a kind that follow from others may be left out. */
#ifndef UW_CAUSES_H
#define UW_CAUSES_H

#include "explain/control.h"
#include "history/player.h"

typedef enum {
    UW_LINK_ORDER,     /* its thread's step before it, or one that started or was joined by its thread */
    UW_LINK_VALUE,     /* the write that it read, or the send whose message it took */
    UW_LINK_BRANCH,    /* the test that let its thread come here */
    UW_LINK_ENABLE,    /* the last change to a lock, a channel, the process table or the like that it used */
    UW_LINK_STOPPED,   /* another thread's last step, which it waited for in full, as `timeout` does */
    UW_LINK_OVERWRITE, /* a step that read or wrote what it changes */
    UW_LINK_SKIP /* a test that went past a write of what it read. It orders nothing, and is made only on
                    request. */
} uw_link_kind;

/* Sets of kinds. */
enum {
    UW_LINKS_OF_SLICE = 1 << UW_LINK_VALUE | 1 << UW_LINK_BRANCH,
    UW_LINKS_DIRECT = UW_LINKS_OF_SLICE | 1 << UW_LINK_ORDER | 1 << UW_LINK_ENABLE,
    UW_LINKS_NEEDED = UW_LINKS_DIRECT | 1 << UW_LINK_STOPPED,
    UW_LINKS_ALL = UW_LINKS_NEEDED | 1 << UW_LINK_OVERWRITE
};

typedef struct {
    unsigned act : 29, kind : 3;
} uw_dependence;

typedef struct {
    unsigned end : 31; /* of its links */
    bool held : 1;     /* it is in one atomic group with the act before it */
} uw_linked_act;

/* Start with the first four. The player's program must have `footprints`. */
typedef struct {
    uw_arena *arena;
    uw_player *player;
    const uw_control *control;
    bool links_skips;
    UW_LIST(uw_linked_act) acts;
    UW_LIST(uw_dependence) links;

    /* The rest is its own business. */
    uw_map locations, threads, frames, branches, last_tests;
    UW_LIST(struct uw_thread_past *) thread_list;
    struct uw_reader *spare_readers;
    uint32_t last_seeing_all;
} uw_causes;

/* Restarts the player, which traces from then on, and adds each act as it plays it. */
void uw_link_acts(uw_causes *c, uw_acts acts);
/* Adds the act that the player has just played. */
void uw_link_played(uw_causes *c, uw_act act);
/* Each adds an act that only looks: at what blocks a frame, or at what an expression reads. Formulas are
 * allowed. */
void uw_link_guards(uw_causes *c, uint32_t frame);
void uw_link_expression(uw_causes *c, const uw_expr *expr, uint32_t frame);

typedef struct {
    const uw_dependence *items;
    uint32_t count;
} uw_link_span;

static inline uw_link_span uw_links_of(const uw_causes *c, uint32_t act) {
    uint32_t first = act ? c->acts.items[act - 1].end : 0;
    return (uw_link_span){c->links.items + first, c->acts.items[act].end - first};
}

/* The first act of an act's atomic group, and the act after its last. */
uint32_t uw_group_start(const uw_causes *c, uint32_t act);
uint32_t uw_group_end(const uw_causes *c, uint32_t act);
/* Marks all that the marked acts depend on by those kinds; with `whole_groups`, and the rest of their groups.
 */
void uw_mark_causes(const uw_causes *c, bool *marked, unsigned kinds, bool whole_groups);
/* Marks the groups from `first` to just before `end` that depend in any way on a marked act. */
void uw_mark_effects(const uw_causes *c, bool *marked, uint32_t first, uint32_t end);

#endif
