/* The picture of two threads of a program with data. Every run is followed, the other threads' steps too, and
 * seen from above: a cell is reached if some state has that many steps of each of the two behind it. */
#include <stdlib.h>

#include "history/values.h"
#include "traces/explore.h"
#include "traces/scene.h"

enum {
    MOST_STATES = 1000000,
    MOST_CLASSES_TRIED = 100000,
    MOST_TEXTS_JOINED = 3,
    STEPS_DRAWN_IF_ENDLESS = 20
};

typedef struct {
    uint32_t offset;
    const char *name;
    int32_t capacity;
    int32_t held[2][UW_MOST_STEPS_DRAWN + 1]; /* first what each step changes */
} lock;

typedef struct {
    uw_pool *pool;
    const uw_exploration *classes;
    const uint32_t *outcomes;
    uw_scene *scene;
    uw_stepper *stepper;
    uw_graph graph; /* a key is a cell, in two bytes, and then a state */
    UW_BUFFER(uint8_t) key;
    UW_LIST(lock) locks;
    bool varies[2][UW_MOST_STEPS_DRAWN];        /* the step is not the same in every run */
    uint32_t last_seen[2][UW_MOST_STEPS_DRAWN]; /* the name of its transition */
    uint32_t most_steps;
    bool is_cut;
    uint32_t tried;
} projector;

static unsigned movers_of(const projector *p, const uw_stepper *s, const uw_labelled_move *label,
                          size_t length) {
    unsigned movers = 0;
    for (size_t i = 0; i < length; i++) {
        const char *partner = s->facts.items[label[i].letter].partner;
        for (unsigned side = 0; side < 2; side++)
            if (strcmp(s->graph->letters.items[label[i].letter]->thread, p->scene->threads[side]) == 0 ||
                (partner && strcmp(partner, p->scene->threads[side]) == 0))
                movers |= 1U << side;
    }
    return movers;
}

static unsigned movers_in(projector *p, const uw_transition *t) {
    uw_spell_transition(p->stepper, t);
    return movers_of(p, p->stepper, p->stepper->label.items, p->stepper->label.count);
}

/* ---- Steps and locks ---- */

static lock *lock_at(projector *p, uint32_t offset) {
    UW_EACH (known, p->locks)
        if (known->offset == offset)
            return known;
    uw_location place = uw_locate(&p->stepper->machine, offset);
    if (!place.variable || !uw_is_lock(place.variable))
        return NULL;
    UW_PUSH(&p->pool->arena, p->locks,
            (lock){.offset = offset,
                   .name = uw_part_name(&p->pool->arena, place.variable, place.within,
                                        uw_element_type(place.variable->type)),
                   .capacity = (int32_t)place.variable->capacity});
    return &p->locks.items[p->locks.count - 1];
}

static void note_locks(projector *p, const uw_transition *t, unsigned side, uint32_t step) {
    const uw_stepper *s = p->stepper;
    for (uint32_t piece = t->last_piece; piece != UW_NONE; piece = s->pieces.items[piece].previous) {
        uw_action_kind kind =
            uw_edge_action(s->facts.items[s->pieces.items[piece].spelling.letter].edge)->kind;
        uw_footprint footprint = uw_piece_footprint(s, piece);
        UW_EACH (access, footprint.accesses) {
            lock *changed = access->kind == UW_WRITES && !access->area ? lock_at(p, access->offset) : NULL;
            if (changed)
                changed->held[side][step + 1] += (kind == UW_DO_ACQUIRE) - (kind == UW_DO_RELEASE);
        }
    }
}

/* The statements of that thread in the transition that was last spelt, but for the outcome of a test. */
static const char *text_of(const projector *p, uw_arena *arena, unsigned side) {
    const uw_stepper *s = p->stepper;
    uw_text text = {.arena = arena};
    for (size_t i = 0, joined = 0; i < s->label.count && joined < MOST_TEXTS_JOINED; i++) {
        const uw_letter_facts *facts = &s->facts.items[s->label.items[i].letter];
        bool receives = facts->partner && strcmp(facts->partner, p->scene->threads[side]) == 0;
        if (!receives &&
            strcmp(p->graph.letters.items[s->label.items[i].letter]->thread, p->scene->threads[side]) != 0)
            continue;
        const uw_edge *edge = receives ? facts->partner_edge : facts->edge;
        uw_text_add(&text, joined++ ? "; " : "");
        uw_text_add(&text, edge->node->condition && (edge->guard || edge->otherwise) && *edge->node->text
                               ? edge->node->text
                               : edge->text);
    }
    return uw_text_string(&text);
}

