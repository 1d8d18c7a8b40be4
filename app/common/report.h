/* report.h: diagnostics, values, steps and failures, for people. */
#ifndef COMMON_REPORT_H
#define COMMON_REPORT_H

#include "common/terminal.h"
#include "unweave.h"

/* places.c */
void print_location(FILE *stream, const uw_place *place);
/* The line, and under it a caret at the place. */
void print_excerpt(FILE *stream, const uw_place *place, style caret);
void print_diagnostic(FILE *stream, const uw_diagnostic *diagnostic);
/* Prints, on standard error, those that have not been printed yet. */
void print_diagnostics(const uw_diagnostics *diagnostics);
/* Says that the next call of that gets another list. */
void begin_new_diagnostics(void);
void set_main_file(const uw_model *model);
/* The name of the place's file, without its folder; NULL if it is the file of the model last set. */
const char *other_file_of(const uw_place *place);
/* "line 7", or in another file "defs.h:7". */
void print_line_number(const uw_place *place);

/* values.c */
void print_value(FILE *stream, const uw_value *value);
/* A record's fields, as "x = 1, a = [0, 2]". */
void print_fields(const uw_value *record);
/* The same, as an item of a list. */
void print_outcome(const uw_value *globals);
/* A line for each stack, with at most `most` of its entries. */
void print_store(const uw_saved_stack *stacks, size_t count, const char *margin, size_t most);

/* failure.c */
/* The failing statement, or who waits for what. */
void print_failure(const uw_run_result *run);
void print_verdict(uw_verdict verdict);

/* moves.c */
/* "0.1:2  line 7  x = choose(1, 3)  with 2", without a line end. */
void print_alternative(const uw_alternative *alternative);
/* "0.1  line 7  x = y  => x = 3", likewise. */
void print_step_on_line(const uw_step *step);

/* steps.c */
void print_steps(const uw_run_result *run);

#endif
