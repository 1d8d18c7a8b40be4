/* check.h: checking a model as it stands. */
#ifndef UW_CHECK_H
#define UW_CHECK_H

#include "base/arena.h"
#include "unweave.h"

/* uw_check without slicing. */
uw_check_result *uw_check_whole(const uw_model *model, const uw_check_options *options,
                                uw_diagnostics *diagnostics);
/* Memory that lasts as long as the result. */
uw_arena *uw_check_arena(uw_check_result *result);
/* Makes a replayed run the result's counterexample, to be freed with it. */
void uw_check_adopt(uw_check_result *result, uw_run_result *counterexample);

#endif
