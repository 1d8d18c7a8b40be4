/* reverse.h: running backwards from saved data, after Hoey and Ulidowski. Part of unweave.h. */
#ifndef UNWEAVE_REVERSE_H
#define UNWEAVE_REVERSE_H

/* ---- The auxiliary store, as their paper shows it ---- */

typedef struct {
    uint64_t id;       /* of the step that saved it */
    const char *value; /* "5", "a[2] = 5", "T", or for WI and Pr a list of identifiers */
} uw_saved_entry;

/* One for each variable name that has any, then B, W, WI and Pr. */
typedef struct {
    const char *name;
    bool is_variable;
    const uw_saved_entry *entries; /* the newest first */
    size_t count;
} uw_saved_stack;

/* ---- The annotated and the inverted program ---- */

typedef struct {
    bool inverted;
    bool paths;  /* after each statement, the blocks around it */
    bool copies; /* after the program, the renamed copies of loop and procedure bodies */
    bool store;
    bool positions; /* in a debugger: mark where each thread stands, or if inverted what it would undo next */
} uw_annotate_options;

/* The identifiers of the steps that a statement has taken, ascending. */
typedef struct {
    uw_place place; /* in the user's source */
    const uint64_t *ids;
    size_t count;
} uw_identifier_stack;

typedef struct {
    const char *program;
    const uw_identifier_stack *stacks; /* in the order of `program` */
    size_t stack_count;
    const uw_saved_stack *store; /* on request */
    size_t store_count;
} uw_annotation;

/* With no trail the stacks are empty. A trail must be of that model. */
uw_annotation *uw_annotate(const uw_model *model, const uw_trail *trail, const uw_annotate_options *options,
                           uw_diagnostics *diagnostics);
void uw_annotation_free(uw_annotation *annotation);

/* ---- Inverse execution ---- */

typedef struct {
    bool limit_steps; /* undo only `steps` */
    uint64_t steps;
    bool store;
} uw_reverse_options;

typedef struct {
    uint64_t steps, steps_left;
    double seconds; /* the undoing alone */
    uw_value globals;
    uint64_t saved, saved_bytes; /* numbers and bits left in the packed store */
    /* The trail held no saved data that this version can use, so one annotated run was made first. */
    bool was_annotated_afresh;
    const uw_saved_stack *store; /* what is left, on request */
    size_t store_count;
} uw_reverse_result;

/* Runs the inverted program from the trail's last state. */
uw_reverse_result *uw_reverse(const uw_trail *trail, const uw_reverse_options *options,
                              uw_diagnostics *diagnostics);
void uw_reverse_result_free(uw_reverse_result *result);

#endif
