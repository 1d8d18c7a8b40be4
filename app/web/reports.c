/* Reports: every answer that the page needs to step through the end of each run, worked out beforehand. */
#include "web/reports.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "answers/explanation.h"
#include "web/web.h"

enum { USUAL_STEPS = 2000, USUAL_STEPS_DRAWN = 500, MOST_STEPS = 100000, LONGEST_ANNOTATED = 500 };
enum { BYTES_PER_STEP = 16 << 10 }; /* of a state as JSON: larger states mean fewer steps */
enum { LARGEST_TRAIL = 8 << 20 };   /* that a report carries */

static uint64_t steps_to_keep(const command *c, uint64_t usually) {
    uint64_t asked = steps_to_show(c, usually);
    return asked < usually ? usually : asked < MOST_STEPS ? asked : MOST_STEPS;
}

/* ---- States, each as its differences from the one before ---- */

/* A list of new items, and of [first, count] for those that are copied from the old list. */
static json_t *list_changes(const json_t *old, const json_t *list) {
    enum { LOOK_AHEAD = 8 };
    json_t *pieces = json_array();
    for (size_t i = 0, next = 0; i < json_array_size(list);) {
        size_t first = next;
        while (first < next + LOOK_AHEAD && !json_equal(json_array_get(old, first), json_array_get(list, i)))
            first++;
        size_t count = 0;
        while (json_equal(json_array_get(old, first + count), json_array_get(list, i + count)))
            count++;
        if (count)
            json_array_append_new(pieces, json_pack("[o, o]", json_count(first), json_count(count)));
        else
            json_array_append(pieces, json_array_get(list, i));
        i += count ? count : 1;
        next = count ? first + count : next + (json_array_size(old) == json_array_size(list));
    }
    return pieces;
}

/* {"set": members, with null for one that has gone; "lists": changes to lists} */
static json_t *state_changes(json_t *old, json_t *state) {
    json_t *set = json_object();
    json_t *lists = json_object();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(old, key, value) {
        if (!json_object_get(state, key))
            json_object_set_new(set, key, json_null());
    }
    json_object_foreach(state, key, value) {
        if (json_equal(json_object_get(old, key), value))
            continue;
        if (json_is_array(value))
            json_object_set_new(lists, key, list_changes(json_object_get(old, key), value));
        else
            json_object_set(set, key, value);
    }
    return json_pack("{s:o, s:o}", "set", set, "lists", lists);
}

static json_t *state_at(request *r, uint64_t step) {
    return state_after(r, uw_debug_go(r->debugger, UW_GO_TO, false, step, r->diagnostics));
}

static json_t *states_of(request *r, uint64_t first, uint64_t last) {
    json_t *all = json_array();
    json_t *old = json_object();
    for (uint64_t step = first; old && step <= last; step++) {
        json_t *state = state_at(r, step);
        if (state && last <= LONGEST_ANNOTATED) {
            json_object_set_new(state, "annotated", annotated_lines(r, false));
            json_object_set_new(state, "inverted", annotated_lines(r, true));
        }
        json_array_append_new(all, state_changes(old, state));
        json_decref(old);
        old = state;
    }
    if (!old)
        json_decref(all);
    json_decref(old);
    return old ? all : NULL;
}

/* ---- Files ---- */

static json_t *close_as_json(memory_file *file) {
    json_t *text = json_string(close_memory(file));
    free(file->text);
    return text;
}

/* The recording's trail, in base64; NULL if it is larger than `most` bytes, or cannot be made. */
static json_t *trail_of(request *r, long most) {
    const char *folder = getenv("TMPDIR");
    char path[4096];
    snprintf(path, sizeof path, "%s/unweave-XXXXXX", folder && *folder ? folder : "/tmp");
    if (!mkdtemp(path)) {
        snprintf(r->problem, sizeof r->problem, "cannot make a temporary folder: %s", strerror(errno));
        return decline(r, r->problem);
    }
    char *end = path + strlen(path);
    snprintf(end, sizeof path - (size_t)(end - path), "/t");
    FILE *file = uw_debug_save(r->debugger, path, true, r->diagnostics) ? fopen(path, "rb") : NULL;
    if (!file && errno == ENOMEM)
        decline(r, "out of memory");
    unlink(path);
    *end = '\0';
    rmdir(path);
    memory_file encoded;
    bool fits = file && fseek(file, 0, SEEK_END) == 0 && ftell(file) <= most && fseek(file, 0, SEEK_SET) == 0;
    if (fits)
        open_memory(&encoded);
    char block[3 << 10];
    for (size_t size = 0; fits && (size = fread(block, 1, sizeof block, file)) > 0;)
        put_base64(encoded.stream, block, size);
    if (file)
        fclose(file);
    return fits ? close_as_json(&encoded) : NULL;
}

/* A page is of use without it. */
static json_t *trail_for_page(const request *r) {
    request aside = {.s = r->s, .debugger = r->debugger, .diagnostics = must_have(uw_diagnostics_new())};
    json_t *trail = trail_of(&aside, LARGEST_TRAIL);
    const char *problem = aside.refusal ? aside.refusal : first_error(aside.diagnostics);
    if (problem)
        fprintf(stderr, "unweave: warning: the page will not offer its trail: %s\n", problem);
    uw_diagnostics_free(aside.diagnostics);
    return trail;
}

