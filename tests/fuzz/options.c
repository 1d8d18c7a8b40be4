/* Command lines, ours or Spin's: an input has a word on each line. Nothing is run, but a formula of `spin -f`
 * is rewritten. */
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "fuzz.h"
#include "spin/spin.h"

static bool try_spin_words(char *const *words) {
    char *problem = NULL;
    const spin_request *r = parse_spin_words(words, &problem);
    char *claim = !problem && r->formula ? claim_of_formula(r, &problem) : NULL;
    bool is_accepted = !problem;
    REQUIRE(is_accepted ? !claim == !r->formula : *problem && !claim);
    free(claim);
    free(problem);
    free_spin_request();
    return is_accepted;
}

static bool try_words(uw_arena *arena, const char *bytes, size_t size) {
    UW_LIST(char *) words = {0};
    UW_PUSH(arena, words, uw_copy(arena, "unweave", strlen("unweave")));
    for (char *rest = uw_copy(arena, bytes, size); rest;)
        UW_PUSH(arena, words, strsep(&rest, "\n"));
    UW_PUSH(arena, words, NULL);
    const char *problem = NULL;
    const command *c = parse_command((int)words.count - 1, words.items, &problem);
    REQUIRE(problem ? *problem : c->verb || c->help || c->version);
    bool is_accepted = !problem && (c->verb != &spin_verb || try_spin_words(c->words));
    free_command();
    answer_in_json(false);
    return is_accepted;
}

static void seed_lines(fuzz_seeds *seeds) {
    static const char *const lines[] = {
        "check\na.pml\nb.par\n-DN=3\n-I\ndir\n--memory=1.5GiB\n--timeout\n2s\n--store\ntree\n--json",
        "run\n--seed\n7\n--show\nall\n--schedule\n0*4 1\n--\n-m.pml",
        "slice\nm.par\n--at\n3\n--var=x\n--why\n2",
        "help\ntest",
        "spin\n-DN=3\n-UN\n-E-Idir\n-run\n-DSAFETY\n-DVECTORSZ=2048\n-m10000\n-ltl\np\n-Q2\nm.pml",
        "spin\n-t2\n-p\n-g\n-l\n-q3\n-u100\n-k\nm.trail\nm.pml",
        "spin\n-f\n!([] (p -> <> (q U (x > 1))) && X r V s)"};
    fuzz_seed_with_strings(seeds, lines, UW_COUNT(lines));
}

const fuzz_target options_target = {"options", try_words, seed_lines};
