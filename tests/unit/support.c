#include "support.h"

#include <stdio.h>
#include <string.h>

static void *require(void *result, uw_diagnostics *diagnostics) {
    if (!result)
        fail_msg("%s", uw_diagnostics_get(diagnostics, 0)->message);
    uw_diagnostics_free(diagnostics);
    return result;
}

uw_model *load_text(const char *name, const char *text) {
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    return require(uw_model_load_text(name, text, strlen(text), NULL, diagnostics), diagnostics);
}

uw_model *load_file(const char *path, const char *const *defines) {
    char whole[4096];
    snprintf(whole, sizeof whole, "%s/%s", PROJECT_ROOT, path);
    uw_load_options options = {.defines = defines};
    while (defines && defines[options.define_count])
        options.define_count++;
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    return require(uw_model_load(whole, &options, diagnostics), diagnostics);
}

uw_check_result *check(const uw_model *model, uw_check_options options) {
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    return require(uw_check(model, &options, diagnostics), diagnostics);
}

uw_run_result *run(const uw_model *model, uw_run_options options) {
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    return require(uw_run(model, &options, diagnostics), diagnostics);
}
