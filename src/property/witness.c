#include "property/witness.h"

#include "property/course.h"

typedef struct {
    uw_course course;
    uw_parked parked;
} walk;

static void walk_on(void *context) {
    walk *w = context;
    const uw_machine *m = w->course.machine;
    uw_follow_course(&w->course);
    if (m->fault.kind == UW_FAULT_MEMORY)
        uw_arena_escape(w->course.arena);
    for (uint32_t pid = 0; w->course.is_whole && !w->parked.point && pid < m->frames.count; pid++)
        if (uw_stand_of(m, pid)->point->marks & UW_MARK_PROGRESS)
            w->parked = (uw_parked){pid, uw_stand_of(m, pid)->point};
}

static walk walk_along(uw_arena *arena, const uw_claim *claim, const uw_path *path,
                       uw_diagnostics *diagnostics) {
    uw_claim stepwise = *claim;
    uw_compile_claim(arena, &stepwise, false, diagnostics);
    uw_budget budget = {.limit = UINT64_MAX};
    uw_machine machine;
    walk w = {.course = {.arena = arena,
                         .machine = &machine,
                         .scheduler = {.diagnostics = diagnostics, .decisions = &path->decisions},
                         .most_steps = UINT64_MAX,
                         .most_transitions = path->transitions,
                         .cycle_start = UINT64_MAX}};
    bool walked = uw_machine_init(&machine, stepwise.program, &budget) && uw_arena_try(arena, walk_on, &w);
    uw_machine_free(&machine);
    w.course.machine = w.course.scheduler.machine = NULL;
    if (!walked)
        uw_arena_escape(arena);
    return w;
}

uw_parked uw_find_parked(uw_arena *arena, const uw_claim *claim, const uw_path *path,
                         uw_diagnostics *diagnostics) {
    return walk_along(arena, claim, path, diagnostics).parked;
}

static bool is_same_transition(const uw_course *c, uint32_t first, uint32_t second) {
    const uw_stop *a = &c->stops.items[first];
    const uw_stop *b = &c->stops.items[second];
    uint64_t steps = a[1].step - a->step;
    return uw_is_same_stop(a, b) && steps == b[1].step - b->step &&
           memcmp(c->steps.items + a->step, c->steps.items + b->step, steps * sizeof *c->steps.items) == 0;
}

static bool repeats_every(const uw_course *c, uint32_t start, uint32_t length, uint32_t period) {
    for (uint32_t i = start + period; length % period == 0 && i < start + length; i++)
        if (!is_same_transition(c, i, i - period))
            return false;
    return length % period == 0;
}

/* The claim may have gone round the model's cycle several times, and joined it late. Returns the last stop.
 */
static uint32_t tighten(const uw_course *c, uint32_t length, uw_trail_claim *claim) {
    uint32_t start = c->stops.count - 1 - length;
    uint32_t period = 1;
    while (!repeats_every(c, start, length, period))
        period++;
    while (start > 0 && is_same_transition(c, start - 1, start - 1 + period))
        start--;
    claim->cycle_start = c->stops.items[start].step;
    return start + period;
}

uw_trail uw_trail_along(uw_arena *arena, const uw_model *model, const uw_claim *claim, const uw_path *path,
                        bool fair, uw_diagnostics *diagnostics) {
    uw_course c = walk_along(arena, claim, path, diagnostics).course;
    uint64_t steps = c.steps.count;
    bool has_cycle = path->cycle_length > 0;
    uw_trail_claim said = {claim->property->name, fair, has_cycle, has_cycle ? steps : 0};
    if (has_cycle && !c.has_stopped && c.stops.count > path->cycle_length)
        steps = c.stops.items[tighten(&c, (uint32_t)path->cycle_length, &said)].step;
    uw_schedule_writer writer = {.text.arena = arena};
    for (uint64_t i = 0; i < steps; i++)
        uw_schedule_add(&writer, c.steps.items[i].thread, c.steps.items[i].choice);
    return (uw_trail){.model = model,
                      .schedule = uw_schedule_finish(&writer),
                      .ignore_assertions = !claim->asserts,
                      .claim = said};
}
