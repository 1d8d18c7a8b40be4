/* Trails. What reads is replayed, reversed, annotated, explained and opened in a debugger.
 *
 * No fuzzer gets through a checksum and zstd, so the first byte says how much the target puts right:
 *     F   nothing: the rest is the file
 *     C   the rest is the content, which is packed and given a header
 *     S   the rest is sections without sizes: for each, a separator, the tag and the bytes */
#include <string.h>
#include <zstd.h>

#include "base/bytes.h"
#include "base/hash.h"
#include "fuzz.h"

/* docs/trails.md has the format. */
enum { HEADER_SIZE = 28, PACKED_SIZE_AT = 12, CHECKSUM_AT = 20, TAG_SIZE = 4, SECTION_HEADER = 12 };
enum { MOST_STEPS = 300 };

static const char path[] = "t.uwt";

static uw_text add_sizes(uw_arena *arena, const char *bytes, size_t size) {
    uw_text content = {.arena = arena};
    for (fuzz_parts parts = {.rest = bytes, .end = bytes + size}; fuzz_next_part(&parts);) {
        if (parts.size < TAG_SIZE)
            continue;
        char header[SECTION_HEADER];
        memcpy(header, parts.bytes, TAG_SIZE);
        uw_write_u64(header + TAG_SIZE, parts.size - TAG_SIZE);
        uw_text_append(&content, header, sizeof header);
        uw_text_append(&content, parts.bytes + TAG_SIZE, parts.size - TAG_SIZE);
    }
    return content;
}

static void write_content(uw_arena *arena, const char *bytes, size_t size) {
    size_t room = ZSTD_compressBound(size);
    char *file = uw_alloc(arena, HEADER_SIZE + room, 1);
    size_t packed_size = ZSTD_compress(file + HEADER_SIZE, room, bytes, size, 1);
    memcpy(file, "\x89UWT\r\n\x1a\n\1\0\0", PACKED_SIZE_AT);
    uw_write_u64(file + PACKED_SIZE_AT, packed_size);
    uw_write_u64(file + CHECKSUM_AT, uw_hash(file + HEADER_SIZE, packed_size));
    fuzz_write(path, file, HEADER_SIZE + packed_size);
}

static void go_backwards(const uw_trail *trail) {
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_reverse_options halfway = {.limit_steps = true, .steps = 3, .store = true};
    uw_reverse_result *reversed = uw_reverse(trail, &halfway, diagnostics);
    fuzz_conclude(diagnostics, reversed);
    uw_reverse_result_free(reversed);

    diagnostics = uw_diagnostics_new();
    uw_annotate_options all = {.inverted = true, .paths = true, .copies = true, .store = true};
    uw_annotation *annotation = uw_annotate(uw_trail_model(trail), trail, &all, diagnostics);
    fuzz_conclude(diagnostics, annotation);
    uw_annotation_free(annotation);
}

static void explain(const uw_trail *trail) {
    double deadline = fuzz_deadline();
    uw_explain_options options = {
        .quick = true, .shown_steps = 10, .keep_going = fuzz_is_in_time, .context = &deadline};
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_explanation *explanation = uw_explain(trail, &options, diagnostics);
    fuzz_conclude(diagnostics, explanation);
    uw_explanation_free(explanation);
}

static void debug(const uw_trail *trail) {
    double deadline = fuzz_deadline();
    uw_debug_options options = {.trail = trail, .keep_going = fuzz_is_in_time, .context = &deadline};
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_debugger *debugger = uw_debug_open(uw_trail_model(trail), &options, diagnostics);
    fuzz_conclude(diagnostics, debugger && uw_debug_go(debugger, UW_GO_CONTINUE, true, 0, diagnostics));
    uw_debug_close(debugger);
}

