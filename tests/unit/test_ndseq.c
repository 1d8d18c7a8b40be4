/* The three methods against each other, and against the outcomes that `check` lists, on random programs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "history/values.h"
#include "random_programs.h"

/* Mostly disciplined, so that many can be proved, and some only just cannot. */
static const rule rules[] = {
    {'M',
     "array a[4]; queue q = {0, 1}; queue r; semaphore s = 2; semaphore k[2] = 1; x = 0; y = 0; z = 0; begin "
     "var v = 1; proc f(n) is begin var t = n; var i = n % 2; $S end end; proc g(n) is begin var t = n; var "
     "i = 1; if n > 0 then $S; call g(n - 1); $S end end end; $F; z = z + v end",
     NULL},
    {'F',
     "par-for (i in 0..1) { $B }|par-for (i in 0..1) { $B }|par-for (i in q) { $B; if i == 0 then q.add(2) "
     "end }|par-for (i in q) { if i == 1 then q.add(3) end; $B }|par { begin var i = 0; $B end } { begin var "
     "i = 1; $B end }|par-for (i in 0..1) { if $C && * then continue end; $B }|par-for (i in 0..2) { begin "
     "var t = i; $A end }",
     NULL},
    {'B',
     "begin var t = i; $T end|begin var t = 0; $L; $T; $L end|begin var t = 0; $T; $T end|begin var t = $P; "
     "$T; $P = t + i + 1 end|begin var t = 0; $S; $A end",
     NULL},
    {'P', "x|x|x|x|x|y|v|a[i]|a[1]|a[t % 2]|a[3 - i]", NULL},
    {'E', "1|i|t + 1|$P|$P + 1|$P + i|len(q)", NULL},
    {'C', "$P > 0|$P == i|t < $P|i == 0", NULL},
    {'L',
     "skip|t = t + 1|t = choose(0, 1)|a[i] = a[i] + 1|if x > i && * then t = 2 end|if y == 0 ~~ * then t = 1 "
     "else t = 0 end|r.add(i)",
     NULL},
    {'A',
     "x = 2 * x + i + 1|y = y + x|t = x|x = t + 1|$P = $E|t = $P|x = x + i|y = t|r.add(t)|t = 2 / (x + "
     "1)|assert $P < 3|if $C then $P = $E end",
     NULL},
    {'S', "$A|$A|$L",
     "$S; $S|atomic { $S; $S }|lock m; $A; $A; unlock m|lock s; $A; unlock s|lock k[i % 2]; a[i % 2] = a[i % "
     "2] + t; $A; unlock k[i % 2]|if $C then $S else $S end|if * then $S end|for (j in 1..2) { $S; if $C "
     "then continue end; $L }|nondet-for (j in 0..1) { t = j; $A }|lock m; lock o; $A; unlock o; unlock "
     "m|atomic { $A; lock m; $A; unlock m; $A }|lock o; $A; lock m; unlock o; $A; unlock m|begin var d = 0; "
     "while !d do if * then t = x; atomic { if x == t then x = t + i; d = 1 end } end end end"},
    {'T', "$S",
     "$S|$S|$S|$S|call f(i)|call g(1)|atomic { call f(t) }|par { $L } { $A }|par-for (j in 0..1) { t = t + j "
     "}|await y < 2; $S|for (j in r) { x = 2 * x + j }"},
    {0}};

/* Ways in which a proof could be misled: names that are shadowed or met again in a recursive call, indexes of
 * locks that change, threads within threads, and jumps out of a section. */
