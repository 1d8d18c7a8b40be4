/* Whether every V has its P. Choices are free and threads interleave freely, so the worst case of a whole is
 * made of the worst cases of its parts. Each resource is followed through the parts that use it. */
#include "front/pv/pv.h"

/* A step, and the way to it from the root. */
typedef struct route {
    const uw_node *node;
    const struct route *outer;
    uint32_t depth;
} route;

/* What a part does to the number of holders. */
typedef struct {
    int64_t least, most; /* by its end */
    int64_t lowest;      /* on the way */
    const uw_node *take; /* a P that may stay unreleased, if `most` is positive */
} effect;

/* The steps of one resource, in the order of the text. */
typedef struct {
    UW_LIST(const route *) steps;
} uses;

typedef struct {
    uw_cursor *cursor;
    const char *name;
    const route **next, **end;
    const route **path; /* by depth: the parts around the next step, and that step */
    bool complained;
} follower;

/* Returns the greatest depth. */
static uint32_t gather(uw_arena *arena, uses *all, const uw_node *node, const route *outer) {
    route *here = UW_NEW(arena, route);
    *here = (route){node, outer, outer ? outer->depth + 1 : 0};
    if (node->kind == UW_NODE_ACTION)
        UW_PUSH(arena, all[uw_pv_resource(node)].steps, here);
    uint32_t deepest = here->depth;
    UW_EACH (child, node->children) {
        uint32_t depth = gather(arena, all, *child, here);
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest;
}

static void find_path(follower *f) {
    if (f->next >= f->end)
        return;
    const route *part = *f->next;
    do
        f->path[part->depth] = part;
    while ((part = part->outer));
}

/* The child of `part` that holds the next step, if that lies within it. */
static const route *next_child(const follower *f, const route *part) {
    bool is_within = f->next < f->end && (*f->next)->depth > part->depth && f->path[part->depth] == part;
    return is_within ? f->path[part->depth + 1] : NULL;
}

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static effect follow_step(follower *f, const uw_node *step, int64_t held) {
    f->next++;
    find_path(f);
    if (step->action.kind == UW_DO_ACQUIRE)
        return (effect){1, 1, 0, step};
    if (held <= 0 && !f->complained) {
        uw_complain(f->cursor, step->at, "this V may run when nothing holds '%s': it has no P before it",
                    f->name);
        f->complained = true;
    }
    return (effect){-1, -1, -1, NULL};
}

static effect close_loop(follower *f, const uw_node *loop, effect body) {
    if ((body.least || body.most) && !f->complained) {
        uw_complain(f->cursor, loop->at, "this loop is unbalanced: a turn %s '%s' more often than it %s it",
                    body.most > 0 ? "takes" : "releases", f->name, body.most > 0 ? "releases" : "takes");
        f->complained = true;
    }
    return (effect){.lowest = body.lowest};
}

/* `held` is the fewest holders that there can be when the part starts. */
static effect follow(follower *f, const route *part, int64_t held) {
    const uw_node *node = part->node;
    if (node->kind == UW_NODE_ACTION)
        return follow_step(f, node, held);
    effect all = {0};
    uint32_t seen = 0;
    for (const route *child; (child = next_child(f, part)); seen++) {
        if (node->kind == UW_NODE_SELECTION) {
            effect one = follow(f, child, held);
            effect most = !seen || one.most > all.most ? one : all;
            all = (effect){seen ? smaller(all.least, one.least) : one.least, most.most,
                           smaller(all.lowest, one.lowest), most.take};
        } else {
            int64_t before = node->kind == UW_NODE_PARALLEL ? all.lowest : all.least;
            effect one = follow(f, child, held + before);
            all = (effect){all.least + one.least, all.most + one.most,
                           smaller(all.lowest, before + one.lowest), one.most > 0 ? one.take : all.take};
        }
    }
    if (node->kind == UW_NODE_SELECTION && seen < node->children.count) {
        all.least = smaller(all.least, 0);
        all.most = all.most > 0 ? all.most : 0;
    }
    return node->kind == UW_NODE_REPETITION ? close_loop(f, node, all) : all;
}

void uw_pv_check_balance(uw_cursor *cursor, const uw_node *program) {
    const uw_variable_list *resources = &cursor->model->globals;
    uses *all = UW_NEW_ARRAY(cursor->arena, uses, resources->count);
    const route **path =
        UW_NEW_ARRAY(cursor->arena, const route *, gather(cursor->arena, all, program, NULL) + 1);
    for (uint32_t i = 0; i < resources->count; i++) {
        if (!all[i].steps.count)
            continue;
        follower f = {cursor,
                      resources->items[i]->name,
                      all[i].steps.items,
                      all[i].steps.items + all[i].steps.count,
                      path,
                      false};
        find_path(&f);
        effect whole = follow(&f, path[0], 0);
        if (whole.most > 0 && !f.complained)
            uw_warning(cursor->diagnostics, whole.take->at, "'%s' may still be held when the program ends",
                       f.name);
    }
}
