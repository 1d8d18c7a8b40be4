/* These are slow under TSan, so each search is just large enough: a second thread joins in at 20,000 states.
 */
#include "support.h"

static const char endless[] = "int a, b; active proctype p() { do :: a++ :: b++ od }";

typedef struct {
    const char *path, *defines[5];
    uint64_t states, transitions; /* Spin's */
} benchmark;

static void counts_do_not_depend_on_threads(void **state) {
    (void)state;
    static const benchmark broker = {"bench/broker.pml", {"C=2", "W=2", "Q=2", "V=3"}, 124303, 488645};
    static const benchmark ring = {"bench/ring.pml", {"N=4", "SHUFFLE=3"}, 57074, 192691};
    static const struct {
        const benchmark *model;
        unsigned threads;
        uw_engine engine;
        uw_store_kind store;
    } cases[] = {{&ring, 1, UW_ENGINE_AUTO, UW_STORE_AUTO},
                 {&ring, 4, UW_ENGINE_NATIVE, UW_STORE_AUTO},
                 {&ring, 7, UW_ENGINE_AUTO, UW_STORE_TREE},
                 {&broker, 4, UW_ENGINE_NATIVE, UW_STORE_AUTO}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        uw_model *model = load_file(cases[i].model->path, cases[i].model->defines);
        uw_check_result *result = check(model, (uw_check_options){.threads = cases[i].threads,
                                                                  .no_reduce = true,
                                                                  .engine = cases[i].engine,
                                                                  .store = cases[i].store});
        assert_true(cases[i].engine == UW_ENGINE_AUTO || result->engine == cases[i].engine);
        assert_int_equal(result->store, cases[i].store == UW_STORE_TREE ? UW_STORE_TREE : UW_STORE_PACKED);
        assert_int_equal(result->verdict, UW_OK);
        assert_int_equal(result->totals.states, cases[i].model->states);
        assert_int_equal(result->totals.transitions, cases[i].model->transitions);
        uw_check_result_free(result);
        uw_model_free(model);
    }
}

/* With outcomes there is no probe, so the trail must be traced back through the store. */
static void a_trail_is_found_across_threads(void **state) {
    (void)state;
    uw_model *model =
        load_text("m.pml", "byte c[3]; active [3] proctype p() { end: do :: atomic { c[_pid] < 34 -> "
                           "if :: c[_pid]++ :: skip fi; assert(c[0] + c[1] + c[2] < 97) } od }");
    uw_check_result *result =
        check(model, (uw_check_options){.threads = 4, .outcomes = true, .no_reduce = true});
    assert_int_equal(result->verdict, UW_ASSERTION);
    assert_true(result->totals.states > 40000);
    uw_run_result *again = run(model, (uw_run_options){.trail = result->counterexample->trail});
    assert_int_equal(again->verdict, UW_ASSERTION);
    assert_int_equal(again->steps, result->counterexample->steps);
    uw_run_result_free(again);
    uw_check_result_free(result);
    uw_model_free(model);
}

static void the_probe_finds_a_deep_bug_in_an_endless_space(void **state) {
    (void)state;
    uw_model *model =
        load_text("m.pml", "int a, b, c, d; active proctype p() { do :: d++; assert(d < 400) :: d = 0 od }"
                           "active proctype noise() { do :: a++ :: b++ :: c++ od }");
    uw_check_result *result =
        check(model, (uw_check_options){.threads = 2, .timeout = 300, .no_reduce = true});
    assert_int_equal(result->verdict, UW_ASSERTION);
    assert_true(result->counterexample->steps >= 800);
    uw_check_result_free(result);
    uw_model_free(model);
}

static bool cancel(void *context, const uw_progress *progress) {
    (void)context;
    return progress->states == 0;
}

