#include "property/course.h"

#include "base/names.h"
#include "machine/runtime.h"
#include "property/fairness.h"

enum { STEPS_BETWEEN_LOOKS = 1024 };

typedef struct {
    uw_course *course;
    uw_names names; /* each is its own value, so equal names are one pointer */
    uw_text text;
    bool is_in_cycle;
} follower;

static const char *intern(follower *f, const uw_text *name) {
    char *known = uw_names_get(&f->names, name->bytes);
    if (!known) {
        known = uw_copy(f->course->arena, name->bytes, name->size);
        uw_names_set(f->course->arena, &f->names, known, known);
    }
    return known;
}

static uw_thread thread_of(follower *f, uint32_t frame) {
    const uw_machine *m = f->course->machine;
    f->text.size = 0;
    uw_name_thread(m, frame, &f->text);
    return (uw_thread){intern(f, &f->text),
                       m->program->model->named_by_pid ? uw_unit_of(m, frame)->name : NULL};
}

static bool is_able(follower *f, const char *thread) {
    const uw_machine *m = f->course->machine;
    for (const uw_move *move = m->moves.items; move < m->moves.items + m->moves.count; move++)
        if (uw_deserves_turn(move) && thread_of(f, uw_mover(m, move)).thread == thread)
            return true;
    return false;
}

static void begin_cycle(follower *f) {
    const uw_machine *m = f->course->machine;
    uw_threads *starved = &f->course->starved;
    f->is_in_cycle = true;
    for (const uw_move *move = m->moves.items; move < m->moves.items + m->moves.count; move++) {
        uw_thread mover = thread_of(f, uw_mover(m, move));
        if (!starved->count || starved->items[starved->count - 1].thread != mover.thread)
            UW_PUSH(f->course->arena, *starved, mover);
    }
}

/* Keeps as starved those that are able now, or with `mover` those that are not it. */
static void narrow(follower *f, const char *mover) {
    uw_threads *starved = &f->course->starved;
    uint32_t kept = 0;
    UW_EACH (other, *starved)
        if (mover ? other->thread != mover : is_able(f, other->thread))
            starved->items[kept++] = *other;
    starved->count = kept;
}

/* The machine's moves have been offered. */
static void add_stop(follower *f) {
    uw_course *c = f->course;
    uw_machine *m = c->machine;
    uw_forget(m);
    const char *state = uw_copy(c->arena, (const char *)m->state.items, m->state.count);
    UW_PUSH(c->arena, c->stops, (uw_stop){(const uint8_t *)state, m->state.count, c->steps.count});
    if (c->steps.count == c->cycle_start)
        begin_cycle(f);
    narrow(f, NULL);
}

static bool take_step(follower *f, uw_choice choice) {
    uw_course *c = f->course;
    uw_machine *m = c->machine;
    uint64_t number = 0;
    if (!uw_name_choice(&c->scheduler, choice, &number))
        return false;
    UW_PUSH(c->arena, c->steps, (uw_named_step){intern(f, &c->scheduler.thread), number});
    uw_move move = m->moves.items[choice.move];
    if (c->starved.count)
        narrow(f, thread_of(f, uw_mover(m, &move)).thread);
    if (c->starved.count && move.partner != UW_NOBODY)
        narrow(f, thread_of(f, move.partner).thread);
    c->scheduler.step++;
    return uw_make_move(m, &move, (int64_t)((uint64_t)move.value + choice.within)) != UW_FAULTED &&
           (c->steps.count % STEPS_BETWEEN_LOOKS || uw_may_go_on(m));
}

void uw_follow_course(uw_course *course) {
    uw_machine *m = course->machine;
    follower f = {.course = course, .text.arena = course->arena};
    course->scheduler.machine = m;
    course->scheduler.thread.arena = course->arena;
    if (!uw_machine_start(m))
        return;
    for (;;) {
        uw_choice choice;
        if (m->holder == UW_NOBODY) /* before any guard can read what should have been forgotten */
            uw_forget(m);
        uw_choice_status status = uw_choose(&course->scheduler, false, &choice);
        if (status == UW_CANNOT_FOLLOW || status == UW_CANNOT_OFFER)
            return;
        if (m->holder == UW_NOBODY)
            add_stop(&f);
        course->has_stopped = status == UW_NOTHING_ENABLED;
        course->is_whole = status != UW_CHOSEN || course->stops.count > course->most_transitions;
        if (course->is_whole || course->steps.count == course->most_steps || !take_step(&f, choice))
            return;
    }
}

bool uw_is_same_stop(const uw_stop *a, const uw_stop *b) {
    return a->size == b->size && memcmp(a->state, b->state, a->size) == 0;
}
