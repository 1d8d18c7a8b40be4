/* The visibility graph, against a closure worked out by hand, against worked examples and against `check`. */
#include <stdlib.h>

#include "history/values.h"
#include "random_programs.h"
#include "testing/schedulers.h"
#include "testing/tester.h"

/* ---- The order ---- */

enum { NODES = 48, LANES = 5 };

typedef struct {
    bool path[NODES][NODES];
    int count;
} closure;

static void add_path(closure *c, int from, int to) {
    for (int a = 0; a < c->count; a++)
        for (int b = 0; b < c->count; b++)
            c->path[a][b] |= c->path[a][from] && c->path[to][b];
}

static void grow_order(uw_precedence *g, closure *c, uw_random *random) {
    unsigned lane = (unsigned)uw_random_up_to(random, LANES - 1);
    uw_node_id before = uw_lane_end(g, lane);
    uw_node_id node = uw_add_node(g, lane);
    c->path[node][node] = true;
    c->count++;
    add_path(c, before, node);
    uw_node_id from = (uw_node_id)uw_random_up_to(random, (uint64_t)node);
    uw_node_id to = (uw_node_id)uw_random_up_to(random, (uint64_t)node);
    bool is_allowed = from == to || !c->path[to][from];
    assert_int_equal(uw_order(g, from, to, UW_LINK_HIDING), is_allowed);
    if (is_allowed)
        add_path(c, from, to);
}

static void check_sorting(const uw_precedence *g, const closure *c, uw_random *random) {
    uw_node_id goal = (uw_node_id)uw_random_up_to(random, (uint64_t)c->count - 1);
    uw_sorter sorter = {.goal = g->horizons.items[goal]};
    bool is_done[NODES] = {true};
    for (uw_node_id node = 0; (node = uw_next_in_order(g, &sorter, random));) {
        assert_false(is_done[node]);
        is_done[node] = true;
        for (int other = 0; other < c->count; other++)
            assert_true(is_done[other] || !c->path[other][node]);
    }
    for (int node = 0; node < c->count; node++)
        assert_int_equal(is_done[node], c->path[node][goal]);
}

static void horizons_are_the_transitive_closure(void **unused) {
    (void)unused;
    uw_budget budget = {.limit = UINT64_MAX};
    uw_precedence g = {.purse.budget = &budget};
    for (uint64_t seed = 0; seed < seeds_to_try(40); seed++) {
        uw_random random = {seed};
        closure c = {.path = {{true}}, .count = 1};
        uw_precedence_clear(&g);
        while (c.count + 2 < NODES) {
            closure marked = c;
            uw_precedence_mark(&g);
            grow_order(&g, &c, &random);
            grow_order(&g, &c, &random);
            bool undoes = uw_one_in(&random, 2);
            (undoes ? uw_precedence_undo : uw_precedence_keep)(&g);
            c = undoes ? marked : c;
            for (int pair = 0; pair < c.count * c.count; pair++)
                assert_int_equal(uw_precedes(&g, (uw_node_id)(pair / c.count), (uw_node_id)(pair % c.count)),
                                 c.path[pair / c.count][pair % c.count]);
        }
        check_sorting(&g, &c, &random);
    }
    uw_precedence_free(&g);
    assert_int_equal(budget.used, 0);
}

/* ---- Single runs ---- */

typedef struct {
    uw_model *model;
    uw_budget budget;
    uw_covered covered;
    uw_tester tester;
} bench;

static bench *open_bench(const char *text) {
    bench *b = calloc(1, sizeof *b);
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    assert_non_null(b);
    uw_arena *arena = &b->tester.arena;
    b->model = load_text("example.par", text);
    b->budget.limit = UINT64_MAX;
    b->covered = uw_nothing_covered(arena, uw_find_test_facts(arena, b->model, false, diagnostics));
    b->tester.walk.purse = (uw_purse){&b->budget, arena};
    b->tester.walk.facts = b->covered.facts;
    b->tester.walk.covered = &b->covered;
    b->tester.sketch.graph.walk = &b->tester.walk;
    uw_diagnostics_free(diagnostics);
    return b;
}

static void close_bench(bench *b) {
    uw_tester_free(&b->tester);
    assert_int_equal(b->budget.used, 0);
    uw_model_free(b->model);
    free(b);
}

