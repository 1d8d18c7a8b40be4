/* The picture of two threads of a skeleton, as if the others stood still. An axis also has the steps of its
 * thread's children, one child after another, and of its parents up to the fork that parts the two. */
#include "traces/blocks.h"
#include "traces/itinerary.h"
#include "traces/methods.h"
#include "traces/reach.h"
#include "traces/scene.h"

enum { USUAL_TURNS = 2, MOST_PANELS = 12 };

typedef struct {
    uw_pool *pool;
    const uw_skeleton *skeleton;
    const uw_pv_thread *threads[2];
    const uw_pv_thread *tops[2]; /* the children of one fork that they descend from */
    int32_t *held_before;        /* by global, at that fork */
    uint64_t turns;
    uw_scene_list scenes;
} painter;

/* One scene, while its paths are found. */
typedef struct {
    const painter *p;
    uw_scene *scene;
    const uw_strands *variant;
    const uw_op *ops[2][UW_MOST_STEPS_DRAWN]; /* the variant's, by step on each axis */
    uint32_t last_moves[2];                   /* where each side's moves end in the variant */
} sketch;

/* ---- Choosing the threads ---- */

static bool descends_from(const uw_pv_thread *thread, const uw_pv_thread *ancestor) {
    while (thread != ancestor && thread->fork)
        thread = thread->fork->thread;
    return thread == ancestor;
}

static bool try_pair(painter *p, const uw_pv_thread *first, const uw_pv_thread *second) {
    for (const uw_pv_thread *a = first; a->fork; a = a->fork->thread) {
        for (const uw_pv_thread *b = second; b->fork; b = b->fork->thread) {
            uw_task_tick(p->pool->task, 1);
            if (a->fork == b->fork && a != b) {
                *p = (painter){p->pool,        p->skeleton, {first, second}, {a, b},
                               p->held_before, p->turns,    p->scenes};
                return true;
            }
        }
    }
    return false;
}

static bool try_rivals(painter *p) {
    const uw_pv_thread **first_user =
        UW_ARRAY(p->pool, const uw_pv_thread *, p->pool->task->model->globals.count);
    UW_EACH (at, p->skeleton->places) {
        const uw_pv_place *place = *at;
        if (place->kind != UW_PV_TAKE)
            continue;
        if (!first_user[place->resource])
            first_user[place->resource] = place->thread;
        if (try_pair(p, first_user[place->resource], place->thread))
            return true;
    }
    return false;
}

static void choose_threads(painter *p) {
    uw_task *task = p->pool->task;
    const char *const *names = task->options->axes;
    if (!names[0] && try_rivals(p))
        return;
    bool exists[2] = {!names[0], !names[0]};
    UW_EACH (a, p->skeleton->threads) {
        exists[1] |= names[0] && strcmp((*a)->name, names[1]) == 0;
        if (names[0] && strcmp((*a)->name, names[0]) != 0)
            continue;
        exists[0] = true;
        UW_EACH (b, p->skeleton->threads)
            if ((!names[0] || strcmp((*b)->name, names[1]) == 0) && try_pair(p, *a, *b))
                return;
    }
    if (!names[0])
        uw_task_refuse(task, (uw_position){0}, "a picture needs two threads, and this program has one");
    if (!exists[0] || !exists[1])
        uw_task_refuse(task, (uw_position){0},
                       "this program has no thread %s; its threads are named 0.1, 0.2, 0.1.1 and so on",
                       names[exists[0]]);
    uw_task_refuse(task, (uw_position){0}, "threads %s and %s never run side by side", names[0], names[1]);
}

/* Adds up what is held on coming to the fork, or after the node if that is not in it. */
static void follow_to_fork(painter *p, const uw_node *node, const uw_node *fork) {
    if (node->kind == UW_NODE_ACTION)
        p->held_before[uw_pv_resource(node)] += node->action.kind == UW_DO_ACQUIRE ? 1 : -1;
    if (node == fork)
        return;
    uint32_t way = 0;
    while (way < node->children.count && !uw_node_contains(node->children.items[way], fork))
        way++;
    bool passes = way == node->children.count;
    for (uint32_t i = 0; i < node->children.count && i <= way; i++)
        if (i == way || node->kind == UW_NODE_SEQUENCE ||
            (passes && (node->kind == UW_NODE_PARALLEL || i == 0)))
            follow_to_fork(p, node->children.items[i], fork);
}

/* ---- A program of three strands: what is held at the fork, and the two axes ---- */

static bool is_balanced(const uw_strands *v, const uw_strand *strand, int32_t *net) {
    bool balanced = true;
    for (uint32_t i = strand->first; i + 1 < strand->end; i++)
        net[v->ops.items[i].resource] += v->ops.items[i].change;
    for (uint32_t i = strand->first; i + 1 < strand->end; i++) {
        balanced &= !net[v->ops.items[i].resource];
        net[v->ops.items[i].resource] = 0;
    }
    return balanced;
}

