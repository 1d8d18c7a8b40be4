/* Property: a faithful slice of a program with no runtime error has the program's verdict, and a run that
 * violates the slice can be extended to one that violates the program.
 * `test_slice_agreement FIRST COUNT [PATTERN]` tries other seeds. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "search/sliced.h"
#include "sliceable.h"

enum {
    MOST_MEMORY = 6 << 20,
    MOST_STATES = 20000,
    MOST_SECONDS = 2 /* few states may have many transitions */
};

static uint64_t first_seed = 1, seed_count = 50;

typedef struct {
    uw_arena arena;
    uw_random random;
    const char *name, *text;
    uw_model *model;
    uint64_t seed;
    unsigned held, violated, smaller, lifted;
} trial;

static void complain(const trial *t, const char *about, const char *slice) {
    fprintf(stderr, "seed %llu: %s\n%s\n---- the slice ----\n%s\n", (unsigned long long)t->seed, about,
            t->text, slice);
    fail();
}

static uw_check_result *check_whole(const uw_model *model, uw_check_options options) {
    options.no_reduce = options.ignore_deadlocks = true;
    options.threads = 1;
    options.memory = MOST_MEMORY;
    return check(model, options);
}

static uw_verdict verdict_of(const uw_model *model, uw_check_options options) {
    uw_check_result *result = check_whole(model, options);
    uw_verdict verdict = result->verdict;
    uw_check_result_free(result);
    return verdict == UW_CLAIM ? UW_CYCLE : verdict; /* One run may show both. */
}

static uw_slice_result *slice_of(const trial *t, uw_slice_options options) {
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_slice_result *slice = uw_slice(t->model, &options, diagnostics);
    const char *last =
        slice ? "" : uw_diagnostics_get(diagnostics, uw_diagnostics_count(diagnostics) - 1)->message;
    if (!slice && !strstr(last, "has no statement") && !strstr(last, "uses no variable"))
        complain(t, last, "");
    uw_diagnostics_free(diagnostics);
    return slice;
}

static uw_verdict verdict_of_slice(const trial *t, const uw_slice_result *slice, uw_check_options question) {
    uw_model *model = load_text(t->name, slice->program);
    uw_verdict verdict = verdict_of(model, question);
    uw_model_free(model);
    return verdict;
}

static void expect_same_in_check(trial *t, uw_check_options question, uw_verdict wanted) {
    uw_sliced_check sliced = {.model = t->model, .property = question.property};
    question.threads = 1;
    question.memory = (uint64_t)MOST_MEMORY * 8;
    uw_prepare_slice(&sliced);
    uw_search_slice(&sliced, &question);
    if (!sliced.is_settled || (sliced.verdict == UW_CLAIM ? UW_CYCLE : sliced.verdict) != wanted)
        complain(t,
                 uw_format(&t->arena, "check of %s%s on the slice gives %s, not %s", question.property,
                           question.fair ? " (fair)" : "",
                           sliced.is_settled ? uw_verdict_name(sliced.verdict) : "nothing",
                           uw_verdict_name(wanted)),
                 sliced.cut.text);
    t->lifted += sliced.run != NULL;
    uw_sliced_check_free(&sliced);
}

static void expect_same(trial *t, uw_slice_options criteria, uw_check_options question) {
    uw_verdict wanted = verdict_of(t->model, question);
    uw_slice_result *slice = wanted == UW_INCOMPLETE ? NULL : slice_of(t, criteria);
    if (!slice)
        return;
    uw_verdict found = verdict_of_slice(t, slice, question);
    if (found != wanted && found != UW_INCOMPLETE)
        complain(t,
                 uw_format(&t->arena, "%s%s%s is %s, but on the slice %s",
                           question.property ? question.property : "",
                           question.formula ? question.formula : "", question.fair ? " (fair)" : "",
                           uw_verdict_name(wanted), uw_verdict_name(found)),
                 slice->program);
    t->held += wanted == UW_OK;
    t->violated += wanted != UW_OK;
    t->smaller += slice->kept_statements < slice->statements;
    uw_slice_result_free(slice);
    if (question.property)
        expect_same_in_check(t, question, wanted);
}

/* Whatever else a slice is for, it invents no failure, and keeps the values of the variables asked for. */
static void try_other_criteria(trial *t, unsigned probe) {
    static const char *const names[] = {"a", "b", "n", "l", "k"};
    uint32_t lines = 1;
    for (const char *at = t->text; *at; at++)
        lines += *at == '\n';
    uint32_t line = 1 + (uint32_t)uw_random_up_to(&t->random, lines - 1);
    bool by_line = uw_random_up_to(&t->random, 1);
    uw_slice_options criteria = {.lines = &line,
                                 .line_count = by_line,
                                 .variables = &names[uw_random_up_to(&t->random, UW_COUNT(names) - 1)],
                                 .variable_count = !by_line,
                                 .forward = uw_random_up_to(&t->random, 1),
                                 .why = line};
    uw_slice_result *slice = slice_of(t, criteria);
    uw_check_options safety = {.property = "safety"};
    uw_verdict found = slice ? verdict_of_slice(t, slice, safety) : UW_OK;
    if (uw_verdict_is_violation(found) && found != verdict_of(t->model, safety))
        complain(t, "the slice invents a failure", slice->program);
    uw_slice_result_free(slice);
    criteria.loose = criteria.no_self_parallel = true;
    uw_slice_result_free(slice_of(t, criteria)); /* It must load. */
    criteria = (uw_slice_options){.variables = names, .variable_count = 2};
    expect_same(
        t, criteria,
        (uw_check_options){.formula = uw_format(&t->arena, "[] (a != %u || b != %u)", probe / 3, probe % 3)});
}

