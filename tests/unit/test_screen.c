/* Property: every state of a run passes the screen, so no true checkpoint is refused; and what passes it
 * after damage loads to a state of the same size. */
#include "random_programs.h"

#include "base/random.h"
#include "history/scheduler.h"
#include "machine/screen.h"

enum { SEEDS = 200, STEPS = 60 };

typedef struct {
    uw_machine machine, copy;
    uw_ancestors scratch;
    uw_random random;
    unsigned passed, failed;
} trial;

static bool damaged_copy_is_sound(trial *t) {
    uw_machine *copy = &t->copy;
    size_t size = t->machine.state.count;
    assert_true(uw_load(copy, t->machine.state.items, size));
    if (size)
        copy->state.items[uw_random_up_to(&t->random, size - 1)] ^= 1U << uw_random_up_to(&t->random, 7);
    bool passes = uw_screen_state(copy, &t->scratch) == UW_SCREEN_PASSED;
    ++*(passes ? &t->passed : &t->failed);
    return !passes || (uw_load(&t->machine, copy->state.items, size) && t->machine.state.count == size);
}

static void try_seed(trial *t, uint64_t seed) {
    uw_model *model = random_program(seed);
    uw_arena arena = {0};
    uw_budget budget = {.limit = UINT64_MAX};
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    const uw_program *program = uw_compile(&arena, model, (uw_compile_options){.merges = true}, diagnostics);
    uw_machine walker;
    assert_true(uw_machine_init(&walker, program, &budget) &&
                uw_machine_init(&t->machine, program, &budget) &&
                uw_machine_init(&t->copy, program, &budget));
    bool goes_on = uw_machine_start(&walker);
    for (unsigned step = 0; goes_on && step < STEPS; step++) {
        assert_true(uw_load(&t->machine, walker.state.items, walker.state.count));
        REQUIRE(uw_screen_state(&t->machine, &t->scratch) == UW_SCREEN_PASSED);
        REQUIRE(damaged_copy_is_sound(t));
        walker.moves.count = walker.picks.count = 0;
        if (!uw_offer_all(&walker) || !walker.moves.count)
            break;
        uw_move move = walker.moves.items[uw_choose_at_random(&walker, &t->random).move];
        goes_on = uw_make_move(&walker, &move, move.value) != UW_FAULTED;
    }
    UW_RELEASE(&budget, t->scratch);
    uw_machine_free(&walker);
    uw_machine_free(&t->machine);
    uw_machine_free(&t->copy);
    uw_diagnostics_free(diagnostics);
    uw_arena_free(&arena);
    uw_model_free(model);
}

static void only_states_pass(void **state) {
    (void)state;
    trial t = {.random = {1}};
    for (uint64_t seed = 0; seed < seeds_to_try(SEEDS); seed++)
        try_seed(&t, seed);
    assert_true(t.passed > SEEDS && t.failed > SEEDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_states_pass)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
