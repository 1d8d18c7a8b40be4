/* command.h: what a verb is, what it is given, and how it begins and ends. */
#ifndef COMMON_COMMAND_H
#define COMMON_COMMAND_H

#include "unweave.h"

enum { STATUS_OK, STATUS_VIOLATION, STATUS_BAD_INPUT, STATUS_INCOMPLETE };

typedef struct {
    const char **items;
    size_t count;
} word_list;

typedef struct {
    bool given;
    uint64_t value;
} optional_count;

typedef struct verb verb;

/* The command line, with the options that several verbs share. Its strings are those of argv. */
typedef struct {
    const verb *verb;
    const char *file; /* the first of `files` */
    word_list files;
    char *const *words; /* for a verb that takes them raw: all that follow it, then NULL */
    bool json, help, version, no_assert;
    word_list defines, include_dirs;
    const char *language, *trail, *schedule;
    optional_count seed, show;
    double timeout;
    const char *html, *svg;
    bool sequential;
} command;

/* Each kind of option sets a field of one type. */
typedef enum {
    FLAG,         /* bool */
    TEXT,         /* const char * */
    CHOICE,       /* const char * */
    LIST,         /* word_list */
    COUNT,        /* optional_count, from `least` to `most` */
    COUNT_OR_ALL, /* likewise; "all" is UINT64_MAX */
    SIZE,         /* optional_count */
    SECONDS,      /* double */
    RAW /* none. A verb whose options are of this kind gets its words unparsed, and `field` is its own to use.
         */
} option_kind;

typedef struct {
    const char *name;
    const char *argument; /* for a CHOICE, the choices: "a|b" */
    option_kind kind;
    void *field;
    const char *help;
    uint64_t least, most;
} option;

struct verb {
    const char *name, *operand, *summary; /* an operand that ends in "..." may be repeated */
    const option *options;                /* its own, ending with a NULL name */
    const char *shared;                   /* the names of the others that it takes: "--json|--timeout" */
    int (*obey)(const command *c, uw_diagnostics *diagnostics); /* returns the exit status */
};

/* choices.c */
/* Whether the word is one of "a|b|c". */
bool is_among(const char *choices, const char *word);
/* Its place among them, from 0; that is also what NULL gives. */
unsigned choice_number(const char *choices, const char *word);

/* defaults.c */
/* Short, so that it is easy to type again, unless --seed gave it. */
uint64_t seed_of(const command *c);
enum { USUAL_STEPS_SHOWN = 40 };
uint64_t steps_to_show(const command *c, uint64_t usually);

/* inputs.c */
uw_model *load_model(const command *c, uw_diagnostics *diagnostics);
/* If the file is a trail, reports that the verb takes a program. */
bool refuses_trail(const command *c, const char *file);
/* Each opens the command's file, calls `use`, and returns the exit status. `trail` is NULL for a program. */
typedef int input_user(const command *c, const uw_model *model, const uw_trail *trail,
                       uw_diagnostics *diagnostics);
int with_program(const command *c, input_user *use, uw_diagnostics *diagnostics);
int with_program_or_trail(const command *c, input_user *use, uw_diagnostics *diagnostics);
int with_trail(const command *c, input_user *use, uw_diagnostics *diagnostics);

/* endings.c */
int status_of(uw_verdict verdict);
/* Report a failure, in the form asked for, and return the exit status. */
int reject(const command *c, const uw_diagnostics *diagnostics);
int reject_usage(const command *c, const char *problem);
/* Why something stopped short, as a clause. */
const char *limit_reason(uw_limit limit);

/* saving.c */
/* Writes the trail to --trail, or to NAME.uwt. Returns that path, to be freed, or NULL after an error. */
char *save_trail(const command *c, const uw_trail *trail, uw_diagnostics *diagnostics);
/* Where that put the other run of a divergence; NULL if it has not. */
const char *other_trail_path(void);
const char *base_name(const char *path);
/* The length of the path without its extension. */
int stem_size(const char *path);
/* The path with `ending` in place of its extension, to be freed. */
char *path_with_ending(const char *path, const char *ending);

/* interrupts.c */
/* From now on Ctrl-C, SIGTERM and SIGHUP only set a flag, which this clears; a second one ends the program.
 */
void catch_interrupts(void);
bool is_interrupted(void);
/* The opposite, as a `keep_going` callback that needs no context. */
bool until_interrupted(void *context);
double seconds_now(void);

#endif