static void end_strand(uw_arena *arena, uw_strands *pair) {
    uint32_t index = pair->strands.count;
    uw_strand strand = {.first = index ? pair->strands.items[index - 1].end : 0, .end = pair->ops.count + 1};
    UW_PUSH(arena, pair->ops, (uw_op){0});
    if (index) {
        UW_PUSH(arena, strand.before, 0);
        UW_PUSH(arena, pair->strands.items[0].after, index);
    }
    UW_PUSH(arena, pair->strands, strand);
}

static uw_strands make_pair(sketch *drawn) {
    const painter *p = drawn->p;
    const uw_strands *v = drawn->variant;
    uw_scene *scene = drawn->scene;
    uw_arena *arena = &p->pool->arena;
    uw_strands pair = {.resources = v->resources};
    int32_t *net = UW_ARRAY(p->pool, int32_t, v->resources.count);
    for (uint32_t r = 0; r < v->resources.count; r++)
        for (int32_t i = 0; i < p->held_before[v->resources.items[r].global]; i++)
            UW_PUSH(arena, pair.ops, (uw_op){.resource = r, .change = 1});
    end_strand(arena, &pair);
    for (unsigned side = 0; side < 2; side++) {
        UW_EACH (strand, v->strands) {
            if (descends_from(strand->thread, p->tops[side]))
                drawn->last_moves[side] = v->ops.items[strand->end].first_move;
            bool is_related = descends_from(strand->thread, p->threads[side]) ||
                              descends_from(p->threads[side], strand->thread);
            if (!descends_from(strand->thread, p->tops[side]) || (!is_related && is_balanced(v, strand, net)))
                continue;
            for (const uw_op *op = v->ops.items + strand->first; op->change; op++) {
                if (scene->steps[side].count == UW_MOST_STEPS_DRAWN)
                    uw_task_refuse(p->pool->task, op->place->node->at,
                                   "a picture has room for %d steps of a thread", UW_MOST_STEPS_DRAWN);
                drawn->ops[side][scene->steps[side].count] = op;
                UW_PUSH(arena, pair.ops, *op);
                UW_PUSH(arena, scene->steps[side], op->place->node->text);
            }
        }
        end_strand(arena, &pair);
    }
    return pair;
}

/* ---- Scenes ---- */

static void add_locks(const painter *p, const uw_strands *pair, uw_scene *scene) {
    int32_t held[2][UW_MOST_STEPS_DRAWN + 1] = {0};
    for (uint32_t r = 0; r < pair->resources.count; r++) {
        for (unsigned side = 0; side < 2; side++) {
            const uw_op *ops = pair->ops.items + pair->strands.items[side + 1].first;
            for (uint32_t i = 0; i < scene->steps[side].count; i++)
                held[side][i + 1] = held[side][i] + (ops[i].resource == r ? ops[i].change : 0);
        }
        const uw_resource *resource = &pair->resources.items[r];
        uw_scene_add_lock(scene, resource->name, resource->capacity - p->held_before[resource->global],
                          (int32_t *[]){held[0], held[1]});
    }
}

static bool is_contested(const uw_scene *scene, const uw_resource *resource) {
    UW_EACH (box, scene->obstacles)
        if (box->name == resource->name)
            return true;
    return false;
}

/* The sides that take the resource, in order. */
static size_t find_takers(const uw_strands *pair, const uw_course *course, uint32_t resource,
                          uint8_t *sides) {
    size_t count = 0;
    for (const uw_op_span *s = course->stretches; s < course->stretches + course->count; s++)
        for (uint32_t i = s->first; s->strand && i < s->end; i++)
            if (pair->ops.items[i].change > 0 && pair->ops.items[i].resource == resource)
                sides[count++] = (uint8_t)(s->strand - 1);
    return count;
}

/* "0.1 first at a, b; 0.2 first at c; d goes to 0.1, 0.2, 0.1" */
static const char *takers_text(const uw_scene *scene, const uw_strands *pair, const uw_course *course) {
    uw_arena *arena = &scene->pool->arena;
    uw_text parts[3] = {{.arena = arena}, {.arena = arena}, {.arena = arena}};
    for (uint32_t r = 0; r < pair->resources.count; r++) {
        const uw_resource *resource = &pair->resources.items[r];
        uint8_t sides[2 * UW_MOST_STEPS_DRAWN];
        size_t count = is_contested(scene, resource) ? find_takers(pair, course, r, sides) : 0;
        if (count == 2 && sides[0] != sides[1]) {
            uw_text *part = &parts[sides[0]];
            uw_text_add(part,
                        part->size ? ", " : uw_format(arena, "; %s first at ", scene->threads[sides[0]]));
            uw_text_add(part, resource->name);
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            uw_text_add(&parts[2], i ? ", " : uw_format(arena, "; %s goes to ", resource->name));
            uw_text_add(&parts[2], scene->threads[sides[i]]);
        }
    }
    const char *all = uw_format(arena, "%s%s%s", uw_text_string(parts), uw_text_string(parts + 1),
                                uw_text_string(parts + 2));
    return all + strspn(all, "; ");
}

