#include <stdlib.h>

#include "base/host.h"
#include "history/trail.h"
#include "traces/methods.h"

/* Less of the memory than a search takes, since the pools' arenas are not counted. */
enum { DEFAULT_MEMORY_PERCENT = 75, STEPS_SHOWN = 40 };

typedef struct {
    uw_traces_result result; /* first, so that the caller's pointer leads back to the rest */
    uw_arena arena;
    uw_run_result *counterexample;
} owned_result;

static void trace_skeleton(uw_task *task, const uw_skeleton *skeleton) {
    const uw_traces_options *options = task->options;
    bool has_loops = task->result->has_loops = skeleton->first_loop && !options->unrolls;
    if (options->steps)
        uw_task_refuse(task, (uw_position){0},
                       "a lock skeleton takes no bound on its steps; bound its loops with --unroll");
    if (has_loops && (options->regions || options->matrices))
        uw_task_refuse(task, skeleton->first_loop->at,
                       "regions and matrices need this loop unrolled: add --unroll K");
    const uw_division *division = uw_find_groups(uw_pool_open(task), skeleton);
    task->result->groups = division->groups.count;
    if (options->svg_path || options->draws)
        uw_draw_skeleton(task, division);
    if (options->regions || options->matrices)
        uw_find_geometries(task, division);
    if (has_loops || options->automaton || options->dot_path || options->program_path)
        uw_follow_loops(task, division);
    if (!has_loops)
        uw_tally_skeleton(task, division);
}

static void trace(void *context) {
    uw_task *task = context;
    const uw_traces_options *options = task->options;
    if (task->model->skeleton) {
        trace_skeleton(task, task->model->skeleton);
        return;
    }
    const char *misfit = options->unrolls        ? "--unroll"
                         : options->matrices     ? "--matrices"
                         : options->regions      ? "--regions"
                         : options->program_path ? "--program"
                                                 : NULL;
    if (misfit)
        uw_task_refuse(task, (uw_position){0}, "%s is for lock skeletons (.pv) only%s", misfit,
                       options->unrolls ? "; bound this program's runs with --steps" : "");
    const uw_property *property = task->model->properties.items;
    if (task->model->properties.count)
        uw_warning(task->diagnostics, property->at,
                   "'traces' does not judge the property '%s', or any other; 'check' does", property->name);
    uw_trace_program(task);
}

/* No finding is reported on the word of a reduction. */
static bool confirm(const uw_task *task, owned_result *owned) {
    uw_trail trail = {.model = task->model, .schedule = task->violation};
    uw_run_options options = {.trail = &trail, .shown_steps = STEPS_SHOWN};
    owned->result.counterexample = owned->counterexample = uw_run(task->model, &options, task->diagnostics);
    if (owned->counterexample && owned->counterexample->verdict == owned->result.verdict)
        return true;
    if (owned->counterexample && owned->counterexample->limit == UW_LIMIT_MEMORY)
        uw_out_of_memory(task->diagnostics);
    if (!uw_diagnostics_out_of_memory(task->diagnostics))
        uw_file_error(task->diagnostics, uw_model_path(task->model),
                      "internal error: the schedule '%s' does not end as predicted; please report this",
                      task->violation);
    return false;
}

uw_traces_result *uw_traces(const uw_model *model, const uw_traces_options *options,
                            uw_diagnostics *diagnostics) {
    owned_result *owned = calloc(1, sizeof *owned);
    if (!owned) {
        uw_out_of_memory(diagnostics);
        return NULL;
    }
    uw_traces_result *result = &owned->result;
    uw_task task = {.model = model,
                    .options = options,
                    .result = result,
                    .diagnostics = diagnostics,
                    .arena = &owned->arena,
                    .budget.limit =
                        options->memory ? options->memory : uw_free_memory() / 100 * DEFAULT_MEMORY_PERCENT,
                    .started = uw_clock(),
                    .doing = "starting"};
    uint32_t errors_before = diagnostics->errors;
    if (!uw_arena_try(task.arena, trace, &task) && !result->limit)
        result->limit = UW_LIMIT_MEMORY;
    while (task.pools)
        uw_pool_close(task.pools);
    result->seconds = uw_clock() - task.started;
    if (!task.violation)
        result->verdict = result->limit ? UW_INCOMPLETE : UW_OK;
    if (diagnostics->errors == errors_before && (!task.violation || confirm(&task, owned)))
        return result;
    uw_traces_result_free(result);
    return NULL;
}

void uw_traces_result_free(uw_traces_result *result) {
    if (result) {
        uw_run_result_free(((owned_result *)result)->counterexample);
        uw_arena_free(&((owned_result *)result)->arena);
    }
    free(result);
}