/* `threads` has the last digit of a thread's name for each node. */
static void sketch_in_order(bench *b, const char *threads, bool defers, uint64_t seed) {
    uw_sketch *s = &b->tester.sketch;
    uw_walk_start(&b->tester.walk, seed, 100);
    s->defers = defers;
    s->tries = 3;
    uw_sketch_open(s);
    for (; *threads; threads++) {
        uint32_t frame = (uint32_t)s->machine.frames.count - 1;
        for (uw_text name = {.arena = &b->tester.arena};; frame--, name.size = 0) {
            assert_true(frame != UW_NOBODY);
            uw_name_thread(&s->machine, frame, &name);
            if (name.bytes[name.size - 1] == *threads)
                break;
        }
        assert_int_equal(uw_sketch_step(s, frame), UW_SKETCH_STEPPED);
    }
}

/* The final values of `r`, over all choices, as a set of bits. */
static uint64_t results(const char *text, const char *threads, bool defers) {
    bench *b = open_bench(text);
    uint64_t seen = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        sketch_in_order(b, threads, defers, seed);
        uw_sketch_commit(&b->tester.sketch);
        assert_int_equal(b->tester.walk.steps, b->tester.sketch.moves.count);
        uw_value globals = uw_global_values(&b->tester.arena, &b->tester.walk.machine);
        for (size_t i = 0; i < globals.count; i++)
            seen |= strcmp(globals.items[i].name, "r") == 0 ? UINT64_C(1) << globals.items[i].number : 0;
    }
    assert_int_equal(b->tester.sketch.divergences, 0);
    close_bench(b);
    return seen;
}

static void the_worked_examples_give_their_sets(void **unused) {
    (void)unused;
    static const struct {
        const char *text, *threads;
        uint64_t pasts, fidget;
    } examples[] = {{"par { x = 1; x = 2; x = 3 } { y = x; r = y + 10 }", "11122", 15 << 10, 15 << 10},
                    {"par { x = 1; x = 2; x = 3 } { y = x; r = y + 10 }", "22111", 1 << 10, 15 << 10},
                    {"par { x = 1; a = y } { y = 1; b = x }; r = 2 * a + b", "11220", 1 << 1, 7 << 1},
                    {"par { r = r + 1 } { r = r + 1 }", "12", 1 << 2, 1 << 2},
                    {"par { a = r; r = a + 1 } { b = r; r = b + 1 }", "1122", 3 << 1, 3 << 1},
                    /* Without the late-write rule, r could be 1 in a run that printed 0. */
                    {"par { r = x; print x } { x = 1 }", "112", 1, 1},
                    /* Hiding only ever after the read would never give a reader the final value. */
                    {"par { x = 1 } { x = 2 } { y = x }; r = y * 4 + x", "1230", 0x666, 0x666},
                    {"par { x = 1; x = 2; x = 3 } { await x > 1; r = x }", "11122", 3 << 2, 3 << 2},
                    {"par { atomic { x = 1; x = 2 } } { r = x }", "12", 5, 5},
                    {"begin proc f(n) is r = n end; par { x = 1; x = 2 } { call f(x + 1) } end", "0222110",
                     1 << 1, 7 << 1}};
    for (size_t i = 0; i < UW_COUNT(examples); i++) {
        assert_int_equal(results(examples[i].text, examples[i].threads, false), examples[i].pasts);
        assert_int_equal(results(examples[i].text, examples[i].threads, true), examples[i].fidget);
    }
}

static void a_value_that_the_machine_does_not_bear_out_is_noticed(void **unused) {
    (void)unused;
    bench *b = open_bench("par { x = 1 } { x = 2 }");
    sketch_in_order(b, "12", true, 1);
    b->tester.sketch.graph.slots.items[0].value++;
    uw_sketch_commit(&b->tester.sketch);
    assert_int_equal(b->tester.sketch.divergences, 1);
    close_bench(b);
}

static unsigned failures_of_pct(const char *text, unsigned depth, uint64_t shared_steps) {
    bench *b = open_bench(text);
    unsigned failures = 0;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        uw_make_run(&b->tester,
                    &(uw_run_plan){UW_STRATEGY_PCT, uw_scramble(seed), 1000, depth, shared_steps, 1000});
        failures += b->tester.walk.verdict == UW_ASSERTION;
    }
    close_bench(b);
    return failures;
}

