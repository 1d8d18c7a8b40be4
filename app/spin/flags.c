/* The tables of Spin's and pan's flags, and the parsing that they drive. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "spin/spin.h"

static spin_request given;

/* A row's `least`: whose flag it is. Those after -run are pan's, and many letters mean something else there.
 */
enum { SPIN, PAN };

/* A row's `most`: what it does to its `field`. */
enum {
    SETS,      /* a bool */
    NUMBER,    /* an optional_count */
    WORD,      /* a string */
    ADDS,      /* to a word_list */
    UNDEFINES, /* takes from one */
    HIDES,     /* a queue */
    SWITCH,    /* sets the switch that its value names */
    IGNORED,
    REFUSED /* the help says what to do instead */
};

/* A value is attached to its flag, unless its name starts with a space. It is a number if its name is N, and
 * may be left out if that is in brackets. */
#define ROW(owner, name, value, effect, field, help) \
    { name, value, RAW, (void *)(field), help, owner, effect }
#define AFTER(name, value, effect, field, help) ROW(PAN, name, value, effect, field, "after -run: " help)
#define IGNORE(owner, name, value) ROW(owner, name, value, IGNORED, NULL, NULL)
#define REFUSE(owner, name, value, advice) ROW(owner, name, value, REFUSED, NULL, advice)

const option spin_options[] = {
    ROW(SPIN, "-run", NULL, SETS, &given.searches, "search for errors; the flags that follow are pan's"),
    ROW(SPIN, "-search", NULL, SETS, &given.searches, "the same"),
    ROW(SPIN, "-a", NULL, SETS, &given.generates,
        "check the syntax, and write a pan.c that runs that search"),
    ROW(SPIN, "-t", "[N]", NUMBER, &given.trail_number,
        "replay FILE.trail, or FILEN.trail, instead of simulating"),
    ROW(SPIN, "-k", " TRAIL", WORD, &given.trail, "replay this trail"),
    ROW(SPIN, "-D", "NAME[=VALUE]", ADDS, &given.defines, "define a Promela macro"),
    ROW(SPIN, "-U", "NAME", UNDEFINES, &given.defines, "undo that"),
    ROW(SPIN, "-E-I", "DIR", ADDS, &given.include_dirs, "look here too for an #include"),
    ROW(SPIN, "-N", " FILE", WORD, &given.claim_file, "add the claim in this file"),
    ROW(SPIN, "-f", " FORMULA", WORD, &given.formula,
        "add, or with no FILE print, a claim that this never holds"),
    ROW(SPIN, "-F", " FILE", WORD, &given.formula_file, "the same for the formula in this file"),
    ROW(SPIN, "-n", "[N]", NUMBER, &given.seed, "the simulation's seed (default: a new one)"),
    ROW(SPIN, "-h", NULL, SETS, &given.shows_seed, "print that seed at the end"),
    ROW(SPIN, "-i", NULL, SETS, &given.is_interactive, "ask for each choice"),
    ROW(SPIN, "-u", "N", NUMBER, &given.most_steps, "stop after N steps"),
    ROW(SPIN, "-j", "N", NUMBER, &given.display.skipped, "show no step before the Nth"),
    ROW(SPIN, "-p", NULL, SETS, &given.display.steps, "show each step"),
    ROW(SPIN, "-g", NULL, SETS, &given.display.globals, "with -p, show the globals that it changes"),
    ROW(SPIN, "-l", NULL, SETS, &given.display.locals, "likewise the locals; and those of the last state"),
    ROW(SPIN, "-w", NULL, SETS, &given.display.everything, "show the unchanged ones too"),
    ROW(SPIN, "-s", NULL, SETS, &given.display.sends, "show each send"),
    ROW(SPIN, "-r", NULL, SETS, &given.display.receives, "show each receive"),
    ROW(SPIN, "-c", NULL, SETS, &given.display.columns, "show both, with a column for each process"),
    ROW(SPIN, "-q", "N", HIDES, given.display.hidden_queues, "leave out queue N"),
    ROW(SPIN, "-T", NULL, SETS, &given.display.no_indent, "do not indent what the model prints"),
    ROW(SPIN, "-b", NULL, SETS, &given.display.no_printf, "do not show it at all"),
    ROW(SPIN, "-B", NULL, SETS, &given.display.no_last_state, "do not show the last state"),
    ROW(SPIN, "-V", NULL, SETS, &given.version, "print the version"),
    AFTER("-a", NULL, SETS, &given.pan.acceptance, "look for acceptance cycles too"),
    AFTER("-l", NULL, SETS, &given.pan.non_progress, "look for non-progress cycles instead"),
    AFTER("-f", NULL, SETS, &given.pan.fair, "count only weakly fair cycles"),
    AFTER("-ltl", " NAME", WORD, &given.pan.claim, "check this formula or never claim (default: the first)"),
    AFTER("-N", " NAME", WORD, &given.pan.claim, "the same"),
    AFTER("-E", NULL, SETS, &given.pan.no_end_states, "do not count an invalid end state as an error"),
    AFTER("-A", NULL, SETS, &given.pan.no_assertions, "go on past assertions that fail"),
    AFTER("-n", NULL, SETS, &given.pan.no_unreached, "do not list unreached statements"),
    AFTER("-Q", "N", NUMBER, &given.pan.minutes, "stop after N minutes"),
    AFTER("-c", "[N]", NUMBER, &given.pan.errors, "accepted, but only the first error is reported"),
    AFTER("-e", NULL, SETS, &given.pan.numbers_trails, "likewise, and its trail is FILE1.trail"),
    AFTER("-t", "SUFFIX", WORD, &given.pan.trail_suffix, "name the trail FILE.SUFFIX"),
    AFTER("-x", NULL, SETS, &given.pan.keeps_old_trail, "do not replace a trail"),
    AFTER("-m", "[N]", IGNORED, NULL, "ignored: there is no limit of depth"),
    AFTER("-w", "[N]", IGNORED, NULL, "ignored: the table grows by itself"),
    AFTER("-D", "SWITCH", SWITCH, NULL, "one of pan's, such as SAFETY, NOCLAIM, NP, NOREDUCE or BITSTATE"),
    AFTER("-safety", NULL, SETS, &given.pan.safety, "-DSAFETY: look for no cycles"),
    AFTER("-noclaim", NULL, SETS, &given.pan.no_claim, "-DNOCLAIM: ignore formulas and never claims"),
    AFTER("-noreduce", NULL, SETS, &given.pan.no_reduce, "-DNOREDUCE: store every state"),
    AFTER("-bitstate", NULL, SETS, &given.pan.bitstate, "-DBITSTATE: a lossy search, which proves nothing"),
    {0}};

