/* What the targets share: files, seeds, and the checks that any run must pass. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "fuzz.h"

enum { STEPS = 100, SHOWN_STEPS = 10, LARGEST_FILE = 1 << 24, SEARCH_MEMORY = 1 << 27 };
static const double seconds_for_a_job = 0.03;

_Noreturn void fuzz_fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

uw_text fuzz_read(uw_arena *arena, const char *path) {
    uw_text text = {.arena = arena};
    uw_text_add(&text, "");
    REQUIRE(uw_file_read(path, LARGEST_FILE, &text) == 0);
    return text;
}

void fuzz_write(const char *path, const void *bytes, size_t size) {
    remove(path); /* To replace a file would wait for the disk. */
    REQUIRE(uw_file_replace(path, bytes, size) == 0);
}

uw_string_list fuzz_glob(uw_arena *arena, const char *pattern) {
    uw_string_list paths = {0};
    glob_t found = {0};
    glob(uw_format(arena, "%s/%s", PROJECT_ROOT, pattern), GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        UW_PUSH(arena, paths, uw_format(arena, "%s", found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

void fuzz_seed_with_files(fuzz_seeds *seeds, const char *pattern) {
    uw_string_list paths = fuzz_glob(seeds->arena, pattern);
    REQUIRE(paths.count > 0);
    for (size_t i = 0; i < paths.count && i < seeds->most; i++)
        UW_PUSH(seeds->arena, seeds->inputs, fuzz_read(seeds->arena, paths.items[i]));
}

void fuzz_seed_with_strings(fuzz_seeds *seeds, const char *const *strings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uw_text text = {.arena = seeds->arena};
        uw_text_add(&text, strings[i]);
        UW_PUSH(seeds->arena, seeds->inputs, text);
    }
}

bool fuzz_next_part(fuzz_parts *parts) {
    size_t gap = strlen(FUZZ_SEPARATOR);
    const char *start = memmem(parts->rest, (size_t)(parts->end - parts->rest), FUZZ_SEPARATOR, gap);
    if (!start)
        return false;
    parts->bytes = start + gap;
    parts->rest = memmem(parts->bytes, (size_t)(parts->end - parts->bytes), FUZZ_SEPARATOR, gap);
    parts->rest = parts->rest ? parts->rest : parts->end;
    parts->size = (size_t)(parts->rest - parts->bytes);
    return true;
}

bool fuzz_conclude(uw_diagnostics *diagnostics, bool has_succeeded) {
    bool has_error = false;
    for (size_t i = 0; i < uw_diagnostics_count(diagnostics); i++) {
        const uw_diagnostic *diagnostic = uw_diagnostics_get(diagnostics, i);
        uw_place place = diagnostic->place;
        has_error |= diagnostic->severity == UW_ERROR;
        REQUIRE(*diagnostic->message && strncmp(diagnostic->message, "internal error", 14) != 0);
        REQUIRE(!place.line || (place.file && place.column));
        REQUIRE(!place.line_text || place.column + place.width <= strlen(place.line_text) + 2);
    }
    REQUIRE(has_error != has_succeeded);
    uw_diagnostics_free(diagnostics);
    return has_succeeded;
}

static double processor_time(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

double fuzz_deadline(void) {
    return processor_time() + seconds_for_a_job;
}

bool fuzz_is_in_time(void *deadline) {
    return processor_time() < *(double *)deadline;
}

uw_run_result *fuzz_run(const uw_model *model, uw_run_options options) {
    double deadline = fuzz_deadline();
    options.limit_steps = !options.trail;
    options.steps = STEPS;
    options.keep_going = fuzz_is_in_time;
    options.context = &deadline;
    options.shown_steps = SHOWN_STEPS;
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_run_result *result = uw_run(model, &options, diagnostics);
    fuzz_conclude(diagnostics, result);
    return result;
}

uw_check_options fuzz_small_search(void) {
    return (uw_check_options){
        .threads = 1, .memory = SEARCH_MEMORY, .shown_steps = SHOWN_STEPS, .engine = UW_ENGINE_INTERPRETER};
}

static bool search_is_in_time(void *deadline, const uw_progress *progress) {
    (void)progress;
    return fuzz_is_in_time(deadline);
}

uw_check_result *fuzz_check(const uw_model *model, uw_check_options options) {
    double deadline = fuzz_deadline();
    options.progress = options.progress ? options.progress : search_is_in_time;
    options.context = &deadline;
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_check_result *result = uw_check(model, &options, diagnostics);
    fuzz_conclude(diagnostics, result);
    return result;
}

static bool was_cut_short(const uw_run_result *run) {
    return run->limit != UW_LIMIT_NONE && run->limit != UW_LIMIT_STEPS;
}

void fuzz_retrace(const uw_model *model, const uw_run_result *run) {
    if (!run->trail || was_cut_short(run))
        return;
    uw_run_result *again = fuzz_run(model, (uw_run_options){.trail = run->trail});
    REQUIRE(again &&
            (was_cut_short(again) || (again->verdict == run->verdict && again->steps == run->steps)));
    uw_run_result_free(again);

    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_reverse_result *reversed = uw_reverse(run->trail, &(uw_reverse_options){0}, diagnostics);
    REQUIRE(fuzz_conclude(diagnostics, reversed) && reversed->steps_left == 0 && reversed->saved == 0);
    uw_reverse_result_free(reversed);
}
