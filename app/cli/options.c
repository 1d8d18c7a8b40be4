/* The tables of verbs and options, and the parsing that they drive. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "spin/spin.h"

static command given;
static char complaint[512];

const verb *const verbs[] = {&check_verb,  &test_verb,     &explain_verb, &debug_verb,   &view_verb,
                             &run_verb,    &annotate_verb, &invert_verb,  &reverse_verb, &slice_verb,
                             &traces_verb, &ndseq_verb,    &spin_verb,    &dap_verb,     NULL};

static const option shared_options[] = {
    {"--no-assert", NULL, FLAG, &given.no_assert, "go on past assertions that fail", 0, 0},
    {"--sequential", NULL, FLAG, &given.sequential,
     "use .par's sequential reading: one thread at a time, and * is either value", 0, 0},
    {"--seed", "N", COUNT, &given.seed, "make the same random choices as before (default: a new seed)", 0,
     INT64_MAX},
    {"--schedule", "STEPS", TEXT, (void *)&given.schedule, "begin with these steps, such as '0*4 1 0:2'", 0,
     0},
    {"--timeout", "SECONDS", SECONDS, &given.timeout, "stop after that long", 0, 0},
    {"--trail", "PATH", TEXT, (void *)&given.trail,
     "save the run here (default: NAME.uwt, and only if it fails)", 0, 0},
    {"--show", "N|all", COUNT_OR_ALL, &given.show, "how many of the run's last steps to show", 0, INT64_MAX},
    {"--html", "PATH", TEXT, (void *)&given.html, "write a page in which the run can be stepped both ways", 0,
     0},
    {"--svg", "PATH", TEXT, (void *)&given.svg, "draw the run as a sequence chart", 0, 0},
    {"--json", NULL, FLAG, &given.json, "print one JSON object", 0, 0},
    {"-D", "NAME[=VALUE]", LIST, &given.defines, "define a Promela macro", 0, 0},
    {"-I", "DIR", LIST, &given.include_dirs, "look here too for an #include", 0, 0},
    {"--lang", "promela|par|pv", CHOICE, (void *)&given.language,
     "the language (default: by the extension, else promela)", 0, 0},
    {"--help", NULL, FLAG, &given.help, "show this", 0, 0},
    {0}};

static __attribute__((format(printf, 1, 2))) bool complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(complaint, sizeof complaint, format, arguments);
    va_end(arguments);
    return false;
}

const option *next_option(const verb *v, const option *o) {
    bool is_shared = false;
    for (const option *shared = shared_options; shared->name; shared++)
        is_shared |= shared == o;
    if (!is_shared) {
        o = o ? o + 1 : v ? v->options : NULL;
        if (o && o->name)
            return o;
    }
    for (o = is_shared ? o + 1 : shared_options; o->name; o++)
        if (!v || o->field == &given.help || is_among(v->shared, o->name))
            return o;
    return NULL;
}

bool takes_raw_words(const verb *v) {
    return v && v->options && v->options->kind == RAW;
}

bool takes_several_files(const verb *v) {
    return v && strstr(v->operand, "...");
}

/* ---- Values ---- */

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

static void add_word(word_list *list, const char *word) {
    list->items =
        (const char **)must_have(realloc((void *)list->items, (list->count + 1) * sizeof *list->items));
    list->items[list->count++] = word;
}

