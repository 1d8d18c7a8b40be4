/* Property: a reduced search gives the verdict, the outcomes and the unreached statements of the unreduced
 * one, and its own trail replays. `test_reduce_agreement FIRST COUNT [PATTERN]` tries other seeds. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "history/values.h"
#include "reducible.h"
#include "search/checker.h"
#include "sliceable.h"

enum { MOST_STATES = 3000, MOST_MEMORY = 1 << 20 };

static uint64_t first_seed = 1, seed_count = 60;

typedef struct {
    uw_arena arena;
    uw_random random;
    const char *name, *text;
    uw_model *model;
    uint64_t seed;
    unsigned models, held, violated, smaller;
} trial;

static void complain(const trial *t, uw_check_options question, const char *about) {
    fprintf(stderr, "%s\nseed %llu: %s%s%s%s%s%s: %s\n", t->text, (unsigned long long)t->seed,
            question.property ? question.property : "", question.formula ? question.formula : "",
            question.fair ? " --fair" : "", question.ignore_assertions ? " --no-assert" : "",
            question.ignore_deadlocks ? " --no-deadlock" : "", question.outcomes ? " --outcomes" : "", about);
    fail();
}

/* As a method, it is not followed by an unreduced search for a shorter trail. */
static void search_plainly(void *context, uw_checker *checker) {
    (void)context;
    uw_run_search(&checker->search);
}

static bool is_small(void *context, const uw_progress *progress) {
    (void)context;
    return progress->states < (uint64_t)MOST_STATES * 10 &&
           progress->transitions < (uint64_t)MOST_STATES * 100 && progress->seconds < 1;
}

static uw_check_result *ask(const trial *t, uw_check_options question, bool reduces) {
    const uw_method method = {.search = search_plainly};
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    question.no_reduce = !reduces;
    question.threads = 1;
    question.engine = UW_ENGINE_INTERPRETER;
    question.memory = reduces ? MOST_MEMORY * 8 : MOST_MEMORY;
    question.progress = reduces ? NULL : is_small;
    uw_check_result *result = uw_check_by(t->model, &question, &method, diagnostics);
    if (!result)
        complain(t, question,
                 uw_diagnostics_get(diagnostics, uw_diagnostics_count(diagnostics) - 1)->message);
    uw_diagnostics_free(diagnostics);
    return result;
}

static const char *find_difference(const uw_check_result *whole, const uw_check_result *reduced) {
    if (whole->unreached_count != reduced->unreached_count)
        return "other statements are unreached";
    if (whole->outcome_count != reduced->outcome_count)
        return "there are fewer outcomes";
    for (size_t i = 0; i < whole->outcome_count; i++)
        if (uw_compare_values(&whole->outcomes[i], &reduced->outcomes[i]) != 0)
            return "the outcomes differ";
    return NULL;
}

/* With `is_exact`, only one kind of violation is possible. Returns the verdict; incomplete if it is too big.
 */
static uw_verdict expect_same(trial *t, uw_check_options question, bool is_exact) {
    uw_check_result *whole = ask(t, question, false);
    uw_verdict wanted = whole->limit && whole->limit != UW_LIMIT_UNSUPPORTED ? UW_INCOMPLETE : whole->verdict;
    if (wanted == UW_INCOMPLETE && whole->limit != UW_LIMIT_UNSUPPORTED) {
        uw_check_result_free(whole);
        return wanted;
    }
    uw_check_result *reduced = ask(t, question, true);
    uw_verdict found = reduced->verdict;
    if (found != wanted && (is_exact || !uw_verdict_is_violation(found) || !uw_verdict_is_violation(wanted)))
        complain(t, question,
                 uw_format(&t->arena, "%s, not %s", uw_verdict_name(found), uw_verdict_name(wanted)));
    if (find_difference(whole, reduced))
        complain(t, question, find_difference(whole, reduced));
    t->held += wanted == UW_OK;
    t->violated += uw_verdict_is_violation(wanted);
    t->smaller += wanted == UW_OK && reduced->totals.states < whole->totals.states;
    bool is_large = whole->totals.states > MOST_STATES;
    uw_check_result_free(whole);
    uw_check_result_free(reduced);
    return is_large ? UW_INCOMPLETE : wanted;
}

