/* Checkpoints. What reads is resumed.
 *
 * An input is a subject's number, a mode, and then
 *     F   the file
 *     H   likewise, but its header's checksum is put right
 *     S   the contents of frames: for each, a separator, the kind as a digit, and the bytes */
#include "cluster/checkpoint.h"

#include "base/hash.h"
#include "fuzz.h"
#include "lossy/stepper.h"

enum { PREFIX_SIZE = 2, FRAME_KINDS = 8 };

static const char path[] = "checkpoint";

static uw_check_options resuming(void) {
    uw_check_options options = fuzz_small_search();
    options.property = "safety";
    options.checkpoint = path;
    options.resume = options.no_reduce = true;
    return options;
}

/* As the search compiles it. */
static const uw_program *compile(uw_arena *arena, const uw_model *model) {
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_compile_options variant = {.merges = true, .forgotten = uw_hidden_variables(arena, model)};
    const uw_program *program = uw_compile(arena, model, variant, diagnostics);
    fuzz_conclude(diagnostics, true);
    return program;
}

static void write_frames(uw_arena *arena, size_t subject, fuzz_parts parts) {
    static uw_identity identities[FUZZ_SUBJECT_COUNT];
    uw_check_options options = resuming();
    if (!identities[subject].ranks)
        identities[subject] =
            uw_identify(&(uw_search){.program = compile(arena, fuzz_subject_model(subject))}, &options);
    uw_budget budget = {.limit = UINT64_MAX};
    uw_journal journal;
    REQUIRE(uw_journal_create(&journal, path, &identities[subject]) == 0);
    while (fuzz_next_part(&parts))
        if (parts.size)
            REQUIRE(uw_append_frame(&journal, &budget, (uint8_t)*parts.bytes % FRAME_KINDS, parts.bytes + 1,
                                    parts.size - 1) == 0);
    REQUIRE(uw_journal_commit(&journal, (uw_edition){.generation = 1, .states = 1}) == 0);
    uw_journal_close(&journal);
}

static void write_file(uw_arena *arena, const char *bytes, size_t size, bool mends_checksum) {
    char *file = uw_copy(arena, bytes, size);
    size_t checked = offsetof(uw_journal_header, checksum);
    if (mends_checksum && size >= sizeof(uw_journal_header))
        uw_write_u64(file + checked, uw_hash(file, checked));
    fuzz_write(path, file, size);
}

static bool try_checkpoint(uw_arena *arena, const char *bytes, size_t size) {
    if (size < PREFIX_SIZE)
        return false;
    size_t subject = fuzz_subject_index(*bytes);
    if (bytes[1] == 'F' || bytes[1] == 'H')
        write_file(arena, bytes + PREFIX_SIZE, size - PREFIX_SIZE, bytes[1] == 'H');
    else
        write_frames(arena, subject, (fuzz_parts){.rest = bytes + PREFIX_SIZE, .end = bytes + size});
    uw_check_result *result = fuzz_check(fuzz_subject_model(subject), resuming());
    bool is_resumed = result && result->resumed_states;
    uw_check_result_free(result);
    return is_resumed;
}

/* ---- Seeds: a search that has gone down one path, with every state of it still waiting ---- */

static void open_frame(uw_text *input, uw_frame_kind kind) {
    uw_text_add(input, FUZZ_SEPARATOR);
    uw_text_number(input, kind);
}

static bool step_to_new_state(uw_stepper *s, uw_byte_set *seen) {
    const uw_machine *m = &s->machine;
    uw_member last = seen->members.items[seen->members.count - 1];
    if (uw_stepper_expand(s, seen->bytes.items + last.start, last.size) != UW_OK)
        return false;
    while (uw_stepper_next(s) == UW_SUCCESSOR)
        if (uw_byte_set_add(m->budget, seen, m->state.items, m->state.count) == UW_SET_ADDED)
            return true;
    return false;
}

/* Returns how many states the search then has. */
static uint32_t add_path(uw_text *input, const uw_program *program, uint32_t most) {
    uw_budget budget = {.limit = UINT64_MAX};
    uw_check_options options = resuming();
    uw_stepper s = {0};
    uw_byte_set seen = {0};
    uw_bytes delta = {0};
    uw_bytes last = {0};
    REQUIRE(uw_stepper_init(&s, &(uw_search){.program = program, .options = &options, .budget = &budget}) &&
            uw_stepper_start(&s));
    uw_byte_set_add(&budget, &seen, s.machine.state.items, s.machine.state.count);
    uint32_t count = 1;
    for (; count < most && step_to_new_state(&s, &seen); count++) {
        delta.count = 0;
        REQUIRE(uw_put_state(&budget, &delta, &last, s.machine.state.items, s.machine.state.count));
        uw_text_append(input, &(uw_lineage){{count, 1}, {count - 1, 1}}, sizeof(uw_lineage));
        uw_text_append(input, delta.items, delta.count);
    }
    UW_RELEASE(&budget, delta);
    UW_RELEASE(&budget, last);
    uw_byte_set_free(&budget, &seen);
    uw_stepper_free(&s);
    return count;
}

static void add_seed(fuzz_seeds *seeds, size_t subject, uint32_t most_states) {
    uw_arena *arena = seeds->arena;
    const uw_model *model = fuzz_subject_model(subject);
    uw_text input = {.arena = arena};
    uw_text_add(&input, uw_format(arena, "%zuS", subject));
    open_frame(&input, UW_FRAME_KEPT);
    open_frame(&input, UW_FRAME_STATES);
    uint32_t states = add_path(&input, compile(arena, model), most_states);
    open_frame(&input, UW_FRAME_CHUNKS);
    uw_text_append(&input, &(uw_range){0, 1}, sizeof(uw_range));
    open_frame(&input, UW_FRAME_SUMMARY);
    uw_text_append(&input, (uint64_t[]){states, states}, 2 * sizeof(uint64_t));
    uw_text_append(&input, uw_alloc(arena, model->edges.count, 1), model->edges.count);
    uw_text_append(&input, &(uw_range){0, states}, sizeof(uw_range));
    UW_PUSH(arena, seeds->inputs, input);

    write_frames(arena, subject, (fuzz_parts){.rest = input.bytes, .end = input.bytes + input.size});
    uw_text file = fuzz_read(arena, path);
    input = (uw_text){.arena = arena};
    uw_text_add(&input, uw_format(arena, "%zuH", subject));
    uw_text_append(&input, file.bytes, file.size);
    UW_PUSH(arena, seeds->inputs, input);
}

static void seed_checkpoints(fuzz_seeds *seeds) {
    enum { FEW_STATES = 3, MANY_STATES = 20 };
    for (size_t subject = 0; subject < FUZZ_SUBJECT_COUNT; subject++) {
        add_seed(seeds, subject, FEW_STATES);
        add_seed(seeds, subject, MANY_STATES);
    }
}

const fuzz_target checkpoint_target = {"checkpoint", try_checkpoint, seed_checkpoints};
