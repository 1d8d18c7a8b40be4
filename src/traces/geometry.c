/* The space of positions, as boxes. */
#include "traces/methods.h"
#include "traces/reach.h"

enum { MOST_AXES = 64, MOST_BOXES = 100000, MOST_GEOMETRIES = 256 };

typedef UW_LIST(uw_box) box_list;

typedef struct {
    uint32_t low[MOST_AXES], high[MOST_AXES];
} bounds;

typedef struct {
    uw_task *task;
    const uw_strands *v;
    uint32_t axes;
    uint32_t strand_of[MOST_AXES], length[MOST_AXES];
    uint64_t earlier[MOST_AXES]; /* the axes that must end before each starts */
    box_list boxes;
    /* For one resource: each axis's holdings at each position, and their range from that axis on. */
    const uw_resource *resource;
    int32_t *levels[MOST_AXES];
    int64_t least[MOST_AXES + 1], most[MOST_AXES + 1];
} space;

static bounds everywhere(const space *s) {
    bounds all = {0};
    memcpy(all.high, s->length, sizeof all.high);
    return all;
}

static void add_box(const space *s, box_list *list, const bounds *b, const char *resource) {
    if (list->count >= MOST_BOXES)
        uw_task_refuse(s->task, (uw_position){0}, "a region of this program takes more than %d boxes",
                       MOST_BOXES);
    uint32_t *corners = UW_NEW_ARRAY(s->task->arena, uint32_t, 2 * (size_t)s->axes);
    memcpy(corners, b->low, s->axes * sizeof *corners);
    memcpy(corners + s->axes, b->high, s->axes * sizeof *corners);
    UW_PUSH(s->task->arena, *list, (uw_box){corners, corners + s->axes, resource});
}

static bool holds(const space *s, const uw_box *box, const uint32_t *low, const uint32_t *high) {
    for (uint32_t j = 0; j < s->axes; j++)
        if (low[j] < box->low[j] || high[j] > box->high[j])
            return false;
    return true;
}

/* ---- Forbidden boxes ---- */

/* Whether a fork or a join rules out the whole box anyway. */
static bool is_out_of_order(const space *s, const bounds *b) {
    for (uint32_t j = 0; j < s->axes; j++)
        for (uint32_t k = 0; b->low[j] && k < j; k++)
            if (s->earlier[j] >> k & 1 && b->high[k] < s->length[k])
                return true;
    return false;
}

/* Shares out `wanted` holders among the axes from `axis` on. */
static void overfill(space *s, bounds *b, uint32_t axis, int64_t wanted) {
    uw_task_tick(s->task, axis < s->axes ? s->length[axis] : 0);
    if (wanted < s->least[axis] || wanted > s->most[axis])
        return;
    if (axis == s->axes) {
        if (!is_out_of_order(s, b))
            add_box(s, &s->boxes, b, s->resource->name);
        return;
    }
    const int32_t *levels = s->levels[axis];
    for (int64_t share = s->most[axis] - s->most[axis + 1]; share >= s->least[axis] - s->least[axis + 1];
         share--) {
        for (uint32_t at = 0; at <= s->length[axis]; at++) {
            if (levels[at] < share)
                continue;
            b->low[axis] = at;
            while (at < s->length[axis] && levels[at + 1] >= share)
                at++;
            b->high[axis] = at;
            overfill(s, b, axis + 1, wanted - share);
        }
    }
}

static void forbid_crowding(space *s, uint32_t resource) {
    s->resource = &s->v->resources.items[resource];
    for (uint32_t j = s->axes; j-- > 0;) {
        const uw_op *ops = s->v->ops.items + s->v->strands.items[s->strand_of[j]].first;
        int32_t least = 0;
        int32_t most = 0;
        for (uint32_t at = 0; at < s->length[j]; at++) {
            int32_t level = s->levels[j][at + 1] =
                s->levels[j][at] + (ops[at].resource == resource ? ops[at].change : 0);
            least = level < least ? level : least;
            most = level > most ? level : most;
        }
        s->least[j] = s->least[j + 1] + least;
        s->most[j] = s->most[j + 1] + most;
    }
    bounds b;
    overfill(s, &b, 0, s->resource->capacity + 1);
}