static const char *random_claim(trial *t, bool is_promela) {
    static const char *const atoms[] = {"a == 0", "a == 1",  "b != 1",  "a == b",
                                        "b == 2", "P0@here", "!P0@here"};
    static const char *const claims[] = {
        "ltl f { [] <> (%s) || [] (%s) }",
        "ltl f { <> [] (%s && %s) }",
        "ltl f { [] ((%s) -> <> (%s)) }",
        "ltl f { (%s) U [] (%s) }",
        "ltl f { [] ((%s) -> X (%s)) }",
        "ltl f { X X X (%s) || X X (%s) }",
        "never { do :: true :: %s -> break od; accept: do :: %s od }",
        "never { do :: true :: %s -> break od; skip; %s }",
        "never { do :: %s :: else -> break od; accept: do :: atomic { %s -> assert(b != 2) } od }"};
    uint64_t last = UW_COUNT(atoms) - (is_promela ? 1 : 3);
    const char *one = atoms[uw_random_up_to(&t->random, last)];
    const char *other = atoms[uw_random_up_to(&t->random, last)];
    uw_text text = {.arena = &t->arena};
    for (const char *at = claims[uw_random_up_to(&t->random, is_promela ? UW_COUNT(claims) - 1 : 5)]; *at;
         at++) {
        if (*at == '%') {
            uw_text_add(&text, one);
            one = other;
            at++;
        } else {
            uw_text_append(&text, at, 1);
        }
    }
    return text.bytes;
}

static void try_claim(trial *t, const char *program, bool is_promela) {
    const char *claim = random_claim(t, is_promela);
    uw_check_options question = {.fair = uw_random_up_to(&t->random, 1)};
    t->text = is_promela ? uw_format(&t->arena, "%s%s\n", program, claim) : program;
    t->model = load_text(t->name, t->text);
    if (is_promela) {
        question.property = strstr(program, "progress") && uw_random_up_to(&t->random, 1) ? "progress"
                            : *claim == 'l'                                               ? "ltl:f"
                                                                                          : "never";
    } else {
        claim = strchr(claim, '{') + 1;
        question.formula = uw_copy(&t->arena, claim, strlen(claim) - 1);
    }
    expect_same(t, (uw_slice_options){.property = question.property, .formula = question.formula}, question);
    uw_model_free(t->model);
}

static bool is_fit(const trial *t, const char *text) {
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_model *model = uw_model_load_text(t->name, text, strlen(text), NULL, diagnostics);
    uw_check_result *result = model ? check_whole(model, (uw_check_options){.property = "safety",
                                                                            .ignore_assertions = true,
                                                                            .timeout = MOST_SECONDS})
                                    : NULL;
    bool fit = result && result->verdict == UW_OK && result->totals.states < MOST_STATES;
    uw_check_result_free(result);
    uw_model_free(model);
    uw_diagnostics_free(diagnostics);
    return fit;
}

static void try_language(const char *name, const char *(*generate)(uw_arena *, uint64_t, unsigned)) {
    trial t = {.name = name};
    for (t.seed = first_seed; t.seed < first_seed + seed_count; t.seed++) {
        t.random = (uw_random){t.seed};
        unsigned probes = is_fit(&t, generate(&t.arena, t.seed, 0)) ? PROBES : 0;
        for (unsigned probe = t.seed % 2; probe < probes; probe += 2) {
            const char *program = t.text = generate(&t.arena, t.seed, probe);
            t.model = load_text(name, program);
            expect_same(&t, (uw_slice_options){0}, (uw_check_options){.property = "safety"});
            try_other_criteria(&t, probe);
            uw_model_free(t.model);
            try_claim(&t, program, generate == sliceable_promela);
        }
        uw_arena_free(&t.arena);
    }
    print_message("%u held, %u violated, %u smaller, %u lifted\n", t.held, t.violated, t.smaller, t.lifted);
    assert_true(t.held >= seed_count && t.violated >= seed_count && t.smaller >= seed_count &&
                t.lifted >= seed_count / 2);
}

static void promela_slices_agree(void **state) {
    (void)state;
    try_language("m.pml", sliceable_promela);
}

static void par_slices_agree(void **state) {
    (void)state;
    try_language("m.par", sliceable_par);
}

/* Its branches are no threads, so the slice would not know that one sees what another has written. */
static void the_sequential_reading_is_refused(void **state) {
    (void)state;
    static const char text[] = "par { x = 1 } { assert x == 0 }";
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_model *model =
        uw_model_load_text("m.par", text, strlen(text), &(uw_load_options){.sequential = true}, diagnostics);
    assert_non_null(model);
    assert_null(uw_slice(model, &(uw_slice_options){0}, diagnostics));
    assert_non_null(strstr(uw_diagnostics_get(diagnostics, 0)->message, "parallel reading"));
    uw_model_free(model);
    uw_diagnostics_free(diagnostics);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(promela_slices_agree),
                                       cmocka_unit_test(par_slices_agree),
                                       cmocka_unit_test(the_sequential_reading_is_refused)};
    if (argc > 3)
        cmocka_set_test_filter(argv[3]);
    if (argc >= 3) {
        first_seed = strtoull(argv[1], NULL, 10);
        seed_count = strtoull(argv[2], NULL, 10);
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
