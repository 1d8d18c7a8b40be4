/* strands.h: a lock skeleton with its choices made and its loops unrolled.
 *
 * What is left is a set of strands: straight runs of P and V, each ending at a fork or at its thread's end.
 * A strand starts when those before it have finished. Its last op is that finish, which changes nothing. */
#ifndef UW_STRANDS_H
#define UW_STRANDS_H

#include "model/skeleton.h"
#include "traces/task.h"

enum { UW_MOST_OPS = 1000000 };

typedef struct {
    const uw_pv_place *place;
    uint32_t resource;   /* an index in `resources`; 0 for a finish */
    int32_t change;      /* 1 for a P, -1 for a V, 0 for a finish */
    uint32_t first_move; /* the machine's moves for it run up to the next op's */
    bool follows_choice; /* its last move also commits to a branch */
} uw_op;

typedef UW_LIST(uint32_t) uw_index_list;

typedef struct {
    const uw_pv_thread *thread;
    uint32_t name_size;
    uint32_t first, end;         /* in `ops` */
    uw_index_list before, after; /* its neighbours, through forks and joins */
} uw_strand;

typedef struct {
    const char *name;
    int32_t capacity;
    uint32_t global;
} uw_resource;

typedef struct {
    const uw_pv_place *place;
    uint32_t way;
} uw_branch_taken;

typedef struct {
    UW_LIST(uw_strand) strands; /* each comes after those before it */
    UW_LIST(uw_op) ops;         /* with one more after the last */
    uw_index_list moves;        /* the K of each `NAME:K` */
    UW_LIST(uw_resource) resources;
    const uw_branch_taken *branches;
    size_t branch_count;
} uw_strands;

/* `at` has each strand's next op. */
static inline bool uw_has_started(const uw_strands *variant, const uint32_t *at, uint32_t strand) {
    UW_EACH (earlier, variant->strands.items[strand].before)
        if (at[*earlier] != variant->strands.items[*earlier].end)
            return false;
    return true;
}

/* Threads that share nothing with the others. */
typedef UW_LIST(const uw_pv_thread *) uw_group;

typedef struct {
    const uw_skeleton *skeleton;
    UW_LIST(uw_group) groups;
    uint32_t *group_of;   /* by thread; UW_NONE for one that only starts groups */
    uw_group whole;       /* the program's own thread */
    uint32_t *turns_made; /* by place, while unrolling */
    uint32_t *local_ids;  /* by global, while unrolling */
} uw_division;

uw_division *uw_find_groups(uw_pool *pool, const uw_skeleton *skeleton);

/* Calls `visit` for each way to make the group's choices, until it returns false; then so does this. */
bool uw_each_variant(uw_task *task, const uw_division *division, const uw_group *group, uint64_t turns,
                     bool (*visit)(void *context, const uw_strands *variant), void *context);
/* "branch 2 at 1:5, branch 1 at 3:1" */
const char *uw_branches_text(uw_arena *arena, const uw_strands *variant);

/* ---- Runs ---- */

typedef struct {
    uint32_t strand, first, end; /* some of its ops */
} uw_op_span;

typedef struct {
    const uw_op_span *stretches;
    size_t count;
    const uint32_t *stuck; /* in a deadlock, by strand: the op that it waits at, or UW_NONE */
} uw_course;

/* Returns false to stop the search that calls it. */
typedef struct {
    bool (*visit)(void *context, const uw_strands *variant, const uw_course *course);
    void *context;
} uw_course_visitor;

#endif
