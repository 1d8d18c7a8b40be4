/* The whole model is searched, and slices answer for it where it is too big.
 *
 * Nothing is sliced until the search has gone on for a while. From then on, the thread that keeps the time
 * spends a small share of it on the slices, starting afresh at ever longer intervals. When the search has run
 * out of memory, they get all that there is. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "base/names.h"
#include "search/check.h"
#include "search/sliced.h"

/* In seconds; as shares of the time so far, or of the timeout; and as shares of the memory. */
static const double first_try = 1.0, shortest_try = 0.02;
static const double usual_share = 1.0 / 64, first_try_by = 0.25, last_try_at = 0.7, last_share = 0.25;
static const double spare_memory = 1.0 / 8, most_memory_in_use = 1.0 / 4;

typedef struct {
    const uw_check_options *options;
    uw_shortcut whole;
    uw_sliced_check *checks; /* by property, once there has been a try */
    double started, next_try;
    bool has_had_last_try, is_cancelled;
    uw_progress progress; /* the whole search's latest */
    uw_check_result *result;
} slicer;

static bool is_safety(const uw_property_result *property) {
    return strcmp(property->name, "safety") == 0;
}

/* That the assertions hold does not end the search for deadlocks and runtime errors. */
static bool settles(const uw_sliced_check *check, const uw_property_result *property) {
    return check->is_settled && (check->run || !is_safety(property));
}

/* ---- Trying ---- */

static bool report_progress(void *context, const uw_progress *of_slice) {
    slicer *s = context;
    (void)of_slice;
    s->progress.seconds = uw_clock() - s->started;
    s->is_cancelled |= s->options->progress && !s->options->progress(s->options->context, &s->progress);
    return !s->is_cancelled;
}

static bool is_worth_trying(slicer *s, size_t index) {
    const uw_property_result *property = &s->whole.properties[index];
    uw_sliced_check *check = &s->checks[index];
    bool is_left_out = is_safety(property)
                           ? s->options->ignore_assertions || s->options->outcomes
                           : property->advice || uw_starts_with(property->name, "deterministic");
    check->model = s->whole.model;
    check->property = property->name;
    return property->verdict == UW_INCOMPLETE && !is_left_out && !check->is_settled &&
           uw_prepare_slice(check);
}

/* The slices share the time equally. `limits.timeout` may be 0, for none. */
static void try_slices(slicer *s, uw_check_options limits) {
    size_t count = s->whole.property_count;
    double deadline = uw_clock() + limits.timeout;
    bool has_deadline = limits.timeout > 0;
    s->checks = s->checks ? s->checks : calloc(count, sizeof *s->checks);
    limits.progress = report_progress;
    limits.context = s;
    for (size_t i = 0; s->checks && i < count && !s->is_cancelled && (!has_deadline || uw_clock() < deadline);
         i++) {
        if (!is_worth_trying(s, i))
            continue;
        double share = (deadline - uw_clock()) / (double)(count - i);
        limits.timeout = !has_deadline ? 0 : share > shortest_try ? share : shortest_try;
        uw_search_slice(&s->checks[i], &limits);
    }
}

static void try_if_due(slicer *s) {
    double now = s->progress.seconds;
    double timeout = s->options->timeout;
    bool is_last = timeout > 0 && now >= timeout * last_try_at;
    if ((is_last ? s->has_had_last_try : now < s->next_try) || (timeout > 0 && now >= timeout) ||
        (double)s->progress.memory > (double)s->whole.memory * most_memory_in_use)
        return;
    uw_check_options limits = *s->options;
    limits.threads = 1;
    limits.memory = (uint64_t)((double)s->whole.memory * spare_memory) + 1;
    limits.timeout = !is_last                               ? now * usual_share
                     : timeout * last_share < timeout - now ? timeout * last_share
                                                            : timeout - now;
    s->has_had_last_try = is_last;
    s->next_try = 2 * now;
    try_slices(s, limits);
}

static bool is_settled(void *context, const uw_property_result *property, const uw_progress *progress) {
    slicer *s = context;
    s->progress = *progress;
    try_if_due(s);
    return s->is_cancelled || (s->checks && settles(&s->checks[property - s->whole.properties], property));
}