#define NO_LOSS "sends to a full channel always block here; model the loss with 'if :: c!m :: full(c) fi'"
#define INNER_FIRST "the outermost 'unless' always comes first here; nest them the other way round"
#define PID_ORDER "processes always start in the order of the text; reorder them there"
#define NO_TABLES "there is no verifier whose tables could be printed; 'unweave debug' shows a model's steps"
#define NO_PAN_REPLAY "replay with 'unweave spin -t -p FILE'"
#define NO_C "embedded C is not supported; that needs Spin itself"

/* --help leaves these out. */
static const option rare_options[] = {
    ROW(SPIN, "-pan", " SNAPSHOT", WORD, &given.snapshot, NULL),
    ROW(SPIN, "-replay", NULL, NUMBER, &given.trail_number, NULL),
    ROW(SPIN, "-v", NULL, SETS, &given.display.steps, NULL),
    ROW(SPIN, "-X", NULL, SETS, &given.tells_status, NULL),
    ROW(SPIN, "-E-D", "NAME", ADDS, &given.defines, NULL),
    IGNORE(SPIN, "-o1", NULL),
    IGNORE(SPIN, "-o2", NULL),
    IGNORE(SPIN, "-o3", NULL),
    IGNORE(SPIN, "-o4", NULL),
    IGNORE(SPIN, "-o5", NULL),
    IGNORE(SPIN, "-simulate", NULL),
    REFUSE(SPIN, "-o6", NULL, "priorities follow the rules of Spin 6.2 and later; leave it out"),
    REFUSE(SPIN, "-o7", NULL, "a line's end can always stand for a semicolon; leave it out"),
    REFUSE(SPIN, "-O", NULL, "scopes follow the rules of Spin 5.3 and later; leave it out"),
    REFUSE(SPIN, "-m", NULL, NO_LOSS),
    REFUSE(SPIN, "-J", NULL, INNER_FIRST),
    REFUSE(SPIN, "-A", NULL, "use 'unweave slice FILE'"),
    REFUSE(SPIN, "-M", NULL, "draw a run with 'unweave view TRAIL --svg PATH'"),
    REFUSE(SPIN, "-d", NULL,
           "there is no table of symbols to print; 'unweave debug FILE' shows the variables"),
    REFUSE(SPIN, "-C", NULL, "see who uses which channel with -c, or with 'unweave view FILE'"),
    REFUSE(SPIN, "-e", NULL, "claims are checked one at a time; join the formulas with && instead"),
    REFUSE(SPIN, "-L", NULL, "claims are checked one at a time; join the formulas with && instead"),
    REFUSE(SPIN, "-I", "[DIR]",
           "to see the expanded text, use 'cpp FILE'; for a folder of includes, use -E-IDIR"),
    REFUSE(SPIN, "-E", "[FLAG]", "the preprocessor is built in, and takes only -D, -U, -E-D and -E-I"),
    REFUSE(SPIN, "-P", "[PROGRAM]", "the preprocessor is built in; run yours first, and give its output"),
    REFUSE(SPIN, "-pp", NULL, "there is no formatter"),
    REFUSE(SPIN, "-S", "N", "nothing needs compiling, so use -a or -run alone"),
    ROW(PAN, "-N", "NAME", WORD, &given.pan.claim, NULL),
    ROW(PAN, "-np", NULL, SETS, &given.pan.progress, NULL),
    ROW(PAN, "-bfs", NULL, SETS, &given.pan.breadth_first, NULL),
    ROW(PAN, "-bfspar", NULL, SETS, &given.pan.breadth_first, NULL),
    ROW(PAN, "-bit", NULL, SETS, &given.pan.bitstate, NULL),
    ROW(PAN, "-hc", "[N]", SETS, &given.pan.hash_compact, NULL),
    ROW(PAN, "-swarm", "[N,M]", SETS, &given.pan.swarm, NULL),
    ROW(PAN, "-biterate", "[N,M]", SETS, &given.pan.swarm, NULL),
    ROW(PAN, "-RS", "N", NUMBER, &given.pan.seed, NULL),
    ROW(PAN, "-T", NULL, SETS, &given.pan.protects_trail, NULL),
    ROW(PAN, "-V", NULL, SETS, &given.version, NULL),
    IGNORE(PAN, "-i", NULL),
    IGNORE(PAN, "-I", NULL),
    IGNORE(PAN, "-b", NULL),
    IGNORE(PAN, "-v", NULL),
    IGNORE(PAN, "-X", NULL),
    IGNORE(PAN, "-W", NULL),
    IGNORE(PAN, "-h", "N"),
    IGNORE(PAN, "-k", "N"),
    IGNORE(PAN, "-u", "N"),
    IGNORE(PAN, "-z", "N"),
    IGNORE(PAN, "-F", "[FILE]"),
    IGNORE(PAN, "-G", "N"),
    IGNORE(PAN, "-L", "N"),
    IGNORE(PAN, "-M", "N"),
    IGNORE(PAN, "-R", "N"),
    IGNORE(PAN, "-T", "N"),
    IGNORE(PAN, "-O", "[LEVEL]"),
    IGNORE(PAN, "-P0", NULL),
    IGNORE(PAN, "-bcs", NULL),
    IGNORE(PAN, "-collapse", NULL),
    IGNORE(PAN, "-dfspar", NULL),
    IGNORE(PAN, "-hash", NULL),
    IGNORE(PAN, "-rhash", NULL),
    IGNORE(PAN, "-permuted", NULL),
    IGNORE(PAN, "-p_normal", NULL),
    IGNORE(PAN, "-p_permute", NULL),
    IGNORE(PAN, "-p_randrot", NULL),
    IGNORE(PAN, "-p_reverse", NULL),
    IGNORE(PAN, "-p_rotate", "[N]"),
    IGNORE(PAN, "-t_reverse", NULL),
    REFUSE(PAN, "-q", NULL,
           "a valid end may always leave messages; add a process 'end: timeout -> assert(empty(c))'"),
    REFUSE(PAN, "-J", NULL, INNER_FIRST),
    REFUSE(PAN, "-P1", NULL, PID_ORDER),
    REFUSE(PAN, "-i_reverse", NULL, PID_ORDER),
    REFUSE(PAN, "-d", NULL, NO_TABLES),
    REFUSE(PAN, "-D", NULL, NO_TABLES),
    REFUSE(PAN, "-r", "[N]", NO_PAN_REPLAY),
    REFUSE(PAN, "-C", NULL, NO_PAN_REPLAY),
    REFUSE(PAN, "-S", NULL, NO_PAN_REPLAY),
    REFUSE(PAN, "-g", NULL, NO_PAN_REPLAY),
    REFUSE(PAN, "-link", NULL, NO_C),
    {0}};

