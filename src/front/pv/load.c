#include "front/front.h"

void uw_load_pv(uw_model *model, uw_diagnostics *diagnostics) {
    uw_file_error(diagnostics, uw_model_path(model), "lock skeletons (.pv) are not supported yet");
}