static const rule devious_rules[] = {
    {'M',
     "array a[3]; queue q = {0, 1}; queue r = {1}; queue u; semaphore k[3] = 1; x = 0; y = 0; begin proc f "
     "is "
     "begin var t = 0; var i = 1; $A end end; proc g(n) is begin var t = n; var i = n; proc h is $A end; "
     "if n > 0 then $R else $A end; y = y + t end end; var v = 1; $F; y = y + v end",
     NULL},
    {'R',
     "call g(0)|$A; call g(0)|par { call g(0) } { call h }|par { call h } { $A }|par-for (j in 0..0) { call "
     "g(j); $A }|lock k[n]; call g(0); $A; unlock k[n]|par-for (i in 0..1) { call g(0) }",
     NULL},
    {'F',
     "par-for (i in 0..1) { $B }|par-for (i in q) { $B }|par { begin var i = 0; $B end } { begin var i = 1; "
     "$B end }|"
     "begin var t = 0; par-for (i in 0..1) { $T } end|begin var t = 0; var i = 0; par { $T } { $T }; y = t "
     "end|"
     "par-for (i in 0..1) { begin proc h is a[i] = a[i] + 1; $P = $E end; var t = i; $T; call h end }|call "
     "g(1)|"
     "par-for (i in 0..1) { $B }; $D",
     NULL},
    {'D',
     "for (j in u) { x = 2 * x + j }|nondet-for (j in u) { x = 2 * x + j }|par-for (j in u) { x = 2 * x + j "
     "}",
     NULL},
    {'B',
     "begin var t = i; $T end|begin var t = $P; $T; $P = t + 1 end|begin var t = 0; var v = i; $T; $A end",
     NULL},
    {'P', "x|v|t|t|a[i]|a[i]|a[$I]|a[1 - i]", NULL},
    {'I', "i|i|0|t % 2|len(r)|v % 2|a[2] % 2", NULL},
    {'E', "i|t + 1|$P + 1|2 * $P + i|len(u)", NULL},
    {'C',
     "$P > 0|$P == i && *|$P > 0 ~~ *|!($P > 0 && *)|* && a[t % 3] > 0|(x > 0 && *) ~~ (v > 1 && *)|len(q) > "
     "0 && *",
     NULL},
    {'A', "$P = $E|$P = $E|t = $P|t = t + 1|u.add(i)|a[2] = i|i = 1 - i|skip|if i == 0 then t = 1 end", NULL},
    {'K',
     "lock k[i]; $S; t = a[i]; a[i] = t + 1; unlock k[i]|lock k[v % 2]; t = a[v % 2]; $S; a[v % 2] = t + 1; "
     "unlock "
     "k[v % 2]|lock k[len(r)]; $S; a[len(r)] = a[len(r)] + 1; unlock k[len(r)]|lock k[0]; t = x; $S; x = t + "
     "1; unlock "
     "k[1 - 1]|lock m; t = x; $S; x = t + 1; unlock m|atomic { t = x; $S; x = t + 1 }|atomic { t = x; lock "
     "m; x = t + 1; "
     "unlock m }|lock m; t = x; atomic { unlock m; x = t + 1 }",
     NULL},
    {'S', "$A|$A|call f|for (j in r) { $A }",
     "$K|if $C then $S else $S end|for (j in 0..1) { atomic { $A; if $C then continue end; $A } }|nondet-for "
     "(j in "
     "0..1) { if $C then continue end; $S }|begin var i = t % 2; $S end|begin var d = 0; while d < 2 do $S; "
     "d = d + 1 "
     "end end|deterministic { $S; t = t } assert (true)"},
    {'T', "$S",
     "$K|$K|$S|$S; $S|call g(1)|par { $S } { $A }|par-for (j in r) { $S }|lock m; par { $A } { $A }; unlock "
     "m|par-for (i in 0..1) { $A }"},
    {0}};

static uw_model *parallel_program(uint64_t seed) {
    return program_of(rules, 2 * seed);
}

static uw_ndseq_result *ask(const uw_model *model, uw_ndseq_options options) {
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_ndseq_result *result = uw_ndseq(model, &options, diagnostics);
    if (!result)
        fail_for(model, options.seed, uw_diagnostics_get(diagnostics, 0)->message);
    uw_diagnostics_free(diagnostics);
    return result;
}

static uw_model *sequential_reading(const uw_model *model) {
    const uw_source *source = model->inputs.sources.items[0];
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_model *sequential = uw_model_load_text(source->path, source->text, source->size,
                                              &(uw_load_options){.sequential = true}, diagnostics);
    assert_non_null(sequential);
    uw_diagnostics_free(diagnostics);
    return sequential;
}

static bool has_outcome(const uw_check_result *result, const uw_value *outcome) {
    for (size_t i = 0; i < result->outcome_count; i++)
        if (uw_compare_values(&result->outcomes[i], outcome) == 0)
            return true;
    return false;
}

