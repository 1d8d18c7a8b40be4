/* slice.h: smaller programs that keep what matters. Part of unweave.h. */
#ifndef UNWEAVE_SLICE_H
#define UNWEAVE_SLICE_H

typedef struct {
    /* The criteria add up. With none, the criterion is the assertions. */
    bool assertions;
    const char *property;  /* as uw_check takes it; of "safety", only the assertions count */
    const char *formula;   /* in LTL */
    const uint32_t *lines; /* of the main file */
    size_t line_count;
    const char *const *variables; /* "x", "record.field" or "proctype:x" */
    size_t variable_count;

    bool forward;          /* what the criteria affect, and what that needs to run */
    bool loose;            /* ignore blocking, looping and the system as a whole */
    bool no_self_parallel; /* ignore dependences between copies of one process */
    uint32_t why;          /* a line to explain; or 0 */
    const char *dot_path;  /* where to write the dependence graph, for Graphviz; or NULL */
} uw_slice_options;

typedef struct {
    const char *text;
    bool is_dropped;
} uw_slice_line;

/* A statement or declaration, and why the slice needs it: a clause about the next link, or about a criterion.
 */
typedef struct {
    uw_place place;
    const char *text;
    const char *kind; /* "data", "control", ..., or "criterion" */
    const char *reason;
} uw_slice_link;

typedef struct {
    const char *program;
    const char *promise; /* what the slice preserves; also the comment that opens the program */
    bool is_faithful;
    size_t statements, kept_statements;
    const uint32_t *lines; /* of the main file, whose statements stay; ascending */
    size_t line_count;
    const uw_slice_line *original; /* each line of the main file */
    size_t original_count;
    const uw_slice_link *chain; /* from the line `why` to a criterion; empty if that line is dropped */
    size_t chain_length;
} uw_slice_result;

/* Returns NULL if a criterion names nothing in the model, or the graph cannot be written. */
uw_slice_result *uw_slice(const uw_model *model, const uw_slice_options *options,
                          uw_diagnostics *diagnostics);
void uw_slice_result_free(uw_slice_result *result);

#endif
