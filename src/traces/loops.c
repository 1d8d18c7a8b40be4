/* The automaton of a skeleton. A state says where each thread stands, and which threads sleep: one that has
 * been passed over may not take its resource until another has competed for it. Runs that differ only by
 * swaps therefore get one path, as in orders.c; but states repeat, so the graph is finite. */
#include "history/schedule.h"
#include "traces/graph.h"
#include "traces/methods.h"

typedef struct {
    const uw_pv_place *place;
    uint32_t way;
} deed;

typedef UW_LIST(const uw_pv_thread *) thread_list;

typedef struct {
    uw_pool *pool;
    const uw_division *division;
    uw_pv_place *const *places;
    uint32_t threads;
    /* A state: for each thread, twice (its place + 1), plus 1 if it sleeps, or 0 if it is not running; then
     * each resource's holders; then, if loops are unrolled, their turns. */
    uint32_t width, *state, *next;
    uint32_t *counter;      /* by place: where in a state its turns are */
    uint32_t *first_letter; /* by place, plus one */
    thread_list *takers;    /* by resource */
    UW_BUFFER(deed) deeds;  /* by letter */
    uw_graph graph;
    uw_indices deadlocks;
} builder;

static const uw_pv_place *place_of(const builder *b, const uint32_t *state, uint32_t thread) {
    return state[thread] ? b->places[state[thread] / 2 - 1] : NULL;
}

static int64_t room(const builder *b, uint32_t resource) {
    return b->pool->task->model->globals.items[resource]->capacity - b->state[b->threads + resource];
}

static bool have_ended(const builder *b, const uw_pv_place *fork) {
    UW_EACH (child, fork->children)
        if (place_of(b, b->next, (*child)->id)->kind != UW_PV_END)
            return false;
    return true;
}

static const uw_pv_place *join(builder *b, const uw_pv_place *fork) {
    UW_EACH (child, fork->children)
        b->next[(*child)->id] = 0;
    return fork->next;
}

/* Moves a thread, and starts the threads that it then forks. */
static void enter(builder *b, const uw_pv_place *place) {
    for (;; place = join(b, place)) {
        b->next[place->thread->id] = 2 * (place->id + 1);
        UW_EACH (child, place->children)
            enter(b, (*child)->entry);
        if (place->kind != UW_PV_FORK || !have_ended(b, place))
            return;
    }
}

/* The same, with the joins that its end allows. */
static void arrive(builder *b, const uw_pv_place *place) {
    enter(b, place);
    for (const uw_pv_place *fork = place->thread->fork; fork && have_ended(b, fork);
         fork = fork->thread->fork)
        enter(b, join(b, fork));
}

static uint32_t letter_of(builder *b, const uw_pv_place *place, uint32_t way) {
    uw_task *task = b->pool->task;
    if (b->first_letter[place->id])
        return b->first_letter[place->id] - 1 + way;
    b->first_letter[place->id] = (uint32_t)b->deeds.count + 1;
    for (uint32_t i = 0; i == 0 || i < place->ways.count; i++) {
        uw_letter letter = {.thread = place->thread->name, .text = place->node->text};
        if (uw_pv_is_step(place)) {
            letter.deed = place->kind == UW_PV_TAKE ? UW_DOES_TAKE : UW_DOES_GIVE;
            letter.resource = task->model->globals.items[place->resource]->name;
        } else if (place->kind == UW_PV_LOOP) {
            letter.deed = i ? UW_DOES_LEAVE : UW_DOES_TURN;
            letter.text = i ? "leave" : "turn";
        } else {
            letter.deed = UW_DOES_BRANCH;
            letter.text = uw_format(task->arena, "branch %u", i + 1);
        }
        uw_graph_add_letter(&b->graph, letter, place->node->at);
        UW_ADD(b->pool, b->deeds, (deed){place, i});
    }
    return letter_of(b, place, way);
}

static void add_arc(builder *b, uint32_t from, const uw_pv_place *place, uint32_t way) {
    memcpy(b->next, b->state, b->width * sizeof *b->next);
    if (place->kind == UW_PV_TAKE && room(b, place->resource) < 2)
        for (uint32_t t = 0; t < b->threads; t++)
            if (b->next[t] % 2 && place_of(b, b->next, t)->resource == place->resource)
                b->next[t]--;
    if (uw_pv_is_step(place))
        b->next[b->threads + place->resource] += place->kind == UW_PV_TAKE ? 1 : UINT32_MAX;
    else if (b->counter[place->id])
        b->next[b->counter[place->id]] = way ? 0 : b->next[b->counter[place->id]] + 1;
    arrive(b, uw_pv_is_step(place) ? place->next : place->ways.items[way].to);
    uw_labelled_move label = {.letter = letter_of(b, place, way)};
    uw_graph_link(&b->graph, from, &label, 1, b->next, b->width * sizeof *b->next);
}

static void add_choices(builder *b, uint32_t from, const uw_pv_place *place) {
    uint32_t counter = b->counter[place->id];
    for (uint32_t way = 0; way < place->ways.count; way++)
        if (!counter || way == (b->state[counter] == b->pool->task->options->turns))
            add_arc(b, from, place, way);
}

/* A sibling at its end cannot start again before this thread has moved. */
static bool may_have_rival(const builder *b, const uw_pv_place *take) {
    UW_EACH (other, b->takers[take->resource]) {
        const uw_pv_place *place = place_of(b, b->state, (*other)->id);
        bool is_done = place && place->kind == UW_PV_END && (*other)->fork == take->thread->fork;
        if (*other != take->thread && !is_done)
            return true;
    }
    return false;
}