/* An axis may not start before those that its strand waits for have ended. */
static void forbid_haste(space *s, uw_pool *pool) {
    uint64_t *awaited = UW_ARRAY(pool, uint64_t, s->v->strands.count); /* by a strand that follows this one */
    for (uint32_t strand = 0, axis = 0; strand < s->v->strands.count; strand++) {
        UW_EACH (earlier, s->v->strands.items[strand].before)
            awaited[strand] |= awaited[*earlier];
        if (axis == s->axes || s->strand_of[axis] != strand)
            continue;
        for (uint32_t j = 0; j < axis; j++) {
            if (awaited[strand] >> j & 1) {
                bounds b = everywhere(s);
                s->earlier[axis] |= s->earlier[j] | UINT64_C(1) << j;
                b.low[axis] = 1;
                b.high[j]--;
                add_box(s, &s->boxes, &b, NULL);
            }
        }
        awaited[strand] = UINT64_C(1) << axis++;
    }
}

/* ---- The doomed region, after Fajstrup, Goubault and Raussen ----
 *
 * Where each axis is at its end or just below a box, nothing can move. Below that corner lies a box from
 * which every run leads to it. That box makes new corners with the others, and so on until there are none. */

static bool is_covered(const space *s, const box_list *boxes, const bounds *b) {
    uw_task_tick(s->task, 2 * (size_t)boxes->count);
    UW_EACH (box, *boxes)
        if (holds(s, box, b->low, b->high))
            return true;
    return false;
}

/* Narrows `corner` to where the box stops `axis`, and `trap` to where it would. */
static bool lean_on(const space *s, const uw_box *box, uint32_t axis, bounds *corner, uint32_t *trap) {
    for (uint32_t j = 0; j < s->axes; j++) {
        uint32_t low = j == axis ? box->low[j] - 1 : box->low[j];
        uint32_t high = j == axis ? low : box->high[j];
        corner->low[j] = low > corner->low[j] ? low : corner->low[j];
        corner->high[j] = high < corner->high[j] ? high : corner->high[j];
        trap[j] = j != axis && low > trap[j] ? low : trap[j];
        if (corner->low[j] > corner->high[j])
            return false;
    }
    return true;
}

static void find_traps(const space *s, box_list *boxes, uint32_t axis, const bounds *corner,
                       const bounds *trap) {
    if (is_covered(s, boxes, corner))
        return;
    if (axis == s->axes) {
        bounds found = *trap;
        memcpy(found.high, corner->high, sizeof found.high);
        if (memcmp(found.high, s->length, s->axes * sizeof *found.high) != 0)
            add_box(s, boxes, &found, NULL);
        return;
    }
    for (uint32_t i = 0; i < boxes->count; i++) {
        bounds narrower = *corner;
        bounds smaller = *trap;
        uw_task_tick(s->task, s->axes);
        if (boxes->items[i].low[axis] > 0 && lean_on(s, &boxes->items[i], axis, &narrower, smaller.low))
            find_traps(s, boxes, axis + 1, &narrower, &smaller);
    }
    if (corner->high[axis] == s->length[axis]) {
        bounds ended = *corner;
        ended.low[axis] = s->length[axis];
        find_traps(s, boxes, axis + 1, &ended, trap);
    }
}

static void copy_box(const space *s, box_list *to, const uw_box *box, bool mirrors) {
    bounds b;
    for (uint32_t j = 0; j < s->axes; j++) {
        b.low[j] = mirrors ? s->length[j] - box->high[j] : box->low[j];
        b.high[j] = mirrors ? s->length[j] - box->low[j] : box->high[j];
    }
    add_box(s, to, &b, NULL);
}

