/* cli.h: the verbs, and the reading of the command line. */
#ifndef CLI_H
#define CLI_H

#include "common/common.h"

#define LOAD_OPTIONS "-D|-I|--lang"
#define MEMORY_HELP "stop at SIZE, such as 500M or 8G (default: most of what is free)"
#define NO_DEADLOCK_HELP "do not count a deadlock as an error"

extern const verb check_verb, explain_verb, debug_verb, view_verb, dap_verb, run_verb, annotate_verb,
    invert_verb, reverse_verb, slice_verb, test_verb, ndseq_verb, traces_verb;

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
/* reject_usage, saying "'WORD' PROBLEM". */
int reject_usage_about(const command *c, const char *word, const char *problem);

/* help.c */
/* NULL gives the list of verbs. */
void print_help(const verb *about);

#endif