static void note_step(projector *p, const uw_transition *t, unsigned side, uint32_t step) {
    uw_string_list *steps = &p->scene->steps[side];
    if (step == steps->count) {
        UW_PUSH(&p->pool->arena, *steps, text_of(p, &p->pool->arena, side));
        note_locks(p, t, side, step);
    } else if (!p->varies[side][step] && t->name != p->last_seen[side][step]) {
        const char *text = text_of(p, &p->pool->arena, side);
        p->varies[side][step] = strcmp(text, steps->items[step]) != 0;
        if (p->varies[side][step])
            steps->items[step] = uw_format(&p->pool->arena, "%s | %s", steps->items[step], text);
    }
    p->last_seen[side][step] = t->name;
}

/* ---- Following every run ---- */

static void make_key(projector *p, const uint8_t cell[2], const uint8_t *state, size_t size) {
    p->key.count = 0;
    UW_ROOM(p->pool, p->key, size + 2);
    uw_buffer_append(p->key.items, &p->key.count, cell, 2, 1);
    uw_buffer_append(p->key.items, &p->key.count, state, size, 1);
}

static bool has_conflict(projector *p, const uw_transition *first) {
    UW_EACH (second, p->stepper->transitions)
        if (movers_in(p, second) == UW_SECOND_MOVES && uw_transitions_conflict(p->stepper, first, second))
            return true;
    return false;
}

static void expand(projector *p, uint32_t v) {
    uw_stepper *s = p->stepper;
    const uint8_t *key = uw_member_at(p->graph.keys, v);
    const uint8_t at[2] = {key[0], key[1]};
    uint8_t *cell = &p->scene->cells[at[0]][at[1]];
    uw_find_transitions(s, key + 2, p->graph.keys->members.items[v].size - 2);
    *cell |= UW_CELL_REACHED;
    if (!s->transitions.count && !s->is_endless) {
        p->graph.vertices.items[v].ending = uw_is_proper_end(&s->machine) ? UW_OK : UW_DEADLOCK;
        *cell |= p->graph.vertices.items[v].ending == UW_DEADLOCK ? UW_CELL_DEADLOCK : 0;
    }
    UW_EACH (t, s->transitions) {
        if (movers_in(p, t) == UW_FIRST_MOVES && !(*cell & UW_CELL_CONFLICT) && has_conflict(p, t))
            *cell |= UW_CELL_CONFLICT;
        unsigned movers = movers_in(p, t);
        uint8_t next[2] = {(uint8_t)(at[0] + (movers & 1)), (uint8_t)(at[1] + (movers >> 1))};
        if (next[0] > p->most_steps || next[1] > p->most_steps ||
            (p->classes->bound && p->graph.vertices.items[v].depth >= p->classes->bound)) {
            p->graph.vertices.items[v].ending = UW_OK; /* It may yet end well, so it is not doomed. */
            p->is_cut = true;
            continue;
        }
        for (unsigned side = 0; side < 2; side++)
            if (movers >> side & 1)
                note_step(p, t, side, at[side]);
        *cell |= t->failure != UW_OK ? UW_CELL_FAILURE : 0;
        make_key(p, next, s->bytes.items + t->state, t->size);
        if (t->failure == UW_OK)
            uw_graph_link(&p->graph, v, s->label.items, s->label.count, p->key.items, p->key.count);
    }
}

static void project(projector *p) {
    uw_task *task = p->pool->task;
    uw_stepper *s = p->stepper = uw_stepper_new(p->pool, p->classes->stepper->machine.program);
    s->graph = &p->graph;
    if (!uw_machine_start(&s->machine)) {
        uw_stepper_check_fault(s);
        uw_task_refuse(task, (uw_position){0},
                       "this program fails before its first step, so there is nothing to draw");
    }
    make_key(p, (uint8_t[]){0, 0}, s->machine.state.items, s->machine.state.count);
    p->graph = uw_graph_new(p->pool, p->key.items, p->key.count);
    for (uint32_t v = 0; v < p->graph.vertices.count; v++) {
        if (v > MOST_STATES)
            uw_task_refuse(
                task, (uw_position){0},
                "a picture can be made from at most %d states; lower --steps, or shrink the program",
                MOST_STATES);
        expand(p, v);
    }
    const uint32_t *distances = uw_graph_distances(&p->graph, true);
    for (uint32_t v = 0; v < p->graph.vertices.count; v++) {
        const uint8_t *key = uw_member_at(p->graph.keys, v);
        p->scene->cells[key[0]][key[1]] |= distances[v] != UW_NONE ? UW_CELL_SAFE : 0;
    }
    UW_EACH (known, p->locks) {
        for (unsigned side = 0; side < 2; side++)
            for (uint32_t i = 0; i < p->scene->steps[side].count; i++)
                known->held[side][i + 1] += known->held[side][i];
        uw_scene_add_lock(p->scene, known->name, known->capacity,
                          (int32_t *[]){known->held[0], known->held[1]});
    }
}