static void exhaustive_compares_what_check_lists(void **state) {
    (void)state;
    unsigned verdicts[UW_REJECTED] = {0};
    for (uint64_t seed = 0; seed < seeds_to_try(40); seed++) {
        uw_model *model = parallel_program(seed);
        uw_model *other = sequential_reading(model);
        uw_check_options all = {.outcomes = true, .threads = 1, .no_reduce = seed % 2};
        uw_check_result *parallel = check(model, all);
        uw_check_result *sequential = check(other, all);
        uw_ndseq_result *result =
            ask(model, (uw_ndseq_options){.method = UW_NDSEQ_EXHAUSTIVE, .seed = seed, .no_mends = true});
        bool is_included = true;
        for (size_t i = 0; i < parallel->outcome_count; i++)
            is_included &= has_outcome(sequential, &parallel->outcomes[i]);
        verdicts[result->verdict]++;
        REQUIRE((result->verdict == UW_OK) == (is_included && parallel->verdict == UW_OK));
        if (result->verdict == UW_RACE)
            REQUIRE(has_outcome(parallel, result->outcome) && !has_outcome(sequential, result->outcome) &&
                    result->sequential_outcomes.total == sequential->outcome_count);
        else if (result->verdict != UW_OK)
            REQUIRE(uw_verdict_is_violation(parallel->verdict) &&
                    result->parallel->verdict == result->verdict);
        else
            REQUIRE(result->parallel_outcomes.total == parallel->outcome_count);
        uw_ndseq_result_free(result);
        uw_check_result_free(parallel);
        uw_check_result_free(sequential);
        uw_model_free(other);
        uw_model_free(model);
    }
    assert_true(verdicts[UW_OK] >= 10 && verdicts[UW_RACE] >= 5);
}

/* What a proof promises: no race, no deadlock, and no error but those of the sequential reading. */
static void require_proof_holds(const uw_model *model, uint64_t seed, const uw_ndseq_result *truth,
                                const uw_ndseq_result *sampled) {
    REQUIRE(truth->verdict == UW_OK || truth->sequential);
    REQUIRE(truth->verdict != UW_OK || sampled->rearranged == sampled->runs);
}

static void static_and_dynamic_never_contradict_exhaustive(void **state) {
    (void)state;
    static const char *const observed[] = {NULL, "x,y", "z,a,r"};
    unsigned proofs = 0;
    unsigned races = 0;
    for (uint64_t seed = 0; seed < seeds_to_try(200); seed++) {
        bool is_foreign = seed % 8 == 7;
        uw_model *model = is_foreign ? racy_program(2 * seed) : parallel_program(seed + 1000000);
        uw_ndseq_options options = {.observe = is_foreign ? NULL : observed[seed % 3],
                                    .unordered = seed % 2 && !is_foreign ? "r" : NULL,
                                    .runs = 20,
                                    .seed = seed,
                                    .no_mends = true};
        uw_ndseq_result *results[UW_NDSEQ_STATIC + 1] = {0};
        for (options.method = UW_NDSEQ_EXHAUSTIVE; options.method <= UW_NDSEQ_STATIC; options.method++)
            results[options.method] = ask(model, options);
        const uw_ndseq_result *truth = results[UW_NDSEQ_EXHAUSTIVE];
        const uw_ndseq_result *sampled = results[UW_NDSEQ_DYNAMIC];
        REQUIRE(truth->verdict != UW_INCOMPLETE && sampled->verdict != UW_OK);
        REQUIRE(truth->verdict != UW_OK ||
                (sampled->verdict == UW_INCOMPLETE && sampled->explained == options.runs));
        if (results[UW_NDSEQ_STATIC]->verdict == UW_OK)
            require_proof_holds(model, seed, truth, sampled);
        REQUIRE(sampled->verdict != UW_RACE || sampled->cycle_length >= 2);
        proofs += results[UW_NDSEQ_STATIC]->verdict == UW_OK;
        races += sampled->verdict == UW_RACE;
        for (size_t i = 0; i < sizeof results / sizeof *results; i++)
            uw_ndseq_result_free(results[i]);
        uw_model_free(model);
    }
    assert_true(proofs >= 40 && races >= 10);
}

/* A proof must hold even of a program whose other runs fail, which would stop the exhaustive method. */
static void a_proof_is_not_misled(void **state) {
    (void)state;
    unsigned proofs = 0;
    for (uint64_t seed = 0; seed < seeds_to_try(250); seed++) {
        uw_model *model = program_of(devious_rules, 2 * seed);
        uw_ndseq_result *proof = ask(model, (uw_ndseq_options){.method = UW_NDSEQ_STATIC, .seed = seed});
        if (proof->verdict == UW_OK) {
            uw_model *other = sequential_reading(model);
            uw_check_options all = {.outcomes = true, .threads = 1};
            uw_check_result *parallel = check(model, all);
            uw_check_result *sequential = check(other, all);
            for (size_t i = 0; i < parallel->outcome_count; i++)
                REQUIRE(has_outcome(sequential, &parallel->outcomes[i]));
            REQUIRE(parallel->verdict == UW_OK || sequential->verdict != UW_OK);
            proofs++;
            uw_check_result_free(parallel);
            uw_check_result_free(sequential);
            uw_model_free(other);
        }
        uw_ndseq_result_free(proof);
        uw_model_free(model);
    }
    print_message("%u proofs\n", proofs);
    assert_true(proofs >= 30);
}

