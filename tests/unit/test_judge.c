/* A trail's claim is judged afresh: only a true lasso, or a true bad beginning, is a violation. */
#include <string.h>

#include "base/arena.h"
#include "history/trail.h"
#include "support.h"

#define NO_CYCLE UINT64_MAX

static const char text[] = "byte x; bit done; hidden int turns; hidden byte kept;"
                           "active proctype spin() { do :: x = (x + 1) % 3 :: turns++ :: done -> break"
                           "  :: d_step { kept < 5 -> kept++ } :: atomic { x = x; x = x } od }"
                           "active proctype finish() { done = 1; progress: false }"
                           "ltl ends { <> done } ltl low { [] (x < 2) } ltl moves { [] <> (x == 0) }"
                           "never { byte zeros; do :: x == 0 -> zeros++ :: x > 0 :: zeros == 3 -> break od }";

static void only_true_findings_are_confirmed(void **state) {
    (void)state;
    static const struct {
        const char *schedule, *property;
        uint64_t cycle_start;
        bool fair;
        uw_verdict verdict;
        const char *flaw;
    } cases[] = {
        {"0*3", "ltl:ends", 0, false, UW_CYCLE, NULL},
        {"0*4", "ltl:ends", 1, false, UW_CYCLE, NULL},
        {"0*3", "progress", 0, false, UW_CYCLE, NULL},
        {"0:1", "ltl:ends", 0, false, UW_CYCLE, NULL}, /* Nothing reads `turns`. */
        {"0:3 0", "ltl:ends", 0, false, UW_CYCLE, NULL},
        {"0 1 0:2", "ltl:moves", 3, true, UW_CYCLE, NULL},
        {"0*2", "ltl:low", NO_CYCLE, false, UW_CLAIM, NULL},
        {"0*3", "never", 0, false, UW_CLAIM, NULL}, /* on the third time round */
        {"0", "ltl:low", NO_CYCLE, false, UW_INCOMPLETE, NULL},
        {"0*3", "ltl:ends", NO_CYCLE, false, UW_INCOMPLETE, NULL},
        {"0*2", "ltl:ends", 0, false, UW_INCOMPLETE, "does not come back"},
        {"0*3", "ltl:ends", 1, false, UW_INCOMPLETE, "does not come back"},
        {"0*3", "ltl:ends", 9, false, UW_INCOMPLETE, "does not come back"},
        {"0:2", "ltl:ends", 0, false, UW_INCOMPLETE,
         "does not come back"}, /* `kept` is read, and has changed. */
        {"0:3", "ltl:ends", 0, false, UW_INCOMPLETE, "does not come back"}, /* inside atomic */
        {"0*3", "ltl:ends", 3, false, UW_INCOMPLETE, "has not stopped"},
        {"0*3", "ltl:ends", 0, true, UW_INCOMPLETE, "not fair to process 1 (finish)"},
        {"0*3", "ltl:moves", 0, false, UW_INCOMPLETE, "holds on it"},
        {"1 0*3", "ltl:ends", 1, false, UW_INCOMPLETE, "holds on it"},
        {"1 0*3", "progress", 1, false, UW_INCOMPLETE, "holds on it"},
        {"1 0:2", "ltl:moves", 2, false, UW_DEADLOCK, "holds on it"},
    };
    uw_model *model = load_text("m.pml", text);
    for (size_t i = 0; i < UW_COUNT(cases); i++) {
        uw_trail trail = {.model = model,
                          .schedule = cases[i].schedule,
                          .claim = {cases[i].property, cases[i].fair, cases[i].cycle_start != NO_CYCLE,
                                    cases[i].cycle_start}};
        uw_diagnostics *diagnostics = uw_diagnostics_new();
        uw_run_result *result = uw_run(model, &(uw_run_options){.trail = &trail}, diagnostics);
        assert_non_null(result);
        const char *flaw =
            uw_diagnostics_count(diagnostics) ? uw_diagnostics_get(diagnostics, 0)->message : "";
        if (result->verdict != cases[i].verdict || (cases[i].flaw ? !strstr(flaw, cases[i].flaw) : *flaw))
            fail_msg("case %zu: %s; %s", i, uw_verdict_name(result->verdict), flaw);
        assert_int_equal(result->has_cycle, result->verdict == UW_CYCLE);
        assert_int_equal(result->trail != NULL, uw_verdict_is_violation(result->verdict));
        uw_run_result_free(result);
        uw_diagnostics_free(diagnostics);
    }
    uw_model_free(model);
}

static void a_lasso_cut_short_shows_nothing(void **state) {
    (void)state;
    uw_model *model = load_text("m.pml", text);
    uw_trail trail = {.model = model, .schedule = "0*6", .claim = {"ltl:ends", false, true, 0}};
    for (uint64_t steps = 3; steps <= 6; steps += 3) {
        uw_run_result *result =
            run(model, (uw_run_options){.trail = &trail, .limit_steps = true, .steps = steps});
        assert_int_equal(result->verdict, steps == 6 ? UW_CYCLE : UW_INCOMPLETE);
        uw_run_result_free(result);
    }
    uw_model_free(model);
}

static void an_unknown_property_is_an_error(void **state) {
    (void)state;
    uw_model *model = load_text("m.pml", text);
    uw_trail trail = {.model = model, .schedule = "0*3", .claim = {"ltl:other", false, true, 0}};
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    assert_null(uw_run(model, &(uw_run_options){.trail = &trail}, diagnostics));
    assert_non_null(strstr(uw_diagnostics_get(diagnostics, 0)->message, "'ltl:other'"));
    uw_diagnostics_free(diagnostics);
    uw_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_true_findings_are_confirmed),
        cmocka_unit_test(a_lasso_cut_short_shows_nothing),
        cmocka_unit_test(an_unknown_property_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
