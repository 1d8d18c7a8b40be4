/* LTL: an input is a subject's number and a formula. What parses is translated and checked. */
#include "fuzz.h"

static bool try_formula(uw_arena *arena, const char *bytes, size_t size) {
    if (!size)
        return false;
    const uw_model *model = fuzz_subject_model(fuzz_subject_index(*bytes));
    uw_check_options options = fuzz_small_search();
    options.formula = uw_copy(arena, bytes + 1, size - 1);
    options.fair = *bytes & FUZZ_SUBJECT_COUNT;
    options.no_reduce = true; /* A reduced search would be followed by another, for a shorter trail. */
    uw_check_result *result = fuzz_check(model, options);
    bool is_accepted = result;
    uw_check_result_free(result);
    return is_accepted;
}

static void seed_formulas(fuzz_seeds *seeds) {
    static const char *const formulas[] = {
        "0[] (p -> <> q)",
        "0always (len(c) < N implies eventually ok(0)) && X (r.g[1] == -1 W B[1]@L)",
        "0(A:i == 1 U c?[M,1]) <-> ([] <> enabled(0) V !np_) \\/ _last > 0 /\\ pc_value(0) != _nr_pr",
        "4(x > 0 -> a[x - 1] : 0) weakuntil (timeout release nempty(c)) equivalent next p",
        "1<> (x == 3 and len(q) == 0) || [] (a[p] / 2 \xe2\x89\xa4 1 until not T)",
        "5[] <> p -> <> [] (x % 2 == 1)",
        "3[] <> A@L && <> [] !q -> [] <> (x == 1)",
        "7(p U q) U X X (x V p)",
        "2[] true"};
    fuzz_seed_with_strings(seeds, formulas, UW_COUNT(formulas));
}

const fuzz_target ltl_target = {"ltl", try_formula, seed_formulas};
