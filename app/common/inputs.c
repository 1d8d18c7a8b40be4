/* Opening the program or the trail that a command names. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/common.h"

uw_model *load_model(const command *c, uw_diagnostics *diagnostics) {
    uw_language language = !c->language                      ? UW_LANGUAGE_BY_EXTENSION
                           : strcmp(c->language, "par") == 0 ? UW_LANGUAGE_PAR
                           : strcmp(c->language, "pv") == 0  ? UW_LANGUAGE_PV
                                                             : UW_LANGUAGE_PROMELA;
    uw_load_options options = {
        language,     c->defines.items, c->defines.count, c->include_dirs.items, c->include_dirs.count,
        c->sequential};
    uw_model *model = uw_model_load(c->file, &options, diagnostics);
    if (model)
        set_main_file(model);
    return model;
}

static int use_trail(const command *c, input_user *use, uw_diagnostics *diagnostics) {
    uw_trail *trail = uw_trail_read(c->file, diagnostics);
    if (trail)
        set_main_file(uw_trail_model(trail));
    int status = trail ? use(c, uw_trail_model(trail), trail, diagnostics) : reject(c, diagnostics);
    uw_trail_free(trail);
    return status;
}

int with_trail(const command *c, input_user *use, uw_diagnostics *diagnostics) {
    if (uw_is_trail_file(c->file) || access(c->file, R_OK) != 0)
        return use_trail(c, use, diagnostics);
    return reject_usage(c, "this is not a trail; 'unweave check' saves one for a failure, and 'unweave run "
                           "--trail PATH' for any run");
}

bool refuses_trail(const command *c, const char *file) {
    if (!uw_is_trail_file(file))
        return false;
    char *problem = formatted("'%s' is a trail; 'unweave run' replays one, and '%s' takes a program", file,
                              c->verb->name);
    reject_usage(c, problem);
    free(problem);
    return true;
}

int with_program(const command *c, input_user *use, uw_diagnostics *diagnostics) {
    if (refuses_trail(c, c->file))
        return STATUS_BAD_INPUT;
    uw_model *model = load_model(c, diagnostics);
    int status = model ? use(c, model, NULL, diagnostics) : reject(c, diagnostics);
    uw_model_free(model);
    return status;
}

int with_program_or_trail(const command *c, input_user *use, uw_diagnostics *diagnostics) {
    if (!uw_is_trail_file(c->file))
        return with_program(c, use, diagnostics);
    if (c->schedule || c->defines.count || c->include_dirs.count || c->language)
        return reject_usage(
            c, "a trail holds its own program and schedule, so --schedule, --lang, -D and -I do not apply");
    if (c->sequential)
        return reject_usage(c,
                            "a trail holds its own reading, so --sequential does not apply; 'unweave ndseq "
                            "TRAIL' writes the sequential twin of a parallel run");
    return use_trail(c, use, diagnostics);
}
