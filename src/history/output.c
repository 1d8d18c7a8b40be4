/* The one way in which a picture, a page or a report reaches the disk. */
#include <string.h>

#include "base/diagnostics.h"
#include "base/file.h"
#include "model/model.h"

bool uw_write_file(const char *path, const char *text, size_t size, const uw_model *model,
                   uw_diagnostics *diagnostics) {
    for (uint32_t i = 0; model && i < model->inputs.sources.count; i++) {
        if (uw_file_is_same(path, model->inputs.sources.items[i]->path)) {
            uw_file_error(diagnostics, path, "nothing is written, because it would replace this source file");
            return false;
        }
    }
    if (uw_is_trail_file(path)) {
        uw_file_error(diagnostics, path, "nothing is written, because this is the name of a trail");
        return false;
    }
    int error = uw_file_replace(path, text, size);
    if (error)
        uw_file_error(diagnostics, path, "cannot write this file: %s", strerror(error));
    return !error;
}
