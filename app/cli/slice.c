#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

static struct {
    bool assertions, forward, loose, no_self_parallel;
    const char *property, *formula, *dot;
    word_list lines, variables;
    optional_count why;
} flags;

static const option own_options[] = {
    {"--assertions", NULL, FLAG, &flags.assertions, "keep what the assertions depend on (the default)", 0, 0},
    {"--property", "NAME", TEXT, (void *)&flags.property, "likewise for ltl:NAME, never, accept or progress",
     0, 0},
    {"--ltl", "FORMULA", TEXT, (void *)&flags.formula, "likewise for this formula", 0, 0},
    {"--at", "LINE", LIST, &flags.lines, "likewise for the statements on a line; may be repeated", 0, 0},
    {"--var", "NAME", LIST, &flags.variables, "likewise for x, record.field or proctype:x; may be repeated",
     0, 0},
    {"--forward", NULL, FLAG, &flags.forward, "keep what those affect instead, and what that needs to run", 0,
     0},
    {"--loose", NULL, FLAG, &flags.loose,
     "ignore what can only block or loop: smaller, but the verdict can differ", 0, 0},
    {"--no-self-parallel", NULL, FLAG, &flags.no_self_parallel,
     "ignore dependences between copies of one process", 0, 0},
    {"--why", "LINE", COUNT, &flags.why, "show the chain of dependences that keeps a line", 1, UINT32_MAX},
    {"--dot", "PATH", TEXT, (void *)&flags.dot, "also draw the dependence graph, for Graphviz", 0, 0},
    {0}};

/* With no colour, the mark in the margin still tells the lines apart. */
static void print_original(const uw_slice_result *result) {
    int width = snprintf(NULL, 0, "%zu", result->original_count);
    for (size_t i = 0; i < result->original_count; i++) {
        const uw_slice_line *line = &result->original[i];
        set_style(stdout, FAINT);
        printf("%*zu %c ", width, i + 1, line->is_dropped ? '-' : ' ');
        if (!line->is_dropped)
            set_style(stdout, PLAIN);
        put_lines(stdout, line->text);
        set_style(stdout, PLAIN);
        putchar('\n');
    }
}

static void print_summary(FILE *stream, const uw_slice_result *result) {
    fputs("The slice keeps ", stream);
    put_count(stream, result->kept_statements, NULL);
    fputs(" of ", stream);
    put_count(stream, result->statements, "statement");
    fputs(".\n", stream);
}

static void print_program(const uw_slice_result *result) {
    if (!is_terminal(stdout)) {
        put_lines(stdout, result->program);
        if (is_terminal(stderr))
            print_summary(stderr, result);
        return;
    }
    put_styled(stdout, BOLD, "The original, with the dropped lines dimmed:");
    fputs("\n\n", stdout);
    print_original(result);
    putchar('\n');
    put_styled(stdout, BOLD, "The slice (redirect the output to save just this):");
    fputs("\n\n", stdout);
    put_lines(stdout, result->program);
    putchar('\n');
    print_summary(stdout, result);
}

static void print_chain(const uw_slice_result *result, const char *main_file) {
    printf("Line %" PRIu64 " is %s\n", flags.why.value,
           result->chain_length ? "kept:" : "dropped: no chain of dependences joins it to a criterion.");
    for (size_t i = 0; i < result->chain_length; i++) {
        const uw_slice_link *link = &result->chain[i];
        bool is_elsewhere = link->place.file && strcmp(link->place.file, main_file) != 0;
        fputs("  ", stdout);
        if (is_elsewhere)
            put_text(stdout, link->place.file);
        printf(is_elsewhere ? ":%" PRIu32 "  " : "%4" PRIu32 "  ", link->place.line);
        put_styled(stdout, BOLD, link->text);
        fputs("\n          ", stdout);
        put_styled(stdout, CYAN, link->kind);
        fputs(": ", stdout);
        put_text(stdout, link->reason);
        putchar('\n');
    }
}

static json_t *result_as_json(const uw_slice_result *result) {
    json_t *lines = json_array();
    for (size_t i = 0; i < result->line_count; i++)
        json_array_append_new(lines, json_count(result->lines[i]));
    json_t *answer =
        json_pack("{s:o, s:o, s:b, s:o, s:o, s:o}", "program", json_text(result->program), "lines", lines,
                  "faithful", result->is_faithful, "note", json_text(result->promise), "statements",
                  json_count(result->statements), "kept", json_count(result->kept_statements));
    if (!flags.why.given)
        return answer;
    json_t *chain = json_array();
    for (size_t i = 0; i < result->chain_length; i++) {
        const uw_slice_link *link = &result->chain[i];
        json_array_append_new(
            chain, json_pack("{s:o, s:o, s:o, s:o, s:s, s:o}", "file", json_text(link->place.file), "line",
                             json_count(link->place.line), "column", json_count(link->place.column), "text",
                             json_text(link->text), "kind", link->kind, "reason", json_text(link->reason)));
    }
    json_object_set_new(answer, "why", chain);
    return answer;
}

static int slice_model(const command *c, const uw_model *model, const uint32_t *lines,
                       uw_diagnostics *diagnostics) {
    uw_slice_options options = {.assertions = flags.assertions,
                                .property = flags.property,
                                .formula = flags.formula,
                                .lines = lines,
                                .line_count = flags.lines.count,
                                .variables = flags.variables.items,
                                .variable_count = flags.variables.count,
                                .forward = flags.forward,
                                .loose = flags.loose,
                                .no_self_parallel = flags.no_self_parallel,
                                .why = (uint32_t)flags.why.value,
                                .dot_path = flags.dot};
    uw_slice_result *result = uw_slice(model, &options, diagnostics);
    if (!result)
        return reject(c, diagnostics);
    print_diagnostics(diagnostics);
    if (c->json)
        json_print(result_as_json(result), diagnostics);
    else if (flags.why.given)
        print_chain(result, uw_model_path(model));
    else if (!flags.dot || strcmp(flags.dot, "/dev/stdout") != 0)
        print_program(result);
    uw_slice_result_free(result);
    return STATUS_OK;
}

static bool read_lines(uint32_t *lines) {
    for (size_t i = 0; i < flags.lines.count; i++) {
        const char *word = flags.lines.items[i];
        unsigned long long line = strtoull(word, NULL, 10);
        if (word[strspn(word, "0123456789")] || line == 0 || line > UINT32_MAX)
            return false;
        lines[i] = (uint32_t)line;
    }
    return true;
}

static int slice_input(const command *c, const uw_model *model, const uw_trail *none,
                       uw_diagnostics *diagnostics) {
    (void)none;
    uint32_t *lines = must_have(calloc(flags.lines.count + 1, sizeof *lines));
    int status = read_lines(lines) ? slice_model(c, model, lines, diagnostics)
                                   : reject_usage(c, "--at takes a line number, from 1");
    free(lines);
    return status;
}

static int slice_file(const command *c, uw_diagnostics *diagnostics) {
    return with_program(c, slice_input, diagnostics);
}

const verb slice_verb = {
    "slice",   "FILE", "print a smaller program that keeps what matters", own_options, "--json|" LOAD_OPTIONS,
    slice_file};