static const struct {
    const char *name;
    bool *field;
    const char *advice; /* if it is refused */
} switches[] = {{"SAFETY", &given.pan.safety, NULL},
                {"NOCLAIM", &given.pan.no_claim, NULL},
                {"NOFAIR", &given.pan.no_fair, NULL},
                {"NOREDUCE", &given.pan.no_reduce, NULL},
                {"NP", &given.pan.progress, NULL},
                {"BFS", &given.pan.breadth_first, NULL},
                {"BFS_PAR", &given.pan.breadth_first, NULL},
                {"BITSTATE", &given.pan.bitstate, NULL},
                {"HC", &given.pan.hash_compact, NULL},
                {"HC0", &given.pan.hash_compact, NULL},
                {"HC1", &given.pan.hash_compact, NULL},
                {"HC2", &given.pan.hash_compact, NULL},
                {"HC3", &given.pan.hash_compact, NULL},
                {"HC4", &given.pan.hash_compact, NULL},
                {"M_LOSS", NULL, NO_LOSS},
                {"NOSTUTTER", NULL, "a run that stops always repeats its last state; leave it out"},
                {"PUTPID", NULL, "name each search's trail with -tSUFFIX"},
                {"PRINTF", NULL, "a search prints nothing; replay its trail with -t"},
                {"VAR_RANGES", NULL, "'unweave check --outcomes' lists the final values"},
                {"PEG", NULL, "'unweave test' measures coverage"},
                {"SVDUMP", NULL, "states cannot be dumped"},
                {"SDUMP", NULL, "states cannot be dumped"},
                {"L_BOUND", NULL, "cycles of any length are found with -a; leave it out"}};