static uint64_t first_step_kept(request *r, uint64_t last) {
    enum { SAMPLES = 8 };
    uint64_t wanted = steps_to_keep(r->s->command, USUAL_STEPS);
    uint64_t most = wanted < last ? wanted : last;
    uint64_t bytes = 1;
    for (uint64_t i = 0; i < SAMPLES; i++) {
        json_t *state = state_at(r, last - i * most / SAMPLES);
        bytes += state ? json_dumpb(state, NULL, 0, JSON_COMPACT) / SAMPLES : 0;
        json_decref(state);
    }
    uint64_t affordable = wanted * BYTES_PER_STEP / bytes;
    return last - (most < affordable ? most : affordable);
}

static json_t *recording_of(request *r, bool with_trail) {
    const uw_debug_stop *stop = uw_debug_status(r->debugger, r->diagnostics);
    if (!stop)
        return NULL;
    uint64_t position = stop->run.steps;
    uint64_t last = stop->recorded;
    uint64_t first = first_step_kept(r, last);
    json_t *states = states_of(r, first, last);
    json_t *rows = chart_rows(r, first, last - first);
    json_t *recording = json_pack("{s:o, s:o, s:o, s:o}", "first", json_count(first), "states", states,
                                  "rows", rows, "outline", serve_outline(r));
    if (recording && with_trail && last)
        json_object_set_new(recording, "trail", trail_for_page(r));
    uw_debug_go(r->debugger, UW_GO_TO, false, position, r->diagnostics);
    return recording;
}

/* It opens on the request's run. */
static json_t *html_of(request *r) {
    run_kind shown = r->kind;
    json_t *recordings = json_object();
    json_t *answers = json_pack("{s:o, s:s, s:o}", "overview", serve_overview(r), "run", run_key(shown),
                                "recordings", recordings);
    bool is_whole = answers != NULL;
    for (run_kind kind = 0; is_whole && kind < RUN_KINDS; kind++)
        if (r->s->runs[kind].model)
            is_whole = choose_run(r, kind) &&
                       json_object_set_new(recordings, run_key(kind), recording_of(r, kind == shown)) == 0;
    memory_file html;
    if (is_whole)
        put_bundle(open_memory(&html), answers);
    json_decref(answers);
    choose_run(r, shown);
    return is_whole ? close_as_json(&html) : NULL;
}

static json_t *svg_of(request *r) {
    const char *svg =
        uw_debug_draw(r->debugger, steps_to_keep(r->s->command, USUAL_STEPS_DRAWN), r->diagnostics);
    return svg ? json_text(svg) : NULL;
}

json_t *serve_export(request *r) {
    const char *kind = text_of(r, "kind");
    if (!kind || !is_among("html|svg|uwt", kind))
        return decline(r, "expected html, svg or uwt");
    return strcmp(kind, "uwt") == 0
               ? json_pack("{s:o}", "base64", trail_of(r, INT32_MAX))
               : json_pack("{s:o}", "text", strcmp(kind, "svg") == 0 ? svg_of(r) : html_of(r));
}

/* ---- The command line ---- */

static bool write_report(request *r, const char *path, json_t *(*make)(request *r)) {
    json_t *text = make(r);
    /* Some part of it may be missing. */
    bool is_whole = text && !uw_diagnostics_out_of_memory(r->diagnostics);
    bool written = is_whole && uw_debug_write(r->debugger, path, json_string_value(text), r->diagnostics);
    if (!is_whole)
        fputs("unweave: the report cannot be made\n", stderr);
    json_decref(text);
    return written;
}

static bool write_session_reports(session *s, run_kind kind, uw_diagnostics *diagnostics) {
    request r = {.s = s, .diagnostics = diagnostics};
    const command *c = s->command;
    if (!choose_run(&r, kind))
        return false;
    bool has_svg = !c->svg || write_report(&r, c->svg, svg_of);
    return (!c->html || write_report(&r, c->html, html_of)) && has_svg;
}

bool write_reports(const command *c, const uw_model *model, const uw_trail *trail, const char *method,
                   json_t *result, uw_diagnostics *diagnostics) {
    session s;
    run_kind kind = !trail ? RUN_GIVEN : strcmp(method, "test") == 0 ? RUN_TESTED : RUN_CHECKED;
    open_session(&s, c, model, NULL);
    json_object_set_new(s.results, method, result);
    if (trail) {
        drop_run(&s, RUN_GIVEN);
        set_run(&s, kind, trail);
    }
    bool written = write_explained_reports(&s, kind, diagnostics);
    close_session(&s);
    return written;
}

bool write_explained_reports(session *s, run_kind kind, uw_diagnostics *diagnostics) {
    request r = {.s = s, .diagnostics = diagnostics};
    const uw_outline *outline = choose_run(&r, kind) ? uw_debug_outline(r.debugger, diagnostics) : NULL;
    if (!outline)
        return false;
    uw_run_result run = outline->ending;
    run.trail = s->command->html && uw_verdict_is_violation(run.verdict)
                    ? uw_debug_trail(r.debugger, diagnostics)
                    : NULL;
    uw_explanation *e = run.trail ? explain_briefly(&run) : NULL;
    if (e) {
        possess(s, e, release_explanation);
        adopt_explanation(s, e, kind);
    }
    return write_session_reports(s, kind, diagnostics);
}

bool write_explanation_reports(const command *c, const uw_trail *trail, const uw_explanation *explanation,
                               uw_diagnostics *diagnostics) {
    session s;
    open_session(&s, c, uw_trail_model(trail), trail);
    adopt_explanation(&s, explanation, RUN_GIVEN);
    bool written = write_session_reports(&s, RUN_SHORTENED, diagnostics);
    close_session(&s);
    return written;
}
