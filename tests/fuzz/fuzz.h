/* fuzz.h: the fuzz targets. libfuzzer.c drives one with new inputs, and replay.c all of them with old ones.
 */
#ifndef FUZZ_H
#define FUZZ_H

#include "base/arena.h"
#include "unweave.h"

/* Where a target puts the inputs that fuzzing starts from. */
typedef struct {
    uw_arena *arena;
    UW_LIST(uw_text) inputs;
    size_t most; /* of each kind that is costly to make */
} fuzz_seeds;

typedef struct {
    const char *name;
    /* Aborts if the product misbehaves. Returns whether the input got past the parser. The arena is emptied
     * afterwards. */
    bool (*try_input)(uw_arena *arena, const char *bytes, size_t size);
    void (*add_seeds)(fuzz_seeds *seeds);
} fuzz_target;

extern const fuzz_target promela_target, par_target, pv_target, ltl_target, schedule_target, trail_target,
    checkpoint_target, console_target, dap_target, http_target, options_target;

/* ---- targets.c ---- */

/* Ends with NULL. */
extern const fuzz_target *const fuzz_targets[];

const fuzz_target *fuzz_find_target(const char *name);
/* Tries one input, confined to the sandbox. */
bool fuzz_try(const fuzz_target *target, const char *bytes, size_t size);

/* ---- sandbox.c ---- */

/* Until the process exits, a scratch folder is the current one, and standard output a scratch file.
 * `findings_folder` may be NULL. */
void fuzz_open_sandbox(const char *findings_folder);
/* While confined, the product can reach only the files of that folder, and can start no program.
 * Each call empties the folder. */
void fuzz_confine(bool is_confined);

/* ---- subjects.c: small programs that use much of each language, for inputs that are not programs ---- */

typedef struct {
    const char *name, *text;
} fuzz_subject;

enum { FUZZ_SUBJECT_COUNT = 4 };
extern const fuzz_subject fuzz_subjects[FUZZ_SUBJECT_COUNT];

/* An input's first byte picks the subject: '0' is the first. */
static inline size_t fuzz_subject_index(char byte) {
    return (uint8_t)byte % FUZZ_SUBJECT_COUNT;
}

/* Loaded once, and kept. */
const uw_model *fuzz_subject_model(size_t index);
/* Writes each under its name; edited copies of the first two, e.pml and e.par; and a trail, t.uwt. */
void fuzz_write_subjects(uw_arena *arena);

/* ---- support.c ---- */

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

uw_text fuzz_read(uw_arena *arena, const char *path);
void fuzz_write(const char *path, const void *bytes, size_t size);
/* The paths that match a pattern, which starts at the project's root. */
uw_string_list fuzz_glob(uw_arena *arena, const char *pattern);
void fuzz_seed_with_files(fuzz_seeds *seeds, const char *pattern);
void fuzz_seed_with_strings(fuzz_seeds *seeds, const char *const *strings, size_t count);

/* An input of several parts has this before each. Start with `rest` and `end`. */
#define FUZZ_SEPARATOR "\n~~"
typedef struct {
    const char *rest, *end;
    const char *bytes;
    size_t size;
} fuzz_parts;

bool fuzz_next_part(fuzz_parts *parts);

/* Frees the diagnostics, after checking that they explain a failure, and hold no error after a success. */
bool fuzz_conclude(uw_diagnostics *diagnostics, bool has_succeeded);

/* A program may loop for ever inside one step, so each job gets a little processor time. */
double fuzz_deadline(void);
bool fuzz_is_in_time(void *deadline);
/* Runs a few steps, or returns NULL if the options are refused. */
uw_run_result *fuzz_run(const uw_model *model, uw_run_options options);
/* Options for a search on one thread, in little time and memory. */
uw_check_options fuzz_small_search(void);
/* NULL if the options are refused. */
uw_check_result *fuzz_check(const uw_model *model, uw_check_options options);
/* The run's trail must replay to the same end, and reverse to the start. */
void fuzz_retrace(const uw_model *model, const uw_run_result *run);

#endif