static bool try_trail(uw_arena *arena, const char *bytes, size_t size) {
    if (!size)
        return false;
    if (*bytes == 'F') {
        fuzz_write(path, bytes + 1, size - 1);
    } else if (*bytes == 'C') {
        write_content(arena, bytes + 1, size - 1);
    } else {
        uw_text content = add_sizes(arena, bytes + 1, size - 1);
        write_content(arena, content.bytes, content.size);
    }
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_trail *trail = uw_trail_read(path, diagnostics);
    if (!fuzz_conclude(diagnostics, trail))
        return false;
    uw_run_result *run = fuzz_run(uw_trail_model(trail), (uw_run_options){.trail = trail});
    if (run && run->limit != UW_LIMIT_CANCELLED && run->steps <= MOST_STEPS) {
        go_backwards(trail);
        debug(trail);
        if (uw_verdict_is_violation(run->verdict))
            explain(trail);
    }
    uw_run_result_free(run);
    uw_trail_free(trail);
    return true;
}

/* ---- Seeds ---- */

static void add_seed(fuzz_seeds *seeds, const char *mode, const char *bytes, size_t size) {
    uw_text input = {.arena = seeds->arena};
    uw_text_add(&input, mode);
    uw_text_append(&input, bytes, size);
    UW_PUSH(seeds->arena, seeds->inputs, input);
}

static void seed_with_file(fuzz_seeds *seeds, const char *name, bool in_every_mode) {
    uw_text file = fuzz_read(seeds->arena, name);
    size_t size = ZSTD_getFrameContentSize(file.bytes + HEADER_SIZE, file.size - HEADER_SIZE);
    char *content = uw_alloc(seeds->arena, size, 1);
    REQUIRE(ZSTD_decompress(content, size, file.bytes + HEADER_SIZE, file.size - HEADER_SIZE) == size);
    uw_text sections = {.arena = seeds->arena};
    for (size_t at = 0; at < size;) {
        size_t section_size = uw_read_u64(content + at + TAG_SIZE);
        uw_text_add(&sections, FUZZ_SEPARATOR);
        uw_text_append(&sections, content + at, TAG_SIZE);
        uw_text_append(&sections, content + at + SECTION_HEADER, section_size);
        at += SECTION_HEADER + section_size;
    }
    add_seed(seeds, "S", sections.bytes, sections.size);
    if (in_every_mode) {
        add_seed(seeds, "F", file.bytes, file.size);
        add_seed(seeds, "C", content, size);
    }
}

static void seed_with_trail(fuzz_seeds *seeds, const uw_trail *trail) {
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    REQUIRE(fuzz_conclude(diagnostics, uw_trail_write(trail, path, diagnostics)));
    seed_with_file(seeds, path, false);
}

static void seed_with_model(fuzz_seeds *seeds, const uw_model *model, const char *formula) {
    uw_check_options options = fuzz_small_search();
    options.formula = formula;
    options.fair = formula;
    uw_check_result *result = fuzz_check(model, options);
    if (result && result->counterexample && result->counterexample->steps <= MOST_STEPS)
        seed_with_trail(seeds, result->counterexample->trail);
    uw_check_result_free(result);
}

static void seed_trails(fuzz_seeds *seeds) {
    uw_string_list released = fuzz_glob(seeds->arena, "tests/cli/trails/*.uwt");
    UW_EACH (name, released)
        seed_with_file(seeds, *name, true);
    for (size_t i = 0; i < FUZZ_SUBJECT_COUNT; i++) {
        seed_with_model(seeds, fuzz_subject_model(i), NULL);
        seed_with_model(seeds, fuzz_subject_model(i), "<> [] (x == 7)");
    }
    uw_string_list programs = fuzz_glob(seeds->arena, "tests/cases/{promela/*.pml,par/[!r]*.par}");
    for (size_t i = 0; i < programs.count && i < seeds->most; i++) {
        uw_text text = fuzz_read(seeds->arena, programs.items[i]);
        uw_diagnostics *diagnostics = uw_diagnostics_new();
        uw_model *model =
            uw_model_load_text(strrchr(programs.items[i], '.'), text.bytes, text.size, NULL, diagnostics);
        if (fuzz_conclude(diagnostics, model))
            seed_with_model(seeds, model, NULL);
        uw_model_free(model);
    }
}

const fuzz_target trail_target = {"trail", try_trail, seed_trails};
