#include "answers/explanation.h"
#include "cli/cli.h"
#include "web/reports.h"

static struct { const char *trail, *twin; } flags;

static const option own_options[] = {
    {"--trail", "PATH", TEXT, (void *)&flags.trail, "save the shortened run", 0, 0},
    {"--twin", "PATH", TEXT, (void *)&flags.twin, "save the run with the deciding race swapped", 0, 0},
    {0}};

static bool keep_going(void *deadline) {
    return !is_interrupted() && (*(double *)deadline <= 0 || seconds_now() < *(double *)deadline);
}

static int explain_trail(const command *c, const uw_model *model, const uw_trail *trail,
                         uw_diagnostics *diagnostics) {
    (void)model;
    double deadline = c->timeout > 0 ? seconds_now() + c->timeout : 0;
    uw_explain_options options = {
        .shown_steps = steps_to_show(c, STEPS_EXPLAINED), .keep_going = keep_going, .context = &deadline};
    catch_interrupts();
    uw_explanation *e = uw_explain(trail, &options, diagnostics);
    if (!e)
        return reject(c, diagnostics);
    const char *twin = e->race_count ? flags.twin : NULL;
    bool has_trail = flags.trail && uw_trail_write(e->run->trail, flags.trail, diagnostics);
    bool has_twin = twin && uw_trail_write(e->races->twin->trail, twin, diagnostics);
    bool reported = !wants_reports(c) || write_explanation_reports(c, trail, e, diagnostics);
    if (c->json) {
        json_t *answer = json_explanation(e);
        json_object_set_new(answer, "failure_kind", json_string(uw_verdict_name(e->run->verdict)));
        json_object_set_new(answer, "schedule", json_text(uw_trail_schedule(e->run->trail)));
        json_object_set_new(answer, "trail", json_text(has_trail ? flags.trail : NULL));
        json_object_set_new(answer, "twin_trail", json_text(has_twin ? twin : NULL));
        json_add_story(answer, e->run);
        json_print(answer, diagnostics);
    } else {
        print_explanation(e);
        if (flags.twin && !twin)
            puts("There is no twin to save.");
    }
    print_diagnostics(diagnostics);
    uw_explanation_free(e);
    return (flags.trail && !has_trail) || (twin && !has_twin) || !reported ? STATUS_BAD_INPUT : STATUS_OK;
}

static int explain_file(const command *c, uw_diagnostics *diagnostics) {
    return with_trail(c, explain_trail, diagnostics);
}

const verb explain_verb = {"explain",
                           "TRAIL",
                           "shorten a failing run, and find what led to it and the race that decides it",
                           own_options,
                           "--timeout|--show|--html|--svg|--json",
                           explain_file};