/* ---- Paths ---- */

static uw_band *add_run(const projector *p, const uw_stepper *s, const uw_indices *labels, bool ends_well) {
    uint8_t movers[2 * UW_MOST_STEPS_DRAWN];
    size_t count = 0;
    uint32_t at[2] = {0, 0};
    UW_EACH (label, *labels) {
        size_t length = 0;
        const uw_labelled_move *spelling = uw_graph_label(s->graph, *label, &length);
        unsigned both = movers_of(p, s, spelling, length);
        at[0] += both & 1;
        at[1] += both >> 1;
        if (at[0] > p->scene->steps[0].count || at[1] > p->scene->steps[1].count)
            return NULL;
        if (both)
            movers[count++] = (uint8_t)both;
    }
    uw_task_tick(p->pool->task, 50 * labels->count);
    uw_band *band = uw_scene_add_run(p->scene, movers, count, ends_well);
    if (band)
        band->schedule =
            uw_trace_of(s->graph, &(uw_schedule_writer){.text.arena = &p->pool->arena}, labels, UW_OK)
                .schedule;
    return band;
}

/* "x = 1, a = [0, 2]" */
static const char *fields_text(uw_arena *arena, const uw_value *record) {
    const char *in_braces = uw_value_text(arena, record);
    return uw_copy(arena, in_braces + 1, strlen(in_braces) - 2);
}

static bool add_class(void *context, const uw_indices *labels, uint32_t end) {
    projector *p = context;
    uw_band *band = add_run(p, p->classes->stepper, labels, true);
    uint32_t outcome = p->outcomes[p->classes->graph.vertices.items[end].tag];
    if (band)
        band->label = fields_text(&p->pool->arena, &p->pool->task->result->outcomes[outcome].globals);
    p->scene->has_more |= !band && ++p->tried > MOST_CLASSES_TRIED;
    return !p->scene->has_more;
}

static void add_dead_ends(projector *p) {
    uw_indices labels = {0};
    for (uint32_t v = 0; v < p->graph.vertices.count && p->scene->dead_ends < UW_MOST_DEAD_ENDS_DRAWN; v++) {
        if (p->graph.vertices.items[v].ending == UW_DEADLOCK) {
            uw_graph_path(&p->graph, v, &labels);
            add_run(p, p->stepper, &labels, false);
        }
    }
}

void uw_draw_program(const uw_exploration *x, const uint32_t *outcomes) {
    uw_task *task = x->graph.pool->task;
    const char *const *names = task->options->axes[0] ? task->options->axes : x->pair;
    if (!names[0])
        uw_task_refuse(task, (uw_position){0},
                       "no two threads of this program can move at the same time; to draw two anyway, name "
                       "them with --axes");
    uw_pool *pool = uw_pool_open(task);
    projector p = {.pool = pool,
                   .classes = x,
                   .outcomes = outcomes,
                   .scene = UW_NEW(&pool->arena, uw_scene),
                   .most_steps = x->bound ? STEPS_DRAWN_IF_ENDLESS : UW_MOST_STEPS_DRAWN};
    task->doing = "drawing";
    p.scene->pool = pool;
    memcpy(p.scene->threads, names, sizeof p.scene->threads);
    project(&p);
    for (unsigned side = 0; side < 2; side++)
        if (!p.scene->steps[side].count)
            uw_task_refuse(task, (uw_position){0}, "no thread named %s ever takes a step", names[side]);
    uw_each_path(x, add_class, &p);
    add_dead_ends(&p);
    bool hides_classes = strtoull(task->result->classes, NULL, 10) != p.scene->classes && !p.scene->has_more;
    p.scene->caption = uw_format(&pool->arena, "Threads %s and %s%s%s", names[0], names[1],
                                 p.is_cut ? "; longer runs are cut off" : "",
                                 hides_classes ? "; classes that look alike from here share a path" : "");
    uw_write_svg(task, &(uw_scene_list){&p.scene, 1, 1});
    uw_pool_close(pool);
}
