/* One table of options drives parsing, range errors and help. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

typedef enum { FLAG, TEXT, CHOICE, LIST, COUNT, COUNT_OR_ALL, SIZE, SECONDS } option_kind;

typedef struct {
    const char *name;
    const char *argument; /* for a CHOICE, the choices */
    unsigned verbs;
    option_kind kind;
    size_t field;
    const char *help;
    uint64_t least, most;
} option;

enum { BOTH = VERB_CHECK | VERB_RUN, HELP_COLUMN = 28 };
#define FIELD(name) offsetof(command, name)

static const option options[] = {
    {"--property", "NAME", VERB_CHECK, TEXT, FIELD(property),
     "only this one: safety, ltl:NAME, never, accept or progress", 0, 0},
    {"--no-deadlock", NULL, VERB_CHECK, FLAG, FIELD(no_deadlock), "do not count a deadlock as an error", 0,
     0},
    {"--no-assert", NULL, BOTH, FLAG, FIELD(no_assert), "go on past assertions that fail", 0, 0},
    {"--outcomes", NULL, VERB_CHECK, FLAG, FIELD(outcomes),
     "go on past errors, and list the final values of every good run", 0, 0},
    {"--threads", "N", VERB_CHECK, COUNT, FIELD(threads), "search on N threads (default: every core)", 1,
     UW_MAX_THREADS},
    {"--memory", "SIZE", VERB_CHECK, SIZE, FIELD(memory),
     "stop at SIZE, such as 500M or 8G (default: most of what is free)", 0, 0},
    {"--seed", "N", VERB_RUN, COUNT, FIELD(seed),
     "make the same random choices as before (default: a new seed)", 0, INT64_MAX},
    {"--schedule", "STEPS", VERB_RUN, TEXT, FIELD(schedule), "begin with these steps, such as '0*4 1 0:2'", 0,
     0},
    {"--steps", "N", VERB_RUN, COUNT, FIELD(steps), "stop after N steps", 0, INT64_MAX},
    {"--timeout", "SECONDS", BOTH, SECONDS, FIELD(timeout), "stop after that long", 0, 0},
    {"--trail", "PATH", BOTH, TEXT, FIELD(trail),
     "save the run here (default: NAME.uwt, and only if it fails)", 0, 0},
    {"--show", "N|all", BOTH, COUNT_OR_ALL, FIELD(show), "how many of the run's last steps to show", 0,
     INT64_MAX},
    {"--json", NULL, BOTH, FLAG, FIELD(json), "print one JSON object", 0, 0},
    {"-D", "NAME[=VALUE]", BOTH, LIST, FIELD(defines), "define a Promela macro", 0, 0},
    {"-I", "DIR", BOTH, LIST, FIELD(include_dirs), "look here too for an #include", 0, 0},
    {"--lang", "promela|par", BOTH, CHOICE, FIELD(language),
     "the language (default: par for .par, else promela)", 0, 0},
    {"--no-reduce", NULL, VERB_CHECK, FLAG, FIELD(no_reduce),
     "store every state, as Spin's unreduced search does (always so at present)", 0, 0},
    {"--ltl", "FORMULA", VERB_CHECK, TEXT, FIELD(formula),
     "a formula to check (not possible yet: the answer is incomplete)", 0, 0},
    {"--fair", NULL, VERB_CHECK, FLAG, FIELD(fair), "assume weak fairness; safety does not depend on it", 0,
     0},
    {"--engine", "auto|interpreter", VERB_CHECK, CHOICE, FIELD(engine), "how to make steps", 0, 0},
    {"--store", "auto|packed", VERB_CHECK, CHOICE, FIELD(store), "how to keep states", 0, 0},
    {"--mode", "plain", VERB_RUN, CHOICE, FIELD(mode), "how to execute", 0, 0},
    {"--help", NULL, BOTH, FLAG, FIELD(help), "show this", 0, 0},
};

static const option *const options_end = options + sizeof options / sizeof *options;

static const struct {
    verb verb;
    const char *name, *operand, *summary;
} verbs[] = {
    {VERB_CHECK, "check", "FILE",
     "search every schedule for failed assertions, deadlocks and runtime errors"},
    {VERB_RUN, "run", "FILE|TRAIL", "execute a program once, or replay a saved run"},
};