/* These size or tune pan, or turn off a check that is then made all the same. */
static const char ignored_switches[] =
    "VECTORSZ|MEMLIM|MEMCNT|COLLAPSE|MA|SC|SPACE|TRIX|NOCOMP|NOVSZ|NOFIX|NO_RESIZE|AUTO_RESIZE|MURMUR|"
    "HASH32|HASH64|SFH|JOINPROCS|SEPQS|NFAIR|REACH|NOBOUNDCHECK|XUSAFE|NIBIS|CTL|LC|FULLSTACK|CNTRSTACK|"
    "FREQ|BCS|NCORE|DUAL_CORE|QUAD_CORE|VMAX|PMAX|QMAX|SEP_STATE|FULL_TRAIL|USE_DISK|SET_SEG_SIZE|"
    "SET_WQ_SIZE|NGQ|BFS_DISK|BFS_LIMIT|BFS_DSK_LIMIT|BFS_MAXPROCS|BFS_QSZ|BFS_SEP_HASH|NO_HC|NO_TDH|"
    "Q_PROVISO|PERMUTED|REVERSE|P_REVERSE|T_REVERSE|P_RAND|T_RAND|RANDOMIZE|RANDSTOR|CHECK|VERBOSE|DEBUG|"
    "_POSIX_SOURCE|WIN32|WIN64|ALIGNED|BCS_NOFIX|BFS_CHECK|BFS_FIFO|BFS_GREEDY|BFS_HC|BFS_LOGMEM|"
    "BFS_NORECYCLE|BFS_NOTRAIL|BFS_RESERVE|BFS_SEP_HEAP|BFS_STAGGER|BFS_W|COLLAPSE2|COLLAPSE3|COLLAPSE4|"
    "CYGWIN|GLOB_HEAP|LONG_T|SHORT_T|LWQ_FIXED|MAX_DSK_FILE|NO_CAS|NO_FAST_C|RANDSTORE|RHASH|R_XPT|W_XPT|"
    "SEP_HEAP|USE_TDH";

const char *telling_switch(size_t index) {
    return index < sizeof switches / sizeof *switches ? switches[index].name : NULL;
}

/* ---- Rows ---- */

static bool takes_next_word(const option *o) {
    return o->argument && *o->argument == ' ';
}

static bool fits(const option *o, const char *word) {
    enum { MOST_DIGITS = 18 };
    if (strncmp(word, o->name, strlen(o->name)) != 0)
        return false;
    const char *value = word + strlen(o->name);
    if (!o->argument || takes_next_word(o))
        return !*value;
    if (!*value)
        return *o->argument == '[';
    if (strcmp(o->argument, "[N,M]") == 0)
        return !value[strspn(value, "0123456789,")];
    return !is_among("N|[N]", o->argument) ||
           (!value[strspn(value, "0123456789")] && strlen(value) <= MOST_DIGITS);
}

