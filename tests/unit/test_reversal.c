/* Hoey and Ulidowski's two theorems, on random programs and schedules in both languages. */
#include "history/player.h"
#include "history/values.h"
#include "machine/undo.h"
#include "random_programs.h"

enum { MOST_STEPS = 300 };

typedef struct {
    uw_arena arena;
    uint64_t seed;
    uw_model *model;
    uw_diagnostics *diagnostics;
    uw_cast cast;
    uw_player plain, annotated;
    uw_aux_store store;
    uw_text states[MOST_STEPS + 1];
    uint32_t holders[MOST_STEPS + 1];
    unsigned failures, steps;
} trial;

static void with_each_seed(uint64_t seeds, void (*job)(void *context), unsigned *failures) {
    for (uint64_t seed = 0; seed < seeds_to_try(seeds); seed++) {
        trial t = {.seed = seed,
                   .model = random_program(seed),
                   .diagnostics = uw_diagnostics_new(),
                   .store.limit = UINT64_MAX};
        t.cast.arena = &t.arena;
        t.plain = t.annotated =
            (uw_player){.story.arena = &t.arena, .cast = &t.cast, .diagnostics = t.diagnostics};
        if (!uw_attempt(&t.arena, t.diagnostics, job, &t))
            fail_for(t.model, seed, "no error");
        *failures += t.failures;
        uw_player_free(&t.plain);
        uw_player_free(&t.annotated);
        uw_aux_free(&t.store);
        uw_arena_free(&t.arena);
        uw_diagnostics_free(t.diagnostics);
        uw_model_free(t.model);
    }
}

static bool is_in(const uw_machine *m, uw_text state) {
    return m->state.count == state.size && memcmp(m->state.items, state.bytes, state.size) == 0;
}

/* Theorem 1: under one schedule, the two executions pass through the same states. */
static void run_both(trial *t) {
    const uw_model *model = t->model;
    uint64_t seed = t->seed;
    uw_player_open(&t->plain, uw_compile(&t->arena, model, (uw_compile_options){0}, t->diagnostics));
    uw_player_open(&t->annotated,
                   uw_compile(&t->arena, model, (uw_compile_options){.saves = true}, t->diagnostics));
    t->annotated.machine.store = &t->store;
    uw_player_restart(&t->plain);
    uw_player_restart(&t->annotated);
    for (uw_random random = {seed};; t->steps++) {
        const uw_machine *m = &t->plain.machine;
        size_t moves = uw_player_offer(&t->plain);
        t->states[t->steps].arena = &t->arena;
        uw_text_append(&t->states[t->steps], m->state.items, m->state.count);
        t->holders[t->steps] = m->holder;
        REQUIRE(is_in(&t->annotated.machine, t->states[t->steps]) &&
                t->plain.has_failed == t->annotated.has_failed);
        if (!moves || t->steps == MOST_STEPS)
            break;
        uw_choice choice = uw_choose_at_random(m, &random);
        REQUIRE(uw_play(&t->annotated, uw_act_of(&t->plain, choice)));
        uw_play_choice(&t->plain, choice);
    }
    t->failures = t->plain.has_failed;
}

/* Theorem 2: the inverse execution passes through them all again, and leaves nothing. */
static void there_and_back(void *context) {
    trial *t = context;
    const uw_model *model = t->model;
    uint64_t seed = t->seed;
    run_both(t);
    uw_machine *m = &t->annotated.machine;
    uw_save_state(m);
    REQUIRE(uw_take_saved_state(m) && is_in(m, t->states[t->steps]));
    for (unsigned step = t->steps; step-- > 0;) {
        uint64_t undone = 0;
        REQUIRE(uw_undo_steps(m, 1, &undone) && undone == 1);
        REQUIRE(is_in(m, t->states[step]) && m->holder == t->holders[step]);
    }
    REQUIRE(uw_aux_entries(&t->store) == 0);
}

static void inversion_restores_every_state(void **unused) {
    (void)unused;
    unsigned failures = 0;
    with_each_seed(400, there_and_back, &failures);
    assert_in_range(failures, seeds_to_try(20),
                    seeds_to_try(300)); /* It starts at failures, and elsewhere too. */
}

