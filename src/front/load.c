#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/names.h"
#include "front/front.h"

typedef struct {
    uw_model *model;
    uw_diagnostics *diagnostics;
    uw_load_options options;
    const char *path, *text; /* with no text, the file is read */
    size_t size;
    const uw_source_list *saved;
    const char *formula;
} loading;

/* Returns NULL, or why the model cannot have that much more input. */
static const char *count_input(uw_model *model, size_t size) {
    enum { COST_OF_AN_ITEM = 64 }; /* so that empty ones cannot be without number */
    model->inputs.size += size + COST_OF_AN_ITEM;
    if (model->inputs.size <= UW_MAX_INPUT_SIZE)
        return NULL;
    return uw_format(&model->arena, "the model's files and options come to more than %d MB",
                     UW_MAX_INPUT_SIZE >> 20);
}

static const char *count_file(uw_model *model, const char *path, uint64_t size) {
    if (size > UW_MAX_SOURCE_SIZE)
        return uw_format(&model->arena, "it is larger than %d MB", UW_MAX_SOURCE_SIZE >> 20);
    return count_input(model, strlen(path) + (size_t)size);
}

static uw_source *add_source(uw_model *model, const char *path, const char *bytes, size_t size,
                             const char **problem) {
    *problem = count_file(model, path, size);
    if (*problem)
        return NULL;
    uw_source *source = uw_source_new(&model->arena, path, bytes, size);
    uw_position zero = {.source = source, .offset = (uint32_t)strlen(source->text)};
    if (zero.offset != source->size) {
        *problem =
            uw_format(&model->arena, "it is not text: line %" PRIu32 ", column %" PRIu32 " holds a zero byte",
                      uw_position_line(zero), uw_position_column(zero));
        return NULL;
    }
    UW_PUSH(&model->arena, model->inputs.sources, source);
    return source;
}

/* `expected` is the file's size, if that is known. */
static uw_source *read_source(uw_model *model, const char *path, uint64_t expected, const char **problem) {
    if (expected > UW_MAX_SOURCE_SIZE) {
        *problem = count_file(model, path, expected);
        return NULL;
    }
    size_t room = (size_t)expected + 1;
    uw_text text = {.arena = &model->arena, .bytes = uw_alloc(&model->arena, room, 1), .capacity = room};
    int error = uw_file_read(path, UW_MAX_SOURCE_SIZE, &text);
    if (!error)
        return add_source(model, path, text.bytes, text.size, problem);
    *problem = error == EFBIG ? count_file(model, path, UINT64_MAX) : strerror(error);
    return NULL;
}

uw_source *uw_add_included_file(uw_model *model, const char *path, const char **problem) {
    struct stat status;
    *problem = NULL;
    if (stat(path, &status) != 0)
        *problem = errno == ENOENT || errno == ENOTDIR ? NULL : strerror(errno);
    else if (!S_ISREG(status.st_mode))
        *problem = S_ISDIR(status.st_mode) ? "it is a folder, not a regular file"
                                           : "it is a device or a pipe, not a regular file";
    else if (!status.st_size) /* The kernel's own files say so too, and reading some of them never ends. */
        return add_source(model, path, "", 0, problem);
    else
        return read_source(model, path, (uint64_t)status.st_size, problem);
    return NULL;
}

static const char *copy_strings(uw_model *model, uw_string_list *list, const char *const *strings,
                                size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *problem = count_input(model, strlen(strings[i]));
        if (problem)
            return problem;
        UW_PUSH(&model->arena, *list, uw_copy(&model->arena, strings[i], strlen(strings[i])));
    }
    return NULL;
}

static const char *gather_options(const loading *l) {
    uw_inputs *inputs = &l->model->inputs;
    const uw_load_options *options = &l->options;
    const char *problem = copy_strings(l->model, &inputs->defines, options->defines, options->define_count);
    if (!problem)
        problem =
            copy_strings(l->model, &inputs->include_dirs, options->include_dirs, options->include_dir_count);
    if (!problem && l->formula)
        problem = count_input(l->model, strlen(l->formula));
    if (!problem && l->formula)
        inputs->formula = uw_copy(&l->model->arena, l->formula, strlen(l->formula));
    return problem;
}