static bool toss(trial *t) {
    return uw_random_up_to(&t->random, 1);
}

/* Each % becomes one of the first `choices` atoms, or as likely one of the first five. */
static const char *fill_in(trial *t, const char *pattern, const char *const *atoms, size_t choices) {
    uw_text text = {.arena = &t->arena};
    for (const char *at = pattern; *at; at++) {
        if (*at == '%')
            uw_text_add(&text, atoms[uw_random_up_to(&t->random, choices > 5 && toss(t) ? choices - 1 : 4)]);
        else
            uw_text_append(&text, at, 1);
    }
    return text.bytes;
}

#define ANY_OF(t, list) (list)[uw_random_up_to(&(t)->random, UW_COUNT(list) - 1)]

static const char *random_claim(trial *t, bool is_promela) {
    static const char *const atoms[] = {"a == 0",  "a == 1",   "b != 1",    "a == b",         "b == 2",
                                        "P0@here", "!P0@here", "P0:l == 1", "len(q[1]) == 0", "_nr_pr > 1"};
    static const char *const formulas[] = {
        "[] <> (%) || [] (%)", "<> [] (% && %)", "[] ((%) -> <> (%))",           "(%) U [] (%)",
        "[] ((%) -> X (%))",   "<> (!(%) && %)", "[] ((%) -> ((%) W (a == 2)))", "[] <> (%) -> [] <> (%)"};
    static const char *const claims[] = {
        "do :: true :: % -> break od; accept: do :: % od", "do :: true :: % -> break od; skip; %",
        "do :: % :: else -> break od; accept: do :: atomic { % -> assert(b != 2) } od",
        "do :: a != 1 :: a == 1 -> break od; if :: a != 1 :: a == 1 -> accept: do :: true od fi",
        "do :: true :: % -> break od; do :: true :: !(%) -> break od"};
    bool is_never = is_promela && toss(t) && toss(t);
    const char *pattern = is_never ? ANY_OF(t, claims) : ANY_OF(t, formulas);
    const char *body = fill_in(t, pattern, atoms, is_promela ? UW_COUNT(atoms) : 5);
    return is_promela ? uw_format(&t->arena, "%s { %s }\n", is_never ? "never" : "ltl f", body) : body;
}

static bool load(trial *t, const char *text) {
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_model_free(t->model);
    t->text = text;
    t->model = uw_model_load_text(t->name, text, strlen(text), NULL, diagnostics);
    uw_diagnostics_free(diagnostics);
    return t->model != NULL;
}

static void try_claims(trial *t, const char *program, bool is_promela) {
    if (strstr(program, "progress"))
        expect_same(t, (uw_check_options){.property = "progress", .fair = toss(t)}, false);
    for (int i = 0; i < 2; i++) {
        const char *claim = random_claim(t, is_promela);
        uw_check_options question = {.property = !is_promela     ? NULL
                                                 : *claim == 'l' ? "ltl:f"
                                                                 : "never",
                                     .formula = is_promela ? NULL : claim,
                                     .fair = toss(t)};
        if (!is_promela || load(t, uw_format(&t->arena, "%s%s", program, claim)))
            expect_same(t, question, false);
    }
}

static void try_program(trial *t, const char *program, bool is_promela) {
    if (!load(t, program))
        return;
    uw_check_options question = {.property = "safety", .ignore_assertions = true, .ignore_deadlocks = true};
    uw_verdict verdict = expect_same(t, question, false);
    if (verdict == UW_INCOMPLETE)
        return;
    t->models++;
    question.ignore_assertions = toss(t);
    question.ignore_deadlocks = !question.ignore_assertions;
    if (verdict == UW_OK)
        expect_same(t, question, true);
    question.outcomes = true;
    if (toss(t))
        expect_same(t, question, false);
    try_claims(t, program, is_promela);
}

