/* Rollback, redo and explanations, on random programs and schedules in both languages. */
#include <stdlib.h>
#include <unistd.h>

#include "debug/debugger.h"
#include "history/values.h"
#include "random_programs.h"

enum { MOST_STEPS = 80, ROLLBACKS = 4 };

typedef struct {
    uw_arena arena;
    uint64_t seed;
    uw_model *model;
    uw_diagnostics *diagnostics;
    uw_debugger *debugger;
    uw_player player; /* our own, which shares the debugger's cast */
    uw_random random;
    unsigned overtaken, races;
} trial;

static uw_text state_of(trial *t, const uw_machine *m) {
    uw_text state = {.arena = &t->arena};
    uw_text_append(&state, m->state.items, m->state.count);
    return state;
}

static bool is_same(uw_text a, uw_text b) {
    return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

static uw_acts copy_of_past(trial *t) {
    uw_acts acts = {0};
    uw_acts past = uw_past_acts(t->debugger->session);
    UW_EACH (act, past)
        UW_PUSH(&t->arena, acts, *act);
    return acts;
}

/* Plays from the start, and keeps each footprint. */
static uw_footprint *play(trial *t, uw_acts acts) {
    uw_footprint *footprints = UW_NEW_ARRAY(&t->arena, uw_footprint, acts.count);
    t->debugger->session->arena.escape = t->arena.escape;
    uw_player_restart(&t->player);
    t->player.traces = true;
    for (uint32_t i = 0; i < acts.count; i++) {
        uw_play_again(&t->player, acts.items[i]);
        footprints[i] = t->player.tracer.footprint;
        size_t size = footprints[i].accesses.count * sizeof(uw_access);
        footprints[i].accesses.items =
            size ? memcpy(uw_alloc(&t->arena, size, 1), footprints[i].accesses.items, size) : NULL;
    }
    return footprints;
}

static bool starts_or_ends(const uw_footprint *f) {
    UW_EACH (access, f->accesses)
        if (access->kind >= UW_BEGINS && access->key != access->other)
            return true;
    return false;
}

static bool is_started_by(const uw_footprint *f, uint64_t thread) {
    for (size_t i = 0; i < f->picked; i++)
        if (f->accesses.items[i].kind == UW_BEGINS && f->accesses.items[i].other == thread)
            return true;
    return false;
}

/* Pair by pair, with none of the debugger's bookkeeping. A fork or a join may order any later step. */
static void mark_dependent(const uw_footprint *footprints, uint32_t count, bool *marked) {
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < count; i++) {
            bool depends = (footprints[i].held && marked[i - 1]) ||
                           (i + 1 < count && footprints[i + 1].held && marked[i + 1]);
            for (uint32_t j = 0; j < i; j++)
                depends |= marked[j] && (uw_footprints_conflict(&footprints[j], &footprints[i]) ||
                                         starts_or_ends(&footprints[j]) ||
                                         is_started_by(&footprints[i], footprints[j].thread));
            changed |= depends && !marked[i];
            marked[i] |= depends;
        }
    }
}

static void roll_back_once(trial *t) {
    const uw_model *model = t->model;
    uint64_t seed = t->seed;
    uw_session *s = t->debugger->session;
    uw_acts before = copy_of_past(t);
    uw_text end = state_of(t, &s->live.machine);
    const uw_footprint *footprints = play(t, before);
    uint32_t target = (uint32_t)uw_random_up_to(&t->random, before.count - 1);
    bool *dependent = UW_NEW_ARRAY(&t->arena, bool, before.count);
    dependent[target] = true;
    dependent[before.count - 1] |= s->live.has_failed;
    mark_dependent(footprints, before.count, dependent);
    uint32_t independent = 0;
    for (uint32_t i = 0; i < before.count; i++)
        independent += !dependent[i];

    const uw_debug_stop *stop =
        uw_debug_roll_back(t->debugger, (uw_aim){UW_AIM_STEP, NULL, target}, t->diagnostics);
    REQUIRE(stop && stop->moved > 0);
    REQUIRE(s->position >= independent); /* Nothing independent was undone. */
    t->overtaken += s->position > target;
    play(t, copy_of_past(t));
    REQUIRE(is_same(state_of(t, &t->player.machine), state_of(t, &s->live.machine)));
    if (stop->note)
        return;
    /* Whatever the order of redoing, it is the same run. */
    while (s->position < before.count) {
        uint64_t step = s->position + uw_random_up_to(&t->random, before.count - s->position - 1);
        REQUIRE(uw_debug_redo(t->debugger, (uw_aim){UW_AIM_STEP, NULL, step}, t->diagnostics) &&
                s->acts.count == before.count);
    }
    REQUIRE(is_same(end, state_of(t, &s->live.machine)));
}

static void roll_back(void *context) {
    trial *t = context;
    t->player = (uw_player){
        .story.arena = &t->arena, .cast = &t->debugger->session->cast, .diagnostics = t->diagnostics};
    t->debugger->session->arena.escape = t->arena.escape;
    uw_player_open(&t->player, uw_compile(&t->arena, t->model, uw_tracing_variant(false), t->diagnostics));
    for (unsigned round = 0; round < ROLLBACKS && t->debugger->session->position; round++)
        roll_back_once(t);
}