static void pct_fails_as_often_as_its_theory_says(void **unused) {
    (void)unused;
    const char *lost_update = "par { a = x; x = a + 1 } { b = x; x = b + 1 }; assert x == 2";
    assert_in_range(failures_of_pct("par { for (i in 1..20) { x = i } } { assert x != 20 }", 1, 21), 440,
                    560);
    assert_int_equal(failures_of_pct(lost_update, 1, 5), 0);
    assert_in_range(failures_of_pct(lost_update, 2, 5), 150, 250);
}

/* ---- Random programs ---- */

static uw_test_result *test(const uw_model *model, uw_test_options options) {
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    options.threads = 1;
    options.memory = 1 << 30;
    options.outcomes = true;
    uw_test_result *result = uw_test(model, &options, diagnostics);
    uw_diagnostics_free(diagnostics);
    return result;
}

/* A commit compares each value that the graph gave a write with the one that the machine then wrote. */
static void every_fidgeted_run_replays_to_the_same_values(void **unused) {
    (void)unused;
    for (uint64_t seed = 0; seed < seeds_to_try(120); seed++) {
        uw_model *model = seed % 4 < 2 ? random_program(seed) : racy_program(seed);
        for (uw_strategy strategy = UW_STRATEGY_FIDGET; strategy <= UW_STRATEGY_PASTS; strategy++) {
            uw_test_result *result = test(model, (uw_test_options){.strategy = strategy,
                                                                   .seed = seed,
                                                                   .runs = 25,
                                                                   .steps = 300,
                                                                   .ignore_assertions = seed % 8 < 4,
                                                                   .draws = true});
            REQUIRE(result && result->totals.runs == 25 && result->divergences == 0);
            uw_test_result_free(result);
        }
        uw_model_free(model);
    }
}

static int compare_values(const void *a, const void *b) {
    return uw_compare_values(a, b);
}

static bool leads_to(const uw_model *model, const char *schedule, const uw_value *outcome) {
    uw_run_result *replayed = run(model, (uw_run_options){.schedule = schedule});
    bool does = replayed->verdict == UW_OK && uw_compare_values(&replayed->globals, outcome) == 0;
    uw_run_result_free(replayed);
    return does;
}

static void outcomes_are_real_and_few_are_missed(void **unused) {
    (void)unused;
    size_t real = 0;
    size_t found[UW_STRATEGY_COUNT] = {0};
    for (uint64_t seed = 0; seed < seeds_to_try(30); seed++) {
        uw_model *model = racy_program(seed);
        uw_check_result *all = check(model, (uw_check_options){.outcomes = true, .threads = 1});
        bool is_small = all->outcome_count <= 12;
        real += is_small ? all->outcome_count : 0;
        for (uw_strategy strategy = 0; strategy < UW_STRATEGY_COUNT; strategy++) {
            uw_test_result *result =
                test(model, (uw_test_options){.strategy = strategy, .seed = seed, .runs = 200});
            REQUIRE(result && result->divergences == 0);
            REQUIRE(result->verdict == UW_OK || all->verdict != UW_OK);
            for (size_t i = 0; i < result->outcome_count; i++)
                REQUIRE(bsearch(&result->outcomes[i], all->outcomes, all->outcome_count, sizeof(uw_value),
                                compare_values));
            REQUIRE(!result->outcome_count ||
                    leads_to(model, result->outcome_schedules[0], result->outcomes));
            found[strategy] += is_small ? result->outcome_count : 0;
            uw_test_result_free(result);
        }
        uw_check_result_free(all);
        uw_model_free(model);
    }
    for (uw_strategy strategy = 0; strategy < UW_STRATEGY_COUNT; strategy++) {
        assert_true(found[strategy] > real * (strategy == UW_STRATEGY_AUTO ? 8 : 5) / 10);
    }
}

static void a_graph_that_was_not_drawn_is_not_written(void **unused) {
    (void)unused;
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    assert_false(uw_write_test_graph(&(uw_test_result){0}, NULL, "none.dot", diagnostics));
    assert_non_null(strstr(uw_diagnostics_get(diagnostics, 0)->message, "no graph was drawn"));
    uw_diagnostics_free(diagnostics);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(horizons_are_the_transitive_closure),
        cmocka_unit_test(the_worked_examples_give_their_sets),
        cmocka_unit_test(a_value_that_the_machine_does_not_bear_out_is_noticed),
        cmocka_unit_test(pct_fails_as_often_as_its_theory_says),
        cmocka_unit_test(every_fidgeted_run_replays_to_the_same_values),
        cmocka_unit_test(outcomes_are_real_and_few_are_missed),
        cmocka_unit_test(a_graph_that_was_not_drawn_is_not_written)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