enum { VERB_COUNT = sizeof verbs / sizeof *verbs };

void print_help(verb about) {
    if (about == VERB_NONE)
        puts("unweave finds concurrency bugs in Promela and .par programs.\n");
    for (size_t i = 0; i < VERB_COUNT; i++) {
        if (about == VERB_NONE)
            printf("  unweave %-5s %-11s %s\n", verbs[i].name, verbs[i].operand, verbs[i].summary);
        else if (about == verbs[i].verb)
            printf("usage: unweave %s %s [OPTION...]\n\n%c%s.\n\n", verbs[i].name, verbs[i].operand,
                   toupper(*verbs[i].summary), verbs[i].summary + 1);
    }
    for (const option *o = options; o < options_end; o++) {
        if (!(o->verbs & about))
            continue;
        int width = printf("  %s%s%s", o->name, o->argument && o->kind != LIST ? " " : "",
                           o->argument ? o->argument : "");
        printf("%*s%s\n", HELP_COLUMN + 1 - width, "", o->help);
    }
    if (about == VERB_NONE)
        puts("\n'unweave VERB --help' lists a verb's options; 'unweave --version' gives the version.");
    puts("\nExit status: 0 ok, 1 a violation was found, 2 bad input or usage, 3 incomplete.");
}

/* ---- Values ---- */

static bool is_among(const char *choices, const char *word) {
    for (const char *at = choices; *at; at += strspn(at, "|")) {
        size_t size = strcspn(at, "|");
        if (size == strlen(word) && strncmp(at, word, size) == 0)
            return true;
        at += size;
    }
    return false;
}

static bool parse_count(const option *o, const char *text, optional_count *count) {
    char *end = NULL;
    errno = 0;
    *count = (optional_count){true, strtoull(text, &end, 10)};
    if (o->kind == COUNT_OR_ALL && strcmp(text, "all") == 0) {
        count->value = UINT64_MAX;
        return true;
    }
    return isdigit((unsigned char)*text) && !*end && !errno && count->value >= o->least &&
           count->value <= o->most;
}

static bool parse_amount(const char *text, double *amount, char **end) {
    *amount = strtod(text, end);
    return (isdigit((unsigned char)*text) || *text == '.') && *amount > 0 && *amount < 1e15;
}

/* A number, then perhaps K, M, G or T, then perhaps B or iB. */
static bool parse_size(const char *text, optional_count *size) {
    static const char units[] = "KMGT";
    char *end = NULL;
    double bytes = 0;
    if (!parse_amount(text, &bytes, &end))
        return false;
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes *= (double)(UINT64_C(1) << 10 * (unit - units + 1));
        end += 1 + (end[1] == 'i');
    }
    end += toupper((unsigned char)*end) == 'B';
    *size = (optional_count){true, bytes < 1e18 ? (uint64_t)bytes : UINT64_C(1) << 60};
    return !*end && size->value >= 1024;
}

static bool set_option(const option *o, const char *text, command *c, char *problem, size_t size) {
    void *field = (char *)c + o->field;
    char wanted[96];
    char *end = NULL;
    bool fine = true;
    switch (o->kind) {
    case FLAG: *(bool *)field = true; break;
    case LIST: ((word_list *)field)->items[((word_list *)field)->count++] = text; break;
    case TEXT:
    case CHOICE:
        *(const char **)field = text;
        fine = o->kind == TEXT || is_among(o->argument, text);
        snprintf(wanted, sizeof wanted, "one of %s", o->argument);
        break;
    case COUNT:
    case COUNT_OR_ALL:
        fine = parse_count(o, text, field);
        snprintf(wanted, sizeof wanted, "a whole number from %" PRIu64 " to %" PRIu64, o->least, o->most);
        break;
    case SIZE:
        fine = parse_size(text, field);
        snprintf(wanted, sizeof wanted, "a size with its unit, such as 500M or 8G");
        break;
    case SECONDS:
        fine = parse_amount(text, field, &end) && (!*end || strcmp(end, "s") == 0);
        snprintf(wanted, sizeof wanted, "a number of seconds above 0");
        break;
    }
    if (!fine)
        snprintf(problem, size, "%s takes %s, not '%s'", o->name, wanted, text);
    return fine;
}

