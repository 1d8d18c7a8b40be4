/* reports.h: --html and --svg, for the verbs that end with a run. */
#ifndef REPORTS_H
#define REPORTS_H

#include "common/common.h"

static inline bool wants_reports(const command *c) {
    return c->html || c->svg;
}

/* Writes what the command asks for. `trail` is NULL if there is no run to show. `result` is the JSON answer
 * of `method`, which is "check" or "test"; it is freed. False after an error. */
bool write_reports(const command *c, const uw_model *model, const uw_trail *trail, const char *method,
                   json_t *result, uw_diagnostics *diagnostics);
/* The same for a trail's explanation, whose shortened run comes first. */
bool write_explanation_reports(const command *c, const uw_trail *trail, const uw_explanation *explanation,
                               uw_diagnostics *diagnostics);

#endif
