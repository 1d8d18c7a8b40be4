/* The three languages: an input is a program. What loads is compiled, run, replayed and reversed, and
 * sometimes checked. */
#include <string.h>

#include "fuzz.h"

enum { ONE_CHECKED_IN = 4 }; /* A search costs as much as many runs. */

static uw_verdict safety_of(const uw_model *model, bool no_reduce) {
    uw_check_options options = fuzz_small_search();
    options.property = "safety";
    options.no_reduce = no_reduce;
    uw_check_result *result = fuzz_check(model, options);
    uw_verdict verdict = result ? result->verdict : UW_REJECTED;
    uw_check_result_free(result);
    return verdict;
}

/* An "ok" must be true of the run, and of the search without reductions. */
static void compare_verdicts(const uw_model *model, const uw_run_result *run) {
    if (safety_of(model, false) == UW_OK)
        REQUIRE(!uw_verdict_is_violation(run->verdict) && !uw_verdict_is_violation(safety_of(model, true)));
}

static bool try_program(const char *name, const char *bytes, size_t size, bool sequential) {
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_model *model =
        uw_model_load_text(name, bytes, size, &(uw_load_options){.sequential = sequential}, diagnostics);
    if (!fuzz_conclude(diagnostics, model))
        return false;
    uw_run_result *run =
        fuzz_run(model, (uw_run_options){.seed = 1, .keep_trail = true, .show_success = true});
    if (run)
        fuzz_retrace(model, run);
    if (run && size % ONE_CHECKED_IN == 0)
        compare_verdicts(model, run);
    uw_run_result_free(run);
    uw_model_free(model);
    return true;
}

/* It has one file to include. */
static bool try_promela(uw_arena *arena, const char *bytes, size_t size) {
    (void)arena;
    static const char header[] = "#ifndef H\n#define H(x) x##1\nbyte included;\n#endif\n";
    if (memmem(bytes, size, "include", 7))
        fuzz_write("h", header, sizeof header - 1);
    return try_program("m", bytes, size, false);
}

static bool try_par(uw_arena *arena, const char *bytes, size_t size) {
    (void)arena;
    return try_program("m.par", bytes, size, false) && try_program("m.par", bytes, size, true);
}

static bool try_pv(uw_arena *arena, const char *bytes, size_t size) {
    (void)arena;
    return try_program("m.pv", bytes, size, false);
}

static void seed_promela(fuzz_seeds *seeds) {
    static const char *const directives[] = {
        "#include \"h\"\n#define S(a, ...) #a, __VA_ARGS__\n#if defined(H) && 1 << 2 > 'a' ? 0 : 1\n"
        "init { byte H(v) = __LINE__; printf(S(%d, v1)) }\n#elif 0\n#error no\n#else\n#undef H\n#endif\n"};
    fuzz_seed_with_strings(seeds, directives, UW_COUNT(directives));
    fuzz_seed_with_files(seeds, "{examples,tests/cases/*,tests/cli/slices}/*.pml");
}

static void seed_par(fuzz_seeds *seeds) {
    fuzz_seed_with_files(seeds, "{examples,examples/*,tests/cases/*,tests/cli/slices}/*.par");
}

static void seed_pv(fuzz_seeds *seeds) {
    fuzz_seed_with_files(seeds, "{examples,tests/cases/*}/*.pv");
}

const fuzz_target promela_target = {"promela", try_promela, seed_promela};
const fuzz_target par_target = {"par", try_par, seed_par};
const fuzz_target pv_target = {"pv", try_pv, seed_pv};