/* ---- Words ---- */

/* Sets `attached` to a value that is part of the same word. */
static const option *find_option(const char *word, const char **attached) {
    for (const option *o = options; o < options_end; o++) {
        size_t size = strlen(o->name);
        if (strncmp(word, o->name, size) != 0 || (word[size] && word[size] != '=' && o->kind != LIST))
            continue;
        *attached = word[size] ? word + size + (o->kind != LIST) : NULL;
        return o;
    }
    return NULL;
}

static void report_unknown_option(const char *word, verb in, char *problem, size_t size) {
    enum { LEAST_IN_COMMON = 3 };
    const option *nearest = NULL;
    const char *bare = word + strspn(word, "-");
    size_t most = LEAST_IN_COMMON - 1;
    for (const option *o = options; o < options_end; o++) {
        size_t common = 0;
        while (bare[common] && bare[common] == o->name[2 + common])
            common++;
        if (common > most && (o->verbs & in)) {
            most = common;
            nearest = o;
        }
    }
    if (nearest)
        snprintf(problem, size, "unknown option '%s'; did you mean '%s'?", word, nearest->name);
    else
        snprintf(problem, size, "unknown option '%s'", word);
}

/* `words` is left at the last word used. */
static bool parse_option(char ***words, command *c, char *problem, size_t size) {
    const char *word = **words;
    const char *value = NULL;
    const option *o = find_option(strcmp(word, "-h") == 0 ? "--help" : word, &value);
    if (!o)
        report_unknown_option(word, c->verb, problem, size);
    else if (c->verb && !(o->verbs & c->verb))
        snprintf(problem, size, "%s is an option of '%s' only", o->name,
                 o->verbs & VERB_CHECK ? "check" : "run");
    else if (o->kind == FLAG && value)
        snprintf(problem, size, "%s takes no value", o->name);
    else if (o->kind != FLAG && !value && !(*words)[1])
        snprintf(problem, size, "%s needs a value: %s", o->name, o->argument);
    else
        return set_option(o, o->kind == FLAG ? "" : value ? value : *++*words, c, problem, size);
    return false;
}

static bool parse_verb(char ***words, command *c, char *problem, size_t size) {
    if (**words && strcmp(**words, "help") == 0) {
        c->help = true;
        ++*words;
    }
    const char *word = **words;
    c->version = word && strcmp(word, "--version") == 0;
    c->help |= word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0);
    for (size_t i = 0; word && i < VERB_COUNT; i++)
        if (strcmp(word, verbs[i].name) == 0)
            c->verb = verbs[i].verb;
    *words += word != NULL;
    if (word)
        snprintf(problem, size, "'%s' is not a verb; the verbs are 'check' and 'run'", word);
    else
        snprintf(problem, size, "expected a verb, as in 'unweave check model.pml'");
    return c->verb || c->help || c->version;
}

bool parse_command(int argc, char **argv, command *c, char *problem, size_t size) {
    *c = (command){.defines.items = calloc((size_t)argc + 1, sizeof(char *)),
                   .include_dirs.items = calloc((size_t)argc + 1, sizeof(char *))};
    for (int i = 1; i < argc; i++) /* Known early, because even a usage error must then be JSON. */
        c->json |= strcmp(argv[i], "--json") == 0;
    char **words = argv + (argc > 0);
    snprintf(problem, size, "out of memory");
    if (!c->defines.items || !c->include_dirs.items || !parse_verb(&words, c, problem, size))
        return false;
    for (bool options_ended = false; *words; words++) {
        if (!options_ended && strcmp(*words, "--") == 0) {
            options_ended = true;
        } else if (!options_ended && **words == '-') {
            if (!parse_option(&words, c, problem, size))
                return false;
        } else if (c->file) {
            snprintf(problem, size, "expected one file, but found both '%s' and '%s'", c->file, *words);
            return false;
        } else {
            c->file = *words;
        }
    }
    snprintf(problem, size, "expected the name of a file");
    return c->file || c->help || c->version;
}

void free_command(command *c) {
    free((void *)c->defines.items);
    free((void *)c->include_dirs.items);
}
