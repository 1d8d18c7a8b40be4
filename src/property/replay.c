#include "history/run.h"

uw_run_result *uw_run(const uw_model *model, const uw_run_options *options, uw_diagnostics *diagnostics) {
    return uw_run_decisions(model, options, NULL, diagnostics);
}
