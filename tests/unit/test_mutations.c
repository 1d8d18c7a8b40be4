/* Property: a damaged program is refused with a located error, or else it runs, and its trail replays. */
#include "support.h"

#include <glob.h>

#include "base/file.h"
#include "base/host.h"
#include "base/random.h"

enum { MUTANTS_OF_EACH = 25, LONGEST_CUT = 24 };

/* Removes a stretch of the text, or puts a stretch from elsewhere in it in its place. */
static uw_text mutate(uw_arena *arena, uw_random *random, uw_text text) {
    size_t at = uw_random_up_to(random, text.size);
    size_t from = uw_random_up_to(random, text.size);
    size_t cut = uw_random_up_to(random, uw_random_up_to(random, LONGEST_CUT));
    size_t added = uw_random_up_to(random, 1) * uw_random_up_to(random, LONGEST_CUT);
    cut = at + cut > text.size ? text.size - at : cut;
    uw_text mutant = {.arena = arena};
    uw_text_append(&mutant, text.bytes, at);
    uw_text_append(&mutant, text.bytes + from, from + added > text.size ? text.size - from : added);
    uw_text_append(&mutant, text.bytes + at + cut, text.size - at - cut);
    return mutant;
}

static bool is_in_time(void *deadline) {
    return uw_clock() < *(double *)deadline;
}

static void expect_replay(const uw_model *model, uint64_t seed) {
    double deadline = uw_clock() + 1; /* A mutant may loop for a very long time inside one step. */
    uw_run_options options = {.seed = seed,
                              .limit_steps = true,
                              .steps = 200,
                              .keep_trail = true,
                              .show_success = true,
                              .shown_steps = 200,
                              .keep_going = is_in_time,
                              .context = &deadline};
    uw_run_result *first = run(model, options);
    if (first->limit != UW_LIMIT_CANCELLED) {
        uw_run_result *second = run(model, (uw_run_options){.trail = first->trail});
        assert_int_equal(second->verdict, first->verdict);
        assert_int_equal(second->steps, first->steps);
        uw_run_result_free(second);
    }
    uw_run_result_free(first);
}

static void try_mutants(void *context) {
    uw_arena *arena = context;
    uw_random random = {1};
    glob_t found;
    unsigned loaded = 0;
    unsigned refused = 0;
    assert_int_equal(glob(PROJECT_ROOT "/tests/cases/*/*.p[am][rl]", 0, NULL, &found), 0);
    assert_int_equal(glob(PROJECT_ROOT "/tests/cases/*/*.pv", GLOB_APPEND, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        uw_text text = {.arena = arena};
        assert_int_equal(uw_file_read(found.gl_pathv[i], SIZE_MAX, &text), 0);
        for (unsigned n = 0; n < MUTANTS_OF_EACH; n++) {
            uw_text mutant = mutate(arena, &random, text);
            uw_diagnostics *diagnostics = uw_diagnostics_new();
            uw_model *model =
                uw_model_load_text(found.gl_pathv[i], mutant.bytes, mutant.size, NULL, diagnostics);
            bool is_located = false;
            for (size_t j = 0; j < uw_diagnostics_count(diagnostics); j++) {
                const uw_diagnostic *diagnostic = uw_diagnostics_get(diagnostics, j);
                is_located |= diagnostic->severity == UW_ERROR && diagnostic->place.line > 0 &&
                              diagnostic->place.column > 0;
            }
            if (is_located == (model != NULL))
                fail_msg("this has both a model and an error, or neither:\n%s", mutant.bytes);
            if (model)
                expect_replay(model, n);
            ++*(model ? &loaded : &refused);
            uw_model_free(model);
            uw_diagnostics_free(diagnostics);
        }
    }
    globfree(&found);
    assert_true(loaded > 500 && refused > 500);
}

static void mutants_are_refused_or_replay(void **state) {
    (void)state;
    uw_arena arena = {0};
    assert_true(uw_arena_try(&arena, try_mutants, &arena));
    uw_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(mutants_are_refused_or_replay)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
