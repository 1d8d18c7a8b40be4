/* The verbs `annotate` and `invert`. */
#include "cli/cli.h"

static uw_annotate_options flags;

static const option own_options[] = {
    {"--paths", NULL, FLAG, &flags.paths, "after each .par statement, the blocks around it", 0, 0},
    {"--copies", NULL, FLAG, &flags.copies,
     "the renamed copy of a .par body for each turn of a loop and each call", 0, 0},
    {"--store", NULL, FLAG, &flags.store, "the auxiliary store: what the run has saved", 0, 0},
    {0}};

static json_t *annotation_as_json(const uw_annotation *annotation) {
    json_t *stacks = json_array();
    for (size_t i = 0; i < annotation->stack_count; i++) {
        const uw_identifier_stack *stack = &annotation->stacks[i];
        json_t *ids = json_array();
        for (size_t j = 0; j < stack->count; j++)
            json_array_append_new(ids, json_count(stack->ids[j]));
        json_t *object = json_place(&stack->place);
        json_object_set_new(object, "ids", ids);
        json_array_append_new(stacks, object);
    }
    json_t *answer = json_pack("{s:o, s:o}", "program", json_text(annotation->program), "stacks", stacks);
    if (flags.store)
        json_object_set_new(answer, "store", json_store(annotation->store, annotation->store_count));
    return answer;
}

static int annotate_input(const command *c, const uw_model *model, const uw_trail *trail,
                          uw_diagnostics *diagnostics) {
    uw_annotation *annotation = uw_annotate(model, trail, &flags, diagnostics);
    if (!annotation)
        return reject(c, diagnostics);
    print_diagnostics(diagnostics);
    if (c->json) {
        json_print(annotation_as_json(annotation), diagnostics);
    } else {
        put_lines(stdout, annotation->program);
        fputs(flags.store ? "\n" : "", stdout);
        print_store(annotation->store, annotation->store_count, "// ", SIZE_MAX);
    }
    uw_annotation_free(annotation);
    return STATUS_OK;
}

static int annotate_file(const command *c, uw_diagnostics *diagnostics) {
    flags.inverted = c->verb == &invert_verb;
    return with_program_or_trail(c, annotate_input, diagnostics);
}

const verb annotate_verb = {
    "annotate",  "FILE|TRAIL",           "print the program with the identifiers of each statement's steps",
    own_options, "--json|" LOAD_OPTIONS, annotate_file};
const verb invert_verb = {
    "invert",    "FILE|TRAIL",           "print the inverted program, which undoes those steps",
    own_options, "--json|" LOAD_OPTIONS, annotate_file};
