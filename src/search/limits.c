/* What ends a search early, whichever way it searches. */
#include <math.h>

#include "base/host.h"
#include "search/search.h"

static const double least_grace = 0.3, most_grace = 3; /* seconds */

uw_limit uw_watch_limits(const uw_search *search, uw_progress *progress) {
    const uw_check_options *options = search->options;
    progress->seconds = uw_clock() - search->started;
    if (options->progress && !options->progress(options->context, progress))
        return UW_LIMIT_CANCELLED;
    return options->timeout > 0 && progress->seconds >= options->timeout ? UW_LIMIT_TIME : UW_LIMIT_NONE;
}

bool uw_is_within_limits(void *search) {
    return uw_watch_limits(search, &(uw_progress){0}) == UW_LIMIT_NONE;
}

void uw_note_fault(uw_search *search, const uw_machine *m) {
    search->limit = uw_fault_limit(m->fault.kind);
    if (m->fault.kind == UW_FAULT_FORGOTTEN)
        search->needed = m->program->model->variables.items[m->fault.value];
}

double uw_grace(const uw_search *search, double found_at) {
    return fmin(fmax(found_at - search->started, least_grace), most_grace);
}

uint64_t uw_suspend_limit(uw_budget *budget) {
    uint64_t limit = budget->limit;
    budget->limit = UINT64_MAX;
    return limit;
}

void uw_restore_limit(uw_budget *budget, uint64_t limit) {
    budget->limit = budget->used < limit ? limit : budget->used;
}