static void a_twin_ends_as_its_run_does(void **state) {
    (void)state;
    unsigned twins = 0;
    for (uint64_t seed = 0; seed < seeds_to_try(90); seed++) {
        uw_model *model = seed % 3 ? parallel_program(seed + 2000000) : random_program(2 * seed);
        uw_run_result *original = run(
            model, (uw_run_options){.seed = seed, .keep_trail = true, .limit_steps = true, .steps = 2000});
        uw_ndseq_result *result = ask(model, (uw_ndseq_options){.trail = original->trail,
                                                                .seed = seed,
                                                                .memory = 1 << 20,
                                                                .shown_steps = UINT64_MAX,
                                                                .no_mends = true});
        if (result->sequential) {
            const uw_trail *trail = result->sequential->trail;
            uw_run_result *again = run(uw_trail_model(trail), (uw_run_options){.trail = trail});
            REQUIRE(uw_model_is_sequential(uw_trail_model(trail)) && again->verdict == original->verdict);
            REQUIRE(again->verdict != UW_OK || uw_compare_values(&again->globals, &original->globals) == 0);
            uw_run_result_free(again);
        }
        for (uint64_t i = 0; result->origins && result->sequential && i < result->sequential->steps; i++)
            REQUIRE(result->sequential->shown[i].statement.place.line ==
                    result->parallel->shown[result->origins[i]].statement.place.line);
        twins += result->origins != NULL;
        uw_ndseq_result_free(result);
        uw_run_result_free(original);
        uw_model_free(model);
    }
    assert_true(twins >= 30);
}

static void a_mend_removes_the_race(void **state) {
    (void)state;
    unsigned mends = 0;
    for (uint64_t seed = 0; seed < seeds_to_try(30); seed++) {
        uw_model *model = parallel_program(seed + 3000000);
        uw_ndseq_result *result = ask(model, (uw_ndseq_options){.seed = seed});
        for (size_t i = 0; i < result->mend_count; i++, mends++) {
            uw_model *mended = load_text("mended.par", result->mends[i].program);
            uw_ndseq_result *again =
                ask(mended, (uw_ndseq_options){.method = UW_NDSEQ_EXHAUSTIVE, .seed = seed});
            REQUIRE(result->verdict == UW_RACE && again->verdict == UW_OK);
            uw_ndseq_result_free(again);
            uw_model_free(mended);
        }
        uw_ndseq_result_free(result);
        uw_model_free(model);
    }
    assert_true(mends >= 3);
}

/* Around a whole program, a block that compares x fails just when x can end in two ways. */
static void a_block_fails_when_outcomes_differ(void **state) {
    (void)state;
    unsigned failures = 0;
    for (uint64_t seed = 0; seed < seeds_to_try(40); seed++) {
        uw_model *plain = parallel_program(seed + 4000000);
        const char *text = plain->inputs.sources.items[0]->text;
        const char *body = strstr(text, "x = 0");
        char *wrapped = NULL;
        assert_true(asprintf(&wrapped, "%.*s deterministic { %s } assert (x == x')", (int)(body - text), text,
                             body) > 0);
        uw_model *model = load_text("block.par", wrapped);
        uw_check_result *all = check(plain, (uw_check_options){.outcomes = true, .threads = 1});
        uw_check_result *block = check(model, (uw_check_options){.property = "deterministic"});
        bool differs = false;
        for (size_t i = 1; i < all->outcome_count; i++) /* x follows a, q and r */
            differs |= all->outcomes[i].items[3].number != all->outcomes[0].items[3].number;
        REQUIRE(block->verdict == (differs ? UW_NONDETERMINISTIC : UW_OK));
        if (differs)
            REQUIRE(block->counterexample->globals.items[3].number !=
                    block->counterexample->divergence->other->globals.items[3].number);
        failures += differs;
        uw_check_result_free(all);
        uw_check_result_free(block);
        uw_model_free(model);
        uw_model_free(plain);
        free(wrapped);
    }
    assert_true(failures >= 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(exhaustive_compares_what_check_lists),
                                       cmocka_unit_test(static_and_dynamic_never_contradict_exhaustive),
                                       cmocka_unit_test(a_proof_is_not_misled),
                                       cmocka_unit_test(a_twin_ends_as_its_run_does),
                                       cmocka_unit_test(a_mend_removes_the_race),
                                       cmocka_unit_test(a_block_fails_when_outcomes_differ)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
