/* The debugger's commands: an input is a subject's number and a script. */
#include "console/console.h"

#include "fuzz.h"

typedef struct {
    console console; /* first: it is the debugger's context */
    double deadline;
} timed_console;

static bool keep_going(void *context) {
    return fuzz_is_in_time(&((timed_console *)context)->deadline);
}

static bool try_script(uw_arena *arena, const char *bytes, size_t size) {
    if (!size)
        return false;
    fuzz_write_subjects(arena);
    fuzz_write("script", bytes + 1, size - 1);
    REQUIRE(freopen("script", "r", stdin));
    const uw_model *model = fuzz_subject_model(fuzz_subject_index(*bytes));
    timed_console timed = {.deadline = fuzz_deadline()};
    console *c = &timed.console;
    open_console(c, stdout);
    c->options =
        (uw_debug_options){.seed = 1, .print = show_output, .keep_going = keep_going, .context = &timed};
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    c->debugger = uw_debug_open(model, &c->options, diagnostics);
    REQUIRE(fuzz_conclude(diagnostics, c->debugger));
    obey_line(c, (char[]){"info program"});
    bool is_understood = converse(c);
    close_console(c);
    return is_understood;
}

static void seed_scripts(fuzz_seeds *seeds) {
    static const char *const scripts[] = {
        "0break L if x == 0\nwatch a[0]\ndisplay r\ncontinue\ninfo locals\ninfo channels\nbt all\nlist\n"
        "rc\ninfo breakpoints\ndelete 1\nundisplay\n",
        "0step 6\nset r.g[1] = x + 2\nprint c\nhistory r.g\nwhy a[0]\ntrace all\nrollback spawn 1\nredo step "
        "3\n"
        "save all t.uwt\nreload e.pml\ngoto end\n",
        "0schedule manual\nc\nmoves\ntake 0*2\nthread 1\nforget\nschedule random 3\nuntil "
        "E\nrun\nexplain\nwhy\n"
        "rollback send c\nannotate\ninvert\ninfo store\n",
        "1break f\nc\nc\nup\ndown\nframe 1\nprint i\nfinish\nnext 2\nrn\nrf\nannotate paths copies\ninfo "
        "locks\n"
        "rollback write y\nhelp set\nquit\n",
        "1c\nview sequential x,a\nb m.par:5\nwatch x\nrs 4\nview parallel\ninvert copies\ninfo store\nset x "
        "= 9\nreload\n",
        "2step 3\ninfo threads\ninfo locks\nrollback 0.2\nredo 0.2\nc\nwhy\nexplain\n",
        "3step 20\nhistory p\ngoto 3\nset x = 1\ngoto end\ntrace 5\nlist all\n"};
    fuzz_seed_with_strings(seeds, scripts, UW_COUNT(scripts));
}

const fuzz_target console_target = {"console", try_script, seed_scripts};