/* The same through the public face, where a lone thread's steps run in a row. */
static void through_trails(void *context) {
    trial *t = context;
    const uw_model *model = t->model;
    uint64_t seed = t->seed;
    uw_run_options options = {.seed = seed, .limit_steps = true, .steps = MOST_STEPS, .keep_trail = true};
    uw_run_result *whole = run(model, options);
    uw_run_result *logged =
        run(model, (uw_run_options){.trail = whole->trail, .shown_steps = UINT64_MAX, .show_success = true});
    REQUIRE(logged->steps == whole->steps && logged->shown_count == whole->steps &&
            logged->verdict == whole->verdict);
    options.keep_trail = false;
    for (options.steps = whole->steps;; options.steps = options.steps * 2 / 3) {
        uw_run_result *part = run(model, options);
        uw_reverse_result *back = uw_reverse(
            whole->trail, &(uw_reverse_options){true, whole->steps - options.steps, true}, t->diagnostics);
        REQUIRE(back && !back->was_annotated_afresh && back->steps_left == part->steps &&
                (back->saved == 0) == (part->steps == 0));
        REQUIRE(uw_compare_values(&back->globals, &part->globals) == 0);
        uw_reverse_result_free(back);
        uw_run_result_free(part);
        if (!options.steps)
            break;
    }
    uw_annotation *annotation = uw_annotate(
        model, whole->trail, &(uw_annotate_options){.inverted = seed % 4 < 2, .paths = true, .copies = true},
        t->diagnostics);
    REQUIRE(annotation != NULL);
    unsigned *uses = UW_NEW_ARRAY(&t->arena, unsigned, whole->steps);
    for (size_t i = 0; i < annotation->stack_count; i++)
        for (size_t j = 0; j < annotation->stacks[i].count; j++)
            uses[annotation->stacks[i].ids[j]]++;
    for (uint64_t id = 0; id < whole->steps; id++) /* A rendezvous that fails may not reach its receiver. */
        REQUIRE(uses[id] == 1U + (logged->shown[id].partner != NULL) ||
                (id + 1 == whole->steps && whole->failure && uses[id]));
    uw_model_free(load_text(uw_model_path(model), annotation->program));
    uw_annotation_free(annotation);
    uw_run_result_free(logged);
    uw_run_result_free(whole);
}

static void trails_reverse_to_any_step(void **unused) {
    (void)unused;
    with_each_seed(120, through_trails, &(unsigned){0});
}

static const char *derived_text(trial *t, const char *text, bool inverted) {
    uw_model *model = load_text("derived.par", text);
    uw_annotation *annotation =
        uw_annotate(model, NULL, &(uw_annotate_options){.inverted = inverted}, t->diagnostics);
    text = uw_format(&t->arena, "%s", annotation->program);
    uw_annotation_free(annotation);
    uw_model_free(model);
    return text;
}

static void print_and_load(void *context) {
    trial *t = context;
    const uw_model *model = t->model;
    uint64_t seed = t->seed;
    if (model->named_by_pid)
        return;
    const char *annotated = derived_text(t, model->inputs.sources.items[0]->text, false);
    REQUIRE(strcmp(annotated, derived_text(t, derived_text(t, annotated, true), true)) == 0);
    uw_model *again = load_text("again.par", annotated);
    uw_run_options options = {.seed = seed, .limit_steps = true, .steps = MOST_STEPS};
    uw_run_result *before = run(model, options);
    uw_run_result *after = run(again, options);
    REQUIRE(before->steps == after->steps && uw_compare_values(&before->globals, &after->globals) == 0);
    uw_run_result_free(before);
    uw_run_result_free(after);
    uw_model_free(again);
}

static void the_annotated_program_is_the_program(void **unused) {
    (void)unused;
    with_each_seed(200, print_and_load, &(unsigned){0});
}

/* The sanitizers are the judge of what happens; the count shows that the damage was met. */
static void undo_damaged(void *context) {
    trial *t = context;
    run_both(t);
    uw_machine *m = &t->annotated.machine;
    uw_aux_store sound = {.limit = UINT64_MAX};
    uw_random random = {t->seed};
    uw_save_state(m);
    assert_true(uw_aux_copy(&sound, &t->store));
    t->failures = 0;
    for (unsigned round = 0; round < 40; round++) {
        uint64_t undone = 0;
        assert_true(uw_aux_copy(&t->store, &sound));
        t->store.bytes[uw_random_up_to(&random, t->store.size - 1)] ^=
            (uint8_t)(1 << uw_random_up_to(&random, 7));
        t->failures += !uw_take_saved_state(m) || !uw_undo_steps(m, UINT64_MAX, &undone);
        uw_global_values(&t->arena, m);
    }
    uw_aux_free(&sound);
}

static void damaged_saved_data_is_harmless(void **unused) {
    (void)unused;
    unsigned refusals = 0;
    with_each_seed(100, undo_damaged, &refusals);
    assert_true(refusals > seeds_to_try(1000));
}

static uint64_t bytes_saved(const char *text) {
    uw_model *model = load_text("m.par", text);
    uw_run_result *result = run(model, (uw_run_options){.annotated = true});
    uint64_t bytes = result->saved_bytes;
    uw_run_result_free(result);
    uw_model_free(model);
    return bytes;
}

static void nothing_is_saved_that_can_be_recomputed(void **unused) {
    (void)unused;
    /* A bit for each turn, and a few bytes in all. */
    assert_in_range(bytes_saved("x = 8000; while x > 0 do x = x - 1; y = y + x end"), 1000, 1020);
    assert_in_range(bytes_saved("x = 8000; while x > 0 do x = x - 1; y = x % 2 end"), 9000, 9020);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(inversion_restores_every_state),
                                       cmocka_unit_test(trails_reverse_to_any_step),
                                       cmocka_unit_test(the_annotated_program_is_the_program),
                                       cmocka_unit_test(damaged_saved_data_is_harmless),
                                       cmocka_unit_test(nothing_is_saved_that_can_be_recomputed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
