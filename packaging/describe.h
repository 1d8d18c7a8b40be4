/* describe.h: the man pages and the shells' completions, from the program's tables of verbs and options.
 * The build runs this; each function writes one file to standard output. */
#ifndef DESCRIBE_H
#define DESCRIBE_H

#include "cli/cli.h"

/* man.c */
void write_main_page(const char *date);
void write_verb_page(const verb *v, const char *date);

/* completions.c */
void write_bash(void);
void write_zsh(void);
void write_fish(void);

#endif