static void try_language(const char *name, bool is_promela) {
    trial t = {.name = name};
    for (t.seed = first_seed; t.seed < first_seed + seed_count; t.seed++) {
        t.random = (uw_random){t.seed};
        try_program(&t,
                    t.seed % 8 ? (is_promela ? reducible_promela : reducible_par)(&t.arena, t.seed)
                               : (is_promela ? sliceable_promela : sliceable_par)(&t.arena, t.seed,
                                                                                  t.seed / 8 % PROBES),
                    is_promela);
        uw_arena_free(&t.arena);
    }
    uw_model_free(t.model);
    print_message("%u models: %u properties held, %u of them on fewer states, and %u were violated\n",
                  t.models, t.held, t.smaller, t.violated);
    assert_true(t.models >= seed_count / 2 && t.smaller >= seed_count / 2 && t.violated >= seed_count / 4);
}

static void promela_agrees(void **state) {
    (void)state;
    try_language("m.pml", true);
}

static void par_agrees(void **state) {
    (void)state;
    try_language("m.par", false);
}

/* ---- Failures, which count only while the claim follows the run ---- */

static const char *random_steps(trial *t) {
    static const char *const steps[] = {
        "l = 1", "l = 0",    "l++; l--",  "skip; skip",      "a = 1",           "a = 2",         "a = 0",
        "b = l", "c!l; c?l", "l = 1 / l", "b = 1 / (a - 2)", "a = 2; b = e[a]", "assert(l != 1)"};
    uw_text text = {.arena = &t->arena};
    for (uint64_t left = 2 + uw_random_up_to(&t->random, 3); left; left--)
        uw_text_add(&text, uw_format(&t->arena, "%s; ", ANY_OF(t, steps)));
    return text.bytes;
}

/* None of these can be violated but by a failure, once cycles are ignored. */
static const char *random_watcher(trial *t) {
    static const char *const atoms[] = {"a == 0", "a != 1", "a != 2", "b == 0", "a == b", "e[a] == 0"};
    static const char *const watchers[] = {"never { do :: % od }",
                                           "never { %; %; do :: true od }",
                                           "never { true; %; %; do :: % od }",
                                           "never { a == 0; a == 0; a == 0; do :: true od }",
                                           "never { do :: % :: % -> break od; do :: % od }",
                                           "never { do :: % :: else -> break od; %; do :: true od }",
                                           "never { true; true; if :: e[a] :: else fi; do :: true od }",
                                           "ltl f { <> !(%) }",
                                           "ltl f { <> (!(%) && <> !(%)) }",
                                           "ltl f { <> !(%) || <> [] (%) }"};
    return fill_in(t, ANY_OF(t, watchers), atoms, UW_COUNT(atoms));
}

static void failures_under_claims_agree(void **state) {
    (void)state;
    enum { MODELS_A_SEED = 6 };
    trial t = {.name = "m.pml"};
    unsigned met = 0;
    unsigned dropped = 0;
    for (t.seed = first_seed; t.seed < first_seed + seed_count; t.seed++) {
        t.random = (uw_random){t.seed};
        for (int i = 0; i < MODELS_A_SEED; i++) {
            const char *first = random_steps(&t);
            const char *second = toss(&t) ? random_steps(&t) : "skip";
            const char *watcher = random_watcher(&t);
            assert_true(load(&t, uw_format(&t.arena,
                                           "byte a, b, e[2];\n"
                                           "active proctype P() { byte l; chan c = [1] of { byte }; %s }\n"
                                           "active proctype Q() { byte l; chan c = [1] of { byte }; %s }\n%s",
                                           first, second, watcher)));
            uw_check_options question = {.property = "safety", .ignore_assertions = toss(&t)};
            bool can_fail = expect_same(&t, question, false) != UW_OK;
            question.property = *watcher == 'l' ? "ltl:f" : "never";
            question.claims_assert = question.ignore_cycles = true;
            bool fails = expect_same(&t, question, false) != UW_OK;
            met += can_fail && fails;
            dropped += can_fail && !fails;
        }
        uw_arena_free(&t.arena);
    }
    uw_model_free(t.model);
    print_message("claims met %u failures, and dropped the runs to %u\n", met, dropped);
    assert_true(met >= seed_count / 2 && dropped >= seed_count / 8);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(promela_agrees), cmocka_unit_test(par_agrees),
                                       cmocka_unit_test(failures_under_claims_agree)};
    if (argc > 3)
        cmocka_set_test_filter(argv[3]);
    if (argc >= 3) {
        first_seed = strtoull(argv[1], NULL, 10);
        seed_count = strtoull(argv[2], NULL, 10);
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