static void try_after_the_search(slicer *s) {
    uw_check_options limits = *s->options;
    bool ran_out_of_room = false;
    for (size_t i = 0; i < s->whole.property_count; i++)
        ran_out_of_room |= s->whole.properties[i].verdict == UW_INCOMPLETE &&
                           (s->whole.properties[i].limit == UW_LIMIT_MEMORY ||
                            s->whole.properties[i].limit == UW_LIMIT_STATE_SIZE);
    s->progress = s->result->totals;
    limits.timeout -= s->options->timeout > 0 ? uw_clock() - s->started : 0;
    if (ran_out_of_room && (s->options->timeout == 0 || limits.timeout > 0))
        try_slices(s, limits);
}

/* ---- Answering ---- */

static const char *make_note(const slicer *s, const uw_property_result *property,
                             const uw_sliced_check *check) {
    uw_arena *arena = uw_check_arena(s->result);
    const char *slice =
        uw_format(arena, "a slice of %zu of the %zu statements", check->kept_statements, check->statements);
    const char *rest = s->options->ignore_deadlocks ? "runtime errors" : "deadlocks and runtime errors";
    if (check->run)
        return uw_format(arena, "found on %s, and replayed on the whole model", slice);
    if (!check->is_settled)
        return uw_format(
            arena,
            "%s shows an error, but no run of the whole model was found that does; see 'unweave slice'",
            slice);
    if (is_safety(property))
        return uw_format(arena,
                         "assertions hold; the search for %s is incomplete (the assertions were settled on "
                         "%s, with %" PRIu64 " states)",
                         rest, slice, check->states);
    return uw_format(arena,
                     "settled on %s, with %" PRIu64 " states; runtime errors in the rest were not looked for",
                     slice, check->states);
}

static void take_answer(const slicer *s, uw_property_result *property, uw_sliced_check *check,
                        bool is_first) {
    if (check->is_settled || check->is_unconfirmed)
        property->note = make_note(s, property, check);
    if (!settles(check, property))
        return;
    property->verdict = check->verdict;
    property->limit = UW_LIMIT_NONE;
    if (check->run)
        uw_note_violation(uw_check_arena(s->result), property, check->run, check->judgement.starved);
    if (check->run && is_first) {
        uw_check_adopt(s->result, check->run);
        check->run = NULL;
    }
}

static void take_answers(void *context) {
    const slicer *s = context;
    bool has_violation = false;
    for (size_t i = 0; i < s->whole.property_count; i++) {
        uw_property_result *property = &s->whole.properties[i];
        if (property->verdict == UW_INCOMPLETE && property->limit != UW_LIMIT_UNSUPPORTED)
            take_answer(s, property, &s->checks[i], !has_violation);
        has_violation |= uw_verdict_is_violation(property->verdict);
    }
    s->result->totals.seconds = uw_clock() - s->started;
    uw_sum_up(s->result);
}

uw_check_result *uw_check_sliced(const uw_model *model, const uw_check_options *options,
                                 uw_diagnostics *diagnostics) {
    /* A slice drops the trace, which may have an accept label; and it knows only the parallel reading. */
    bool slices = !options->no_reduce && !model->monitor && !model->skeleton && !model->inputs.sequential;
    slices &= !options->claims_assert && !options->ignore_cycles && !options->labels_optional;
    double early = options->timeout * first_try_by;
    slicer s = {.options = options,
                .whole = {.is_settled = is_settled, .context = &s},
                .started = uw_clock(),
                .next_try = early > 0 && early < first_try ? early : first_try};
    s.result = uw_check_whole(model, options, slices ? &s.whole : NULL, diagnostics);
    if (s.result && slices)
        try_after_the_search(&s);
    if (s.result && s.checks && !uw_attempt(uw_check_arena(s.result), diagnostics, take_answers, &s)) {
        uw_check_result_free(s.result);
        s.result = NULL;
    }
    for (size_t i = 0; s.checks && i < s.whole.property_count; i++)
        uw_sliced_check_free(&s.checks[i]);
    free(s.checks);
    return s.result;
}