static bool is_open(const builder *b, const uw_pv_place *place) {
    return place && (uw_pv_is_choice(place) || (place->kind == UW_PV_TAKE && room(b, place->resource) > 0));
}

/* A V or a choice commutes with everything, so no other thread need be tried after it. One group of threads
 * moves at a time. */
static void expand(builder *b, uint32_t from) {
    const uint32_t *group_of = b->division->group_of;
    uint32_t group = UW_NONE;
    for (uint32_t t = 0; t < b->threads; t++) {
        const uw_pv_place *place = place_of(b, b->state, t);
        if (place && place->kind == UW_PV_GIVE) {
            add_arc(b, from, place, 0);
            return;
        }
        group = is_open(b, place) && group_of[t] < group ? group_of[t] : group;
    }
    if (group == UW_NONE) {
        bool has_ended = place_of(b, b->state, 0)->kind == UW_PV_END;
        b->graph.vertices.items[from].ending = has_ended ? UW_OK : UW_DEADLOCK;
        b->graph.vertices.items[from].tag = has_ended ? 0 : from;
        if (!has_ended)
            UW_ADD(b->pool, b->deadlocks, from);
        return;
    }
    for (uint32_t t = 0; t < b->threads; t++) {
        const uw_pv_place *place = place_of(b, b->state, t);
        if (group_of[t] != group || b->state[t] % 2 || !is_open(b, place))
            continue;
        if (uw_pv_is_choice(place)) {
            add_choices(b, from, place);
            return;
        }
        add_arc(b, from, place, 0);
        if (!may_have_rival(b, place))
            return;
        b->state[t]++;
    }
}

/* A choice shows in the move after it, or in a move of its own if the thread then waits for ever. */
static const char *schedule_to(builder *b, uw_pool *pool, uint32_t vertex, uw_indices *labels) {
    uw_schedule_writer writer = {.text.arena = &pool->arena};
    uint32_t *move = UW_ARRAY(pool, uint32_t, b->threads);
    bool *is_owed = UW_ARRAY(pool, bool, b->threads);
    uw_graph_path(&b->graph, vertex, labels);
    UW_EACH (label, *labels) {
        size_t length = 0;
        deed done = b->deeds.items[uw_graph_label(&b->graph, *label, &length)->letter];
        const uw_pv_thread *thread = done.place->thread;
        const uw_pv_way *way = uw_pv_is_choice(done.place) ? &done.place->ways.items[done.way] : NULL;
        move[thread->id] += way ? way->first_move : 0;
        is_owed[thread->id] = way && !way->takes_step;
        if (!is_owed[thread->id]) {
            uw_schedule_add(&writer, thread->name, move[thread->id]);
            move[thread->id] = 0;
        }
    }
    for (uint32_t t = 0; t < b->threads; t++)
        if (is_owed[t])
            uw_schedule_add(&writer, b->division->skeleton->threads.items[t]->name, move[t]);
    return uw_schedule_finish(&writer);
}

static void report_deadlocks(builder *b, uint64_t most, bool lists) {
    uw_task *task = b->pool->task;
    uw_indices labels = {0};
    for (size_t i = 0; i < b->deadlocks.count && i < most; i++) {
        uw_pool *pool = uw_pool_open(task);
        const char *schedule = schedule_to(b, pool, b->deadlocks.items[i], &labels);
        uw_task_note_violation(task, UW_DEADLOCK, schedule);
        if (lists)
            uw_task_list(task,
                         &(uw_trace){.schedule = schedule, .size = strlen(schedule), .verdict = UW_DEADLOCK});
        uw_pool_close(pool);
    }
}

static void lay_out(builder *b, const uw_skeleton *skeleton) {
    uw_task *task = b->pool->task;
    b->width = b->threads + task->model->globals.count;
    UW_EACH (at, skeleton->places) {
        const uw_pv_place *place = *at;
        thread_list *takers = &b->takers[place->resource];
        if (place->kind == UW_PV_LOOP && task->options->unrolls)
            b->counter[place->id] = b->width++;
        if (place->kind == UW_PV_TAKE &&
            (!takers->count || takers->items[takers->count - 1] != place->thread))
            UW_PUSH(&b->pool->arena, *takers, place->thread);
    }
    b->state = UW_ARRAY(b->pool, uint32_t, b->width);
    b->next = UW_ARRAY(b->pool, uint32_t, b->width);
}

void uw_follow_loops(uw_task *task, const uw_division *division) {
    const uw_skeleton *skeleton = division->skeleton;
    uw_pool *pool = uw_pool_open(task);
    builder b = {.pool = pool,
                 .division = division,
                 .places = skeleton->places.items,
                 .threads = skeleton->threads.count,
                 .counter = UW_ARRAY(pool, uint32_t, skeleton->places.count),
                 .first_letter = UW_ARRAY(pool, uint32_t, skeleton->places.count),
                 .takers = UW_ARRAY(pool, thread_list, task->model->globals.count + 1)};
    task->doing = "building the automaton";
    lay_out(&b, skeleton);
    arrive(&b, skeleton->threads.items[0]->entry);
    b.graph = uw_graph_new(pool, b.next, b.width * sizeof *b.next);
    for (uint32_t v = 0; v < b.graph.vertices.count; v++) {
        memcpy(b.state, uw_member_at(b.graph.keys, v), b.width * sizeof *b.state);
        expand(&b, v);
        if (b.deadlocks.count && !task->violation)
            report_deadlocks(&b, 1, false);
    }
    if (task->result->has_loops)
        task->result->deadlocks = uw_format(task->arena, "%zu", b.deadlocks.count);
    uw_publish_automaton(&b.graph);
    if (task->result->has_loops && task->options->list)
        report_deadlocks(&b, task->options->most_listed, true);
    uw_pool_close(pool);
}
