/* run.h: running a model, as the search needs it. */
#ifndef UW_RUN_H
#define UW_RUN_H

#include "machine/transition.h"

/* Like uw_run, but led by a search's decisions. It is incomplete if they run out before the run does. */
uw_run_result *uw_run_decisions(const uw_model *model, const uw_run_options *options,
                                const uw_decisions *decisions, uw_diagnostics *diagnostics);

#endif