/* What is doomed when time runs backwards is unreachable. */
static uw_region find_doomed(const space *s, bool backwards) {
    box_list boxes = {0};
    UW_EACH (box, s->boxes)
        copy_box(s, &boxes, box, backwards);
    bounds all = everywhere(s);
    for (uint32_t before = 0; before != boxes.count;) {
        before = boxes.count;
        find_traps(s, &boxes, 0, &all, &all);
    }
    box_list region = {0};
    for (uint32_t i = s->boxes.count; i < boxes.count; i++) {
        uint32_t later = i + 1;
        while (later < boxes.count && !holds(s, &boxes.items[later], boxes.items[i].low, boxes.items[i].high))
            later++;
        uw_task_tick(s->task, later - i);
        if (later == boxes.count)
            copy_box(s, &region, &boxes.items[i], backwards);
    }
    return (uw_region){region.items, region.count};
}

/* ---- All together ---- */

typedef struct {
    const space *s;
    box_list points;
} collector;

static bool add_deadlock(void *context, const uw_strands *v, const uw_course *course) {
    collector *c = context;
    bounds b = {0};
    for (uint32_t j = 0; j < c->s->axes; j++) {
        for (size_t i = 0; i < course->count; i++)
            if (course->stretches[i].strand == c->s->strand_of[j])
                b.low[j] = course->stretches[i].end - v->strands.items[c->s->strand_of[j]].first;
        b.high[j] = b.low[j] = b.low[j] < c->s->length[j] ? b.low[j] : c->s->length[j];
    }
    add_box(c->s, &c->points, &b, NULL);
    return true;
}

static const uw_axis *find_axes(space *s, uw_pool *pool) {
    UW_LIST(uw_axis) axes = {0};
    for (uint32_t i = 0; i < s->v->strands.count; i++) {
        const uw_strand *strand = &s->v->strands.items[i];
        uint32_t length = strand->end - strand->first - 1;
        if (!length)
            continue;
        if (s->axes == MOST_AXES)
            uw_task_refuse(s->task, s->v->ops.items[strand->first].place->node->at,
                           "the geometry can be shown for at most %d threads", MOST_AXES);
        const char **steps = UW_NEW_ARRAY(s->task->arena, const char *, length);
        for (uint32_t at = 0; at < length; at++)
            steps[at] = s->v->ops.items[strand->first + at].place->node->text;
        UW_PUSH(s->task->arena, axes, (uw_axis){strand->thread->name, steps, length});
        s->levels[s->axes] = UW_ARRAY(pool, int32_t, length + 1);
        s->strand_of[s->axes] = i;
        s->length[s->axes++] = length;
    }
    return axes.items;
}

typedef struct {
    uw_task *task;
    UW_LIST(uw_geometry) geometries;
} atlas;

static bool add_geometry(void *context, const uw_strands *variant) {
    atlas *a = context;
    uw_task *task = a->task;
    if (a->geometries.count == MOST_GEOMETRIES)
        uw_task_refuse(task, variant->branches->place->node->at,
                       "the geometry can be shown for at most %d combinations of branches", MOST_GEOMETRIES);
    uw_pool *pool = uw_pool_open(task);
    space s = {.task = task, .v = variant};
    uw_geometry g = {.branches = uw_branches_text(task->arena, variant), .axes = find_axes(&s, pool)};
    g.axis_count = s.axes;
    task->doing = "finding the regions";
    forbid_haste(&s, pool);
    for (uint32_t resource = 0; resource < variant->resources.count; resource++)
        forbid_crowding(&s, resource);
    collector deadlocks = {.s = &s};
    uw_each_deadlock(task, variant, (uw_course_visitor){add_deadlock, &deadlocks});
    g.forbidden = (uw_region){s.boxes.items, s.boxes.count};
    g.deadlocks = (uw_region){deadlocks.points.items, deadlocks.points.count};
    g.doomed = find_doomed(&s, false);
    g.unreachable = find_doomed(&s, true);
    if (task->options->matrices)
        uw_find_matrices(task, &g);
    UW_PUSH(task->arena, a->geometries, g);
    uw_pool_close(pool);
    return true;
}

void uw_find_geometries(uw_task *task, const uw_division *division) {
    atlas a = {.task = task};
    uw_each_variant(task, division, &division->whole, task->options->turns, add_geometry, &a);
    task->result->geometries = a.geometries.items;
    task->result->geometry_count = a.geometries.count;
}
