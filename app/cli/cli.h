/* cli.h: the command line's parts. They know the library only through unweave.h. */
#ifndef CLI_H
#define CLI_H

#include <jansson.h>
#include <stdio.h>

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

#define LOAD_OPTIONS "-D|-I|--lang"

extern const verb check_verb, explain_verb, debug_verb, view_verb, dap_verb, run_verb, annotate_verb,
    invert_verb, reverse_verb, slice_verb, test_verb, ndseq_verb, traces_verb, spin_verb;

/* options.c */
extern const verb *const verbs[]; /* ends with NULL */
/* The option of a verb that follows `o`, or the first if that is NULL: its own, then the shared ones. */
const option *next_option(const verb *v, const option *o);
#define EACH_OPTION(o, v) for (const option *o = next_option(v, NULL); o; o = next_option(v, o))
bool takes_raw_words(const verb *v);
bool takes_several_files(const verb *v);
/* On failure sets `problem`. Either way it returns the program's one command. */
const command *parse_command(int argc, char **argv, const char **problem);
void free_command(void);
/* Whether the word is one of "a|b|c". */
bool is_among(const char *choices, const char *word);
/* reject_usage, saying "'WORD' PROBLEM". */
int reject_usage_about(const command *c, const char *word, const char *problem);
/* Its place among them, from 0; that is also what NULL gives. */
unsigned choice_number(const char *choices, const char *word);

/* help.c */
/* NULL gives the list of verbs. */
void print_help(const verb *about);

/* defaults.c */
/* Short, so that it is easy to type again, unless --seed gave it. */
uint64_t seed_of(const command *c);
uint64_t steps_to_show(const command *c, uint64_t usually);

/* inputs.c */
uw_model *load_model(const command *c, uw_diagnostics *diagnostics);
/* Each opens the command's file, calls `use`, and returns the exit status. `trail` is NULL for a program. */
typedef int input_user(const command *c, const uw_model *model, const uw_trail *trail,
                       uw_diagnostics *diagnostics);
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
/* The path with `ending` in place of its extension, to be freed. */
char *path_with_ending(const char *path, const char *ending);

/* interrupts.c */
/* From now on Ctrl-C, SIGTERM and SIGHUP only set a flag, which this clears; a second one ends the program.
 */
void catch_interrupts(void);
bool is_interrupted(void);
double seconds_now(void);

/* terminal.c */
typedef enum { PLAIN, BOLD, FAINT, RED, GREEN, YELLOW, CYAN } style;

bool is_terminal(FILE *stream);
size_t terminal_width(FILE *stream);
void set_style(FILE *stream, style s);
/* Text that may come from the user: control characters are shown as escapes. Returns the columns used. */
size_t put_text(FILE *stream, const char *text);
/* The same with its line ends and tabs, and only on a terminal: elsewhere it is written as it is. */
void put_lines(FILE *stream, const char *text);
size_t put_styled(FILE *stream, style s, const char *text);
size_t text_width(const char *text);
void put_spaces(FILE *stream, size_t count);
/* The same, as one word that a shell would read back unchanged. */
void put_shell_word(FILE *stream, const char *word);
/* With thousands separators. */
void put_count(FILE *stream, uint64_t count, const char *noun);
void put_bytes(FILE *stream, uint64_t bytes);

/* report.c */
void print_location(FILE *stream, const uw_place *place);
void print_diagnostic(FILE *stream, const uw_diagnostic *diagnostic);
/* Prints, on standard error, those that have not been printed yet. */
void print_diagnostics(const uw_diagnostics *diagnostics);
/* Says that the next call of that gets another list. */
void begin_new_diagnostics(void);
/* The failing statement, or who waits for what. */
void print_failure(const uw_run_result *run);
void print_verdict(uw_verdict verdict);
void print_value(FILE *stream, const uw_value *value);
/* A record's fields, as "x = 1, a = [0, 2]". */
void print_fields(const uw_value *record);
/* A line for each stack, with at most `most` of its entries. */
void print_store(const uw_saved_stack *stacks, size_t count, const char *margin, size_t most);
/* "line 7", or for any file but that of the model last set, "defs.h:7". */
void set_main_file(const uw_model *model);
void print_line_number(const uw_place *place);
/* "0.1:2  line 7  x = choose(1, 3)  with 2", without a line end. */
void print_alternative(const uw_alternative *alternative);
/* "0.1  line 7  x = y  => x = 3", likewise. */
void print_step_on_line(const uw_step *step);

/* steps.c */
void print_steps(const uw_run_result *run, const char *main_file);

/* explanation.c */
void print_causes(const uw_cause *causes, size_t count);
void print_explanation(const uw_explanation *e, const char *main_file);
/* For a failing run that has a trail. It is NULL if that would take long, which the next two accept. */
uw_explanation *explain_briefly(const uw_run_result *run);
void print_brief_explanation(const uw_explanation *e);
json_t *json_explanation(const uw_explanation *e);

/* check_json.c */
json_t *json_check_result(const uw_check_result *result, const uw_explanation *why, const char *trail_path);

/* test.c */
json_t *json_test_result(const uw_test_result *result, const uw_explanation *why, const char *trail_path);

/* ndseq.c */
void print_conflict_cycle(const uw_ndseq_result *r);
json_t *json_ndseq_result(const uw_ndseq_result *result);

/* json.c */
json_t *json_text(const char *text); /* null for NULL; bytes that are not UTF-8 are read as Latin-1 */
json_t *json_count(uint64_t count);
json_t *json_choice(const char *choices, unsigned number); /* the inverse of choice_number */
json_t *json_value(const uw_value *value);
json_t *json_place(const uw_place *place);
json_t *json_statement(const uw_statement *statement);
json_t *json_step(const uw_step *step);
json_t *json_alternative(const uw_alternative *alternative);
json_t *json_log_entry(const uw_log_entry *entry);
json_t *json_store(const uw_saved_stack *stacks, size_t count);
json_t *json_statements(const uw_statement *statements, size_t count);
/* Adds `message`, `failure`, `waiting` and `last_steps`, where the run has them. */
void json_add_story(json_t *object, const uw_run_result *run);
json_t *json_answer(uw_verdict verdict, uw_limit limit);
/* Adds `errors` and `warnings`. `diagnostics` may be NULL. */
void json_add_diagnostics(json_t *answer, const uw_diagnostics *diagnostics);
/* Adds those, prints the object and frees it. */
void json_print(json_t *answer, const uw_diagnostics *diagnostics);
/* The same, once the opening brace and the first members, with a comma, have been printed. */
void json_print_rest(json_t *answer, const uw_diagnostics *diagnostics);

#endif
