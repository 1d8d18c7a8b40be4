#include <stdlib.h>

#include "base/host.h"
#include "history/annotate.h"
#include "history/rewinder.h"
#include "history/values.h"

typedef struct {
    uw_reverse_result result; /* first, so that the caller's pointer leads back to the rest */
    uw_arena arena;
    uw_annotation *annotation;
} owned_result;

typedef struct {
    const uw_trail *trail;
    const uw_reverse_options *options;
    owned_result *owned;
    uw_rewinder rewinder;
} reversal;

static void reverse(void *context) {
    reversal *job = context;
    uw_rewinder *r = &job->rewinder;
    uw_rewinder_prepare(r, false);
    uw_rewinder_load(r, job->trail);
    uint64_t steps = r->steps;
    double start = uw_clock();
    uw_rewind(r, job->options->limit_steps ? job->options->steps : steps);
    double seconds = uw_clock() - start;
    uw_reverse_result *result = &job->owned->result;
    *result = (uw_reverse_result){.steps = steps - r->steps,
                                  .steps_left = r->steps,
                                  .seconds = seconds,
                                  .globals = uw_global_values(r->arena, &r->machine),
                                  .saved = uw_aux_entries(&r->store),
                                  .saved_bytes = uw_aux_bytes(&r->store),
                                  .was_annotated_afresh = r->was_annotated_afresh};
    if (!job->options->store)
        return;
    job->owned->annotation =
        uw_annotate_machine(&r->machine, r->steps, &(uw_annotate_options){.store = true}, r->diagnostics);
    if (!job->owned->annotation)
        uw_arena_escape(r->arena);
    result->store = job->owned->annotation->store;
    result->store_count = job->owned->annotation->store_count;
}

uw_reverse_result *uw_reverse(const uw_trail *trail, const uw_reverse_options *options,
                              uw_diagnostics *diagnostics) {
    owned_result *owned = calloc(1, sizeof *owned);
    if (!owned) {
        uw_out_of_memory(diagnostics);
        return NULL;
    }
    reversal job = {
        trail, options, owned, {.arena = &owned->arena, .model = trail->model, .diagnostics = diagnostics}};
    bool reversed = uw_attempt(&owned->arena, diagnostics, reverse, &job);
    uw_rewinder_free(&job.rewinder);
    if (reversed)
        return &owned->result;
    uw_reverse_result_free(&owned->result);
    return NULL;
}

void uw_reverse_result_free(uw_reverse_result *result) {
    owned_result *owned = (owned_result *)result;
    if (owned) {
        uw_annotation_free(owned->annotation);
        uw_arena_free(&owned->arena);
    }
    free(owned);
}