static const char *gather_sources(const loading *l) {
    const char *problem = NULL;
    struct stat status;
    if (l->saved) {
        UW_EACH (source, *l->saved)
            if (!problem)
                add_source(l->model, (*source)->path, (*source)->raw, (*source)->raw_size, &problem);
    } else if (l->text) {
        add_source(l->model, l->path, l->text, l->size, &problem);
    } else {
        bool has_size = stat(l->path, &status) == 0 && S_ISREG(status.st_mode);
        read_source(l->model, l->path, has_size ? (uint64_t)status.st_size : 0, &problem);
    }
    return problem;
}

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static void load(void *context) {
    loading *l = context;
    uw_inputs *inputs = &l->model->inputs;
    const char *problem = gather_options(l);
    if (!problem)
        problem = gather_sources(l);
    if (problem) {
        uw_file_error(l->diagnostics, l->path, "cannot read this file: %s", problem);
        return;
    }
    inputs->language = l->options.language              ? l->options.language
                       : has_extension(l->path, ".par") ? UW_LANGUAGE_PAR
                       : has_extension(l->path, ".pv")  ? UW_LANGUAGE_PV
                                                        : UW_LANGUAGE_PROMELA;
    inputs->sequential = l->options.sequential;
    if (inputs->sequential && inputs->language != UW_LANGUAGE_PAR)
        uw_file_error(l->diagnostics, l->path, "only a .par program has a sequential reading");
    else if (inputs->language == UW_LANGUAGE_PAR)
        uw_load_par(l->model, l->diagnostics);
    else if (inputs->language == UW_LANGUAGE_PV && inputs->formula)
        uw_file_error(l->diagnostics, l->path, "a lock skeleton has no variables for a formula to speak of");
    else if (inputs->language == UW_LANGUAGE_PV)
        uw_load_pv(l->model, l->diagnostics);
    else
        uw_load_promela(l->model, l->saved != NULL, l->diagnostics);
}

static uw_model *attempt_load(loading l, const uw_load_options *options) {
    if (options)
        l.options = *options;
    l.model = calloc(1, sizeof *l.model);
    if (!l.model) {
        uw_out_of_memory(l.diagnostics);
        return NULL;
    }
    if (uw_attempt(&l.model->arena, l.diagnostics, load, &l))
        return l.model;
    uw_model_free(l.model);
    return NULL;
}

uw_model *uw_model_load(const char *path, const uw_load_options *options, uw_diagnostics *diagnostics) {
    return attempt_load((loading){.diagnostics = diagnostics, .path = path}, options);
}

uw_model *uw_model_load_text(const char *path, const char *text, size_t size, const uw_load_options *options,
                             uw_diagnostics *diagnostics) {
    return attempt_load(
        (loading){.diagnostics = diagnostics, .path = path, .text = text ? text : "", .size = size}, options);
}

uw_load_options uw_options_of(const uw_inputs *inputs) {
    return (uw_load_options){inputs->language,           inputs->defines.items,      inputs->defines.count,
                             inputs->include_dirs.items, inputs->include_dirs.count, inputs->sequential};
}

uw_model *uw_model_reload(const uw_inputs *inputs, uw_diagnostics *diagnostics) {
    uw_load_options options = uw_options_of(inputs);
    return attempt_load((loading){.diagnostics = diagnostics,
                                  .path = inputs->sources.items[0]->path,
                                  .saved = &inputs->sources,
                                  .formula = inputs->formula},
                        &options);
}

uw_model *uw_model_with_formula(const uw_model *model, const char *formula, uw_diagnostics *diagnostics) {
    uw_inputs inputs = model->inputs;
    inputs.formula = formula;
    return uw_model_reload(&inputs, diagnostics);
}

const uw_source *uw_formula_source(uw_model *model) {
    return uw_source_new(&model->arena, "<formula>", model->inputs.formula, strlen(model->inputs.formula));
}