static const char *schedule_of(const sketch *drawn, const uint8_t *movers, size_t count) {
    const painter *p = drawn->p;
    uw_schedule_writer writer = {.text.arena = &p->pool->arena};
    uint32_t next_moves[2] = {0, drawn->last_moves[0]};
    uint32_t at[2] = {0, 0};
    uw_spell_way_to(p->pool->task, &writer, p->skeleton->threads.items[0], p->tops[0]->fork);
    for (size_t i = 0; i < count; i++) {
        unsigned side = movers[i] == UW_SECOND_MOVES;
        uw_spell_moves_until(&writer, drawn->variant, &next_moves[side],
                             drawn->ops[side][at[side]++][1].first_move);
    }
    for (unsigned side = 0; side < 2; side++) { /* One that waits may yet have to commit to its branch. */
        const uw_op *wait = at[side] < drawn->scene->steps[side].count ? drawn->ops[side][at[side]] : NULL;
        uw_spell_moves_until(&writer, drawn->variant, &next_moves[side],
                             wait ? wait[1].first_move - !wait->follows_choice : drawn->last_moves[side]);
    }
    return uw_schedule_finish(&writer);
}

static bool add_run(void *context, const uw_strands *pair, const uw_course *course) {
    const sketch *drawn = context;
    uw_scene *scene = drawn->scene;
    uint8_t movers[2 * UW_MOST_STEPS_DRAWN] = {0};
    uint32_t at[2] = {0, 0};
    for (const uw_op_span *s = course->stretches; s < course->stretches + course->count; s++) {
        for (uint32_t i = s->first; s->strand && i < s->end && pair->ops.items[i].change; i++) {
            movers[at[0] + at[1]] = s->strand == 1 ? UW_FIRST_MOVES : UW_SECOND_MOVES;
            at[s->strand - 1]++;
        }
    }
    uw_band *band = uw_scene_add_run(scene, movers, at[0] + at[1], !course->stuck);
    if (band)
        band->schedule = schedule_of(drawn, movers, at[0] + at[1]);
    if (course->stuck)
        scene->cells[at[0]][at[1]] |= UW_CELL_DEADLOCK;
    else if (band)
        band->label = takers_text(scene, pair, course);
    return course->stuck || !scene->has_more;
}

static const char *caption_of(const painter *p, const uw_strands *variant) {
    uw_arena *arena = &p->pool->arena;
    const char *branches = uw_branches_text(arena, variant);
    bool has_others = p->skeleton->threads.count > 3;
    return uw_format(arena, "Threads %s and %s%s%s%s%s", p->threads[0]->name, p->threads[1]->name,
                     has_others ? ", on their own" : "",
                     p->skeleton->first_loop
                         ? uw_format(arena, "; loops make %d turn%s", (int)p->turns, p->turns == 1 ? "" : "s")
                         : "",
                     *branches ? "; " : "", uw_shorten(arena, branches, 100));
}

static bool add_scene(void *context, const uw_strands *variant) {
    painter *p = context;
    uw_task *task = p->pool->task;
    if (p->scenes.count == MOST_PANELS) {
        uw_warning(task->diagnostics, variant->branches->place->node->at,
                   "the picture shows only the first %d combinations of branches", MOST_PANELS);
        return false;
    }
    uw_scene *scene = UW_NEW(&p->pool->arena, uw_scene);
    scene->pool = p->pool;
    scene->threads[0] = p->threads[0]->name;
    scene->threads[1] = p->threads[1]->name;
    scene->caption = caption_of(p, variant);
    sketch drawn = {.p = p, .scene = scene, .variant = variant};
    uw_strands pair = make_pair(&drawn);
    add_locks(p, &pair, scene);
    uw_scene_flood(scene);
    uw_each_class(task, &pair, (uw_course_visitor){add_run, &drawn});
    uw_each_deadlock(task, &pair, (uw_course_visitor){add_run, &drawn});
    UW_PUSH(&p->pool->arena, p->scenes, scene);
    return true;
}

void uw_draw_skeleton(uw_task *task, const uw_division *division) {
    uw_pool *pool = uw_pool_open(task);
    painter p = {.pool = pool,
                 .skeleton = division->skeleton,
                 .held_before = UW_ARRAY(pool, int32_t, task->model->globals.count),
                 .turns = task->options->unrolls ? task->options->turns : USUAL_TURNS};
    task->doing = "drawing";
    choose_threads(&p);
    follow_to_fork(&p, task->model->units.items[0]->body, p.tops[0]->fork->node);
    uw_each_variant(task, division, &(uw_group){p.tops, 2, 2}, p.turns, add_scene, &p);
    uw_write_svg(task, &p.scenes);
    uw_pool_close(pool);
}