/* An edit is undone, redone and saved like a step. */
static void edit(void *context) {
    trial *t = context;
    const uw_model *model = t->model;
    uint64_t seed = t->seed;
    uw_session *s = t->debugger->session;
    uint64_t middle = s->live.steps / 2;
    REQUIRE(uw_debug_go(t->debugger, UW_GO_TO, false, middle, t->diagnostics));
    uw_text unedited = state_of(t, &s->live.machine);
    if (s->live.has_failed)
        return;
    REQUIRE(uw_debug_set(t->debugger, "a[1]", "a[1] + 1", t->diagnostics) &&
            !is_same(unedited, state_of(t, &s->live.machine)));
    REQUIRE(uw_debug_go(t->debugger, UW_GO_STEP, false, 20, t->diagnostics));
    const uw_value globals = uw_global_values(&t->arena, &s->live.machine);
    char path[] = "/tmp/unweave-test-XXXXXX";
    REQUIRE(close(mkstemp(path)) == 0 && uw_debug_save(t->debugger, path, false, t->diagnostics));
    uw_trail *trail = uw_trail_read(path, t->diagnostics);
    unlink(path);
    uw_run_result *again = run(uw_trail_model(trail), (uw_run_options){.trail = trail});
    REQUIRE(again->edits == 1 && uw_compare_values(&again->globals, &globals) == 0);
    uw_reverse_result *back = uw_reverse(trail, &(uw_reverse_options){0}, t->diagnostics);
    REQUIRE(back && back->saved == 0 && back->steps == again->steps);
    REQUIRE(uw_debug_go(t->debugger, UW_GO_STEP, true, s->position - middle, t->diagnostics) &&
            is_same(unedited, state_of(t, &s->live.machine)));
    uw_reverse_result_free(back);
    uw_run_result_free(again);
    uw_trail_free(trail);
}

static void explain(void *context) {
    trial *t = context;
    const uw_model *model = t->model;
    uint64_t seed = t->seed;
    uw_run_result *failing = run(model, (uw_run_options){.seed = seed, .limit_steps = true, .steps = 400});
    uw_explanation *e =
        failing->trail ? uw_explain(failing->trail, &(uw_explain_options){.quick = true, .shown_steps = 10},
                                    t->diagnostics)
                       : NULL;
    REQUIRE((e != NULL) == (failing->trail != NULL));
    if (e) {
        REQUIRE(e->run->verdict == failing->verdict && e->run->steps <= failing->steps && e->line_count > 0);
        REQUIRE(!failing->failure || e->run->failure->place.line == failing->failure->place.line);
        for (size_t i = 0; i < e->race_count; i++)
            REQUIRE(!uw_verdict_is_violation(e->races[i].twin->verdict) &&
                    strcmp(e->races[i].first.statement.thread, e->races[i].second.statement.thread) != 0);
        t->races += e->race_count > 0;
    }
    uw_explanation_free(e);
    uw_run_result_free(failing);
}

/* Returns the total of the two counts. */
static unsigned with_each_seed(uint64_t seeds, void (*job)(void *context)) {
    unsigned total = 0;
    for (uint64_t seed = 0; seed < seeds_to_try(seeds); seed++) {
        trial t = {.seed = seed,
                   .model = random_program(seed),
                   .diagnostics = uw_diagnostics_new(),
                   .random = {seed}};
        t.debugger = uw_debug_open(t.model, &(uw_debug_options){.seed = seed}, t.diagnostics);
        bool done = t.debugger && uw_debug_go(t.debugger, UW_GO_STEP, false, MOST_STEPS, t.diagnostics) &&
                    uw_attempt(&t.arena, t.diagnostics, job, &t);
        if (!done)
            fail_for(t.model, seed,
                     t.diagnostics->errors ? t.diagnostics->list.items[0].message : "no error");
        total += t.overtaken + t.races;
        uw_player_free(&t.player);
        uw_debug_close(t.debugger);
        uw_arena_free(&t.arena);
        uw_diagnostics_free(t.diagnostics);
        uw_model_free(t.model);
    }
    return total;
}

static void rollback_undoes_just_what_depends(void **unused) {
    (void)unused;
    assert_true(with_each_seed(200, roll_back) >
                seeds_to_try(100)); /* Often, later steps of other threads stay. */
}

static void edits_are_part_of_the_run(void **unused) {
    (void)unused;
    with_each_seed(60, edit);
}

static void an_explanation_keeps_the_failure_and_its_twin_does_not(void **unused) {
    (void)unused;
    assert_true(with_each_seed(120, explain) > seeds_to_try(5));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rollback_undoes_just_what_depends), cmocka_unit_test(edits_are_part_of_the_run),
        cmocka_unit_test(an_explanation_keeps_the_failure_and_its_twin_does_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
