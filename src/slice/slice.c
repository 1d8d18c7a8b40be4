/* uw_slice: a cut, and the accounts of it that were asked for. */
#include <stdlib.h>
#include <string.h>

#include "front/front.h"
#include "slice/cut.h"

typedef struct {
    uw_slice_result result; /* first, so that the caller's pointer leads back to the rest */
    uw_arena arena;
    uw_cut cut;
} owned_result;

static void write_graph(const uw_cut *cut, const char *path) {
    const char *dot = uw_draw_graph(cut);
    if (dot)
        uw_write_file(path, dot, strlen(dot), cut->model, cut->diagnostics);
}

static void slice(void *context) {
    owned_result *owned = context;
    uw_cut *cut = &owned->cut;
    uw_slice_result *result = &owned->result;
    uw_make_cut(cut);
    if (!cut->criteria.count)
        uw_warning(
            cut->diagnostics, cut->model->initial.items[0]->at,
            "the model has no assertions, so the slice is empty; name a property, a line or a variable");
    result->program = cut->text;
    result->promise = cut->promise;
    result->is_faithful = !cut->options->loose && !cut->options->no_self_parallel;
    uw_list_lines(cut, result);
    if (cut->options->why)
        uw_explain_line(cut, cut->options->why, result);
    if (cut->options->dot_path)
        write_graph(cut, cut->options->dot_path);
}

uw_slice_result *uw_slice(const uw_model *model, const uw_slice_options *options,
                          uw_diagnostics *diagnostics) {
    const char *misfit = model->skeleton ? "a lock skeleton has no statements to slice"
                         : model->inputs.sequential
                             ? "a slice is of the parallel reading, not the sequential one"
                             : NULL;
    if (misfit) {
        uw_file_error(diagnostics, uw_model_path(model), "%s", misfit);
        return NULL;
    }
    uw_model *with_formula =
        options->formula ? uw_model_with_formula(model, options->formula, diagnostics) : NULL;
    if (options->formula && !with_formula)
        return NULL;
    owned_result *owned = calloc(1, sizeof *owned);
    bool sliced = false;
    if (owned) {
        owned->cut = (uw_cut){.arena = &owned->arena,
                              .model = with_formula ? with_formula : model,
                              .options = options,
                              .diagnostics = diagnostics};
        sliced = uw_attempt(&owned->arena, diagnostics, slice, owned);
        uw_model_free(owned->cut.slice);
    } else {
        uw_out_of_memory(diagnostics);
    }
    uw_model_free(with_formula);
    if (sliced)
        return &owned->result;
    uw_slice_result_free(owned ? &owned->result : NULL);
    return NULL;
}

void uw_slice_result_free(uw_slice_result *result) {
    if (result)
        uw_arena_free(&((owned_result *)result)->arena);
    free(result);
}