static void every_limit_ends_in_incomplete(void **state) {
    (void)state;
    static const char *const texts[] = {
        endless,
        "int a, b; active proctype p() { d_step { do :: a++; b = b + (a == 0) od } }",
        "int a, b; active proctype p() { atomic { do :: a++ :: b++ od } }",
    };
    static const struct {
        uw_check_options options;
        uw_limit limit;
    } limits[] = {{{.threads = 2, .timeout = 0.1, .no_reduce = true}, UW_LIMIT_TIME},
                  {{.threads = 2, .progress = cancel, .no_reduce = true}, UW_LIMIT_CANCELLED}};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        uw_model *model = load_text("m.pml", texts[i]);
        for (size_t j = 0; j < sizeof limits / sizeof *limits; j++) {
            uw_check_result *result = check(model, limits[j].options);
            assert_int_equal(result->verdict, UW_INCOMPLETE);
            assert_int_equal(result->limit, limits[j].limit);
            assert_true(result->totals.states > 0);
            uw_check_result_free(result);
        }
        uw_model_free(model);
    }
}

/* Wherever the memory runs out, the answer is incomplete or right. */
static void no_memory_limit_gives_a_wrong_answer(void **state) {
    (void)state;
    static const char *const texts[] = {
        "byte a, b; active proctype p() { end: do :: a < 250 -> a++ :: b < 60 -> b++ od }",
        "byte a, b; active proctype p() { do :: a < 250 -> a++ :: b < 60 -> b++ od }",
    };
    for (size_t i = 0; i < 2; i++) {
        uw_model *model = load_text("m.pml", texts[i]);
        unsigned cut_short = 0;
        unsigned answered = 0;
        for (uint64_t memory = 1000; memory < 6000000 && answered < 3; memory += memory / 4) {
            uw_check_result *result =
                check(model, (uw_check_options){.threads = 2,
                                                .memory = memory,
                                                .no_reduce = true,
                                                .store = memory % 2 ? UW_STORE_TREE : UW_STORE_AUTO});
            if (result->verdict == UW_INCOMPLETE) {
                assert_int_equal(result->limit, UW_LIMIT_MEMORY);
                assert_true(result->totals.memory <= memory);
                cut_short++;
            } else {
                assert_int_equal(result->verdict, i ? UW_DEADLOCK : UW_OK);
                assert_true(i || result->totals.states == 251 * 61 + 250 * 61 + 251 * 60);
                answered++;
            }
            uw_check_result_free(result);
        }
        assert_true(cut_short > 0 && answered > 0);
        uw_model_free(model);
    }
}

/* With outcomes the search goes on past the failure, so its trail is traced through records that were
 * recoded. */
static void long_states_are_folded_before_memory_runs_out(void **state) {
    (void)state;
    uw_model *model =
        load_text("m.pml", "byte c[3]; typedef row { int a, b, c, d, e, f, g, h, i, j }; row rows[3];\n"
                           "#define R rows[_pid]\n"
                           "active [3] proctype p() { end: do :: d_step { c[_pid] < 39 -> c[_pid]++;"
                           "R.a = c[_pid] * 1103515245; R.b = 3 * R.a; R.c = 5 * R.a;"
                           "R.d = -1; R.e = -1; R.f = -1; R.g = -1; R.h = -1; R.i = -1; R.j = -1 }"
                           ":: c[0] == 2 && c[1] == 3 && c[2] == 4 -> assert(false) od }");
    uw_check_options options = {.threads = 2, .memory = 10 << 20, .outcomes = true, .no_reduce = true};
    uw_check_result *folded = check(model, options);
    options.store = UW_STORE_PACKED;
    uw_check_result *packed = check(model, options);
    assert_int_equal(packed->limit, UW_LIMIT_MEMORY);
    assert_int_equal(folded->limit, UW_LIMIT_NONE);
    assert_int_equal(folded->store, UW_STORE_TREE);
    /* By how many processes have stopped at the assertion. */
    assert_int_equal(folded->totals.states,
                     40 * 40 * 40 + (36 * 37 + 36 * 38 + 37 * 38) + (36 + 37 + 38) + 1);
    assert_int_equal(folded->verdict, UW_ASSERTION);
    assert_int_equal(folded->counterexample->steps, 11);
    uw_check_result_free(folded);
    uw_check_result_free(packed);
    uw_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_do_not_depend_on_threads),
        cmocka_unit_test(a_trail_is_found_across_threads),
        cmocka_unit_test(the_probe_finds_a_deep_bug_in_an_endless_space),
        cmocka_unit_test(every_limit_ends_in_incomplete),
        cmocka_unit_test(no_memory_limit_gives_a_wrong_answer),
        cmocka_unit_test(long_states_are_folded_before_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