/* The row with the longest name, so that -t_reverse is not -t with a suffix. */
static const option *find_row(uint64_t owner, const char *word) {
    const option *const tables[] = {spin_options, rare_options};
    const option *best = NULL;
    for (size_t i = 0; i < 2; i++)
        for (const option *o = tables[i]; o->name; o++)
            if (o->least == owner && fits(o, word) && (!best || strlen(o->name) > strlen(best->name)))
                best = o;
    return best;
}

/* ---- Obeying. Each returns its problem, or NULL. ---- */

static char *unsupported(const char *word, const char *advice) {
    return formatted("%s is not supported: %s", word, advice);
}

static char *set_switch(const char *word, const char *value) {
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(value, "="), value);
    for (size_t i = 0; telling_switch(i); i++) {
        if (strcmp(switches[i].name, name) != 0)
            continue;
        if (switches[i].advice)
            return unsupported(word, switches[i].advice);
        *switches[i].field = true;
        return NULL;
    }
    return is_among(ignored_switches, name)
               ? NULL
               : formatted("%s is none of pan's switches; to define a macro of the model, put it before -run",
                           word);
}

static void undefine(word_list *defines, const char *name) {
    size_t kept = 0;
    for (size_t i = 0; i < defines->count; i++)
        if (strcspn(defines->items[i], "=(") != strlen(name) ||
            strncmp(defines->items[i], name, strlen(name)) != 0)
            defines->items[kept++] = defines->items[i];
    defines->count = kept;
}

static char *obey_row(const option *o, const char *word, const char *value) {
    word_list *list = o->field;
    uint64_t number = strtoull(value, NULL, 10);
    switch (o->most) {
    case SETS: *(bool *)o->field = true; break;
    case NUMBER: *(optional_count *)o->field = (optional_count){true, number}; break;
    case WORD: *(const char **)o->field = value; break;
    case ADDS: list->items[list->count++] = value; break;
    case UNDEFINES: undefine(list, value); break;
    case HIDES: ((bool *)o->field)[number <= MOST_QUEUES ? number : 0] = true; break;
    case SWITCH: return set_switch(word, value);
    case REFUSED: return unsupported(word, o->help);
    default: break;
    }
    return NULL;
}

static char *refuse_unknown(uint64_t owner, const char *word) {
    char *with_value = formatted("%s1", word);
    bool lacks_value = find_row(owner, with_value) != NULL;
    free(with_value);
    if (lacks_value)
        return formatted("%s needs its value in the same word, as in %sVALUE", word, word);
    if (!find_row(owner == SPIN ? PAN : SPIN, word))
        return formatted("unknown option '%s'", word);
    return formatted(owner == SPIN ? "%s is an option of pan, so it goes after -run"
                                   : "%s is an option of spin, so it goes before -run",
                     word);
}

/* Scripts may name the model to a compiled pan as well, which has no use for it. */
static char *take_file(char *const *words) {
    if (given.snapshot && *words && words[1] && !words[2] &&
        strcmp(base_name(*words), base_name(words[1])) == 0)
        words++;
    given.file = *words;
    if (!*words || !words[1])
        return NULL;
    const char *hint = isdigit((unsigned char)**words) ? "; a number goes in the same word as its flag" : "";
    return given.snapshot
               ? formatted("'%s' is no flag, and pan takes only flags, then at most its model's name%s",
                           *words, hint)
               : formatted("the file must come last, but '%s' follows '%s'%s", words[1], *words, hint);
}

static char *parse_words(char *const *words) {
    for (; *words && **words == '-'; words++) {
        const char *word = *words;
        uint64_t owner = given.searches || given.snapshot ? PAN : SPIN;
        const option *o = find_row(owner, word);
        if (!o)
            return refuse_unknown(owner, word);
        /* The last word from pan.c is its own, not the user's. */
        if (takes_next_word(o) && (!words[1] || (given.snapshot && !words[2])))
            return formatted("%s needs a value:%s", word, o->argument);
        char *problem = obey_row(o, word, takes_next_word(o) ? *++words : word + strlen(o->name));
        if (problem)
            return problem;
    }
    return take_file(words);
}

const spin_request *parse_spin_words(char *const *words, char **problem) {
    size_t count = 1;
    while (words[count - 1])
        count++;
    given.defines.items = (const char **)must_have(calloc(count, sizeof *words));
    given.include_dirs.items = (const char **)must_have(calloc(count, sizeof *words));
    *problem = parse_words(words);
    given.display.no_indent |= given.tells_status;
    return &given;
}

void free_spin_request(void) {
    free((void *)given.defines.items);
    free((void *)given.include_dirs.items);
    given = (spin_request){0};
}