static bool set_option(const option *o, const char *text) {
    void *field = o->field;
    char wanted[96];
    char *end = NULL;
    bool fine = true;
    switch (o->kind) {
    case RAW: break;
    case FLAG: *(bool *)field = true; break;
    case LIST: add_word(field, text); break;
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
    return fine || complain("%s takes %s, not '%s'", o->name, wanted, text);
}

/* ---- Words ---- */

/* Sets `attached` to a value that is part of the same word. */
static const option *find_option(const verb *v, const char *word, const char **attached) {
    EACH_OPTION (o, v) {
        size_t size = strlen(o->name);
        bool is_short = o->name[1] != '-';
        if (strncmp(word, o->name, size) != 0 || (word[size] && word[size] != '=' && !is_short))
            continue;
        *attached = word[size] ? word + size + !is_short : NULL;
        return o;
    }
    return NULL;
}

enum { LEAST_IN_COMMON = 3 }; /* letters, for a name to be suggested */

static bool refuse_verb(const char *word) {
    if (*word == '-')
        return complain("expected a verb before '%s'; Spin's flags go after 'unweave spin'", word);
    for (const verb *const *v = verbs; *v && !strchr(word, '.'); v++)
        if (strncmp(word, (*v)->name, LEAST_IN_COMMON) == 0)
            return complain("'%s' is not a verb; did you mean '%s'?", word, (*v)->name);
    return complain("'%s' is not a verb; one comes first, as in 'unweave check model.pml'", word);
}

static bool refuse_option(const char *word) {
    const char *value = NULL;
    char owners[128] = "";
    for (const verb *const *v = verbs; given.verb && *v; v++)
        if (!takes_raw_words(*v) && find_option(*v, word, &value))
            snprintf(owners + strlen(owners), sizeof owners - strlen(owners), "'%s', ", (*v)->name);
    if (*owners && given.verb)
        return complain("%s is an option of %snot of '%s'", word, owners, given.verb->name);
    const option *nearest = NULL;
    const char *bare = word + strspn(word, "-");
    size_t most = LEAST_IN_COMMON - 1;
    EACH_OPTION (o, given.verb) {
        size_t common = 0;
        while (bare[common] && bare[common] == o->name[2 + common])
            common++;
        if (common > most) {
            most = common;
            nearest = o;
        }
    }
    return nearest ? complain("unknown option '%s'; did you mean '%s'?", word, nearest->name)
                   : complain("unknown option '%s'", word);
}

/* `words` is left at the last word used. */
static bool parse_option(char ***words) {
    const char *word = **words;
    const char *value = NULL;
    const option *o = find_option(given.verb, strcmp(word, "-h") == 0 ? "--help" : word, &value);
    if (!o)
        return refuse_option(word);
    if (o->kind == FLAG && value)
        return complain("%s takes no value", o->name);
    if (o->kind != FLAG && !value && !(*words)[1])
        return complain("%s needs a value: %s", o->name, o->argument);
    return set_option(o, o->kind == FLAG ? "" : value ? value : *++*words);
}

static bool parse_verb(char ***words) {
    if (**words && strcmp(**words, "help") == 0) {
        given.help = true;
        ++*words;
    }
    const char *word = **words;
    given.version = word && strcmp(word, "--version") == 0;
    given.help |= word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0);
    for (const verb *const *v = verbs; word && *v; v++)
        if (strcmp(word, (*v)->name) == 0)
            given.verb = *v;
    *words += word != NULL;
    if (given.verb || given.help || given.version)
        return true;
    return word ? refuse_verb(word) : complain("expected a verb, as in 'unweave check model.pml'");
}

static bool parse_words(char **words) {
    if (!given.verb && !parse_verb(&words))
        return false;
    if (takes_raw_words(given.verb)) {
        given.words = words;
        given.json = false;
        answer_in_json(false);
        given.help |= *words && strcmp(*words, "--help") == 0;
        return true;
    }
    bool takes_file = !given.verb || *given.verb->operand;
    for (bool options_ended = false; *words; words++) {
        if (!options_ended && strcmp(*words, "--") == 0) {
            options_ended = true;
        } else if (!options_ended && **words == '-') {
            if (!parse_option(&words))
                return false;
        } else if (!takes_file) {
            return complain("'%s' takes no file", given.verb->name);
        } else if (given.file && !takes_several_files(given.verb)) {
            return complain("expected one file, but found both '%s' and '%s'", given.file, *words);
        } else {
            add_word(&given.files, *words);
            given.file = *given.files.items;
        }
    }
    return given.file || !takes_file || given.help || given.version ||
           complain("expected the name of a file");
}

const command *parse_command(int argc, char **argv, const char **problem) {
    for (int i = 1; i < argc; i++) /* Known early, because even a usage error must then be JSON. */
        given.json |= strcmp(argv[i], "--json") == 0;
    answer_in_json(given.json);
    if (argc > 0 && strcmp(base_name(argv[0]), spin_verb.name) == 0) /* A link that stands in for Spin. */
        given.verb = &spin_verb;
    *problem = parse_words(argv + (argc > 0)) ? NULL : complaint;
    return &given;
}

int reject_usage_about(const command *c, const char *word, const char *problem) {
    complain("'%.300s' %s", word, problem);
    return reject_usage(c, complaint);
}

void free_command(void) {
    free((void *)given.files.items);
    EACH_OPTION (o, given.verb) {
        if (o->kind == LIST) {
            free((void *)((word_list *)o->field)->items);
            *(word_list *)o->field = (word_list){0};
        }
    }
    given = (command){0};
}
