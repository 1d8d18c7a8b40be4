/* A trail to and from its file. docs/trails.md has the format. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/bytes.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/names.h"
#include "front/front.h"
#include "history/trail.h"

enum { VERSION = 1, TAG_SIZE = 4, SECTION_HEADER = TAG_SIZE + 8, COMPRESSION_LEVEL = 3 };
/* Offsets in the file's header. */
enum { MAGIC_SIZE = 8, VERSION_AT = 8, PACKED_SIZE_AT = 12, CHECKSUM_AT = 20, HEADER_SIZE = 28 };

/* Sizes of the numbers that begin two of its sections. */
enum { EDIT_HEADER = 20, SAVED_HEADER = 32 };

/* The most that the sections but the run's own may take, with so much for the keeping of each. */
enum { ROOM_FOR_INPUTS = UW_MAX_INPUT_SIZE + (16 << 20), SECTION_COST = 64 };
enum { PIECE_SIZE = 16 << 10, GREATEST_COMPRESSION = 1 << 15 };

static const char magic[MAGIC_SIZE] = {'\x89', 'U', 'W', 'T', '\r', '\n', '\x1a', '\n'};
static const char *const languages[] = {
    [UW_LANGUAGE_PROMELA] = "promela", [UW_LANGUAGE_PAR] = "par", [UW_LANGUAGE_PV] = "pv"};
static const size_t largest_trail = (size_t)1 << 31;

bool uw_is_trail_file(const char *path) {
    return uw_ends_with(path, ".uwt") || uw_file_starts_with(path, magic, MAGIC_SIZE);
}

/* ---- Writing ---- */

typedef struct {
    uw_arena arena;
    const uw_trail *trail;
    const char *path;
    uw_diagnostics *diagnostics;
} writing;

static void open_section(uw_text *content, const char *tag, size_t size) {
    char header[SECTION_HEADER];
    memcpy(header, tag, TAG_SIZE);
    uw_write_u64(header + TAG_SIZE, size);
    uw_text_append(content, header, sizeof header);
}

static void add_section(uw_text *content, const char *tag, const char *bytes, size_t size) {
    open_section(content, tag, size);
    uw_text_append(content, bytes, size);
}

static void add_string(uw_text *content, const char *tag, const char *string) {
    add_section(content, tag, string, strlen(string));
}

static void add_claim(uw_text *content, const uw_trail_claim *claim) {
    char start[8];
    uw_write_u64(start, claim->cycle_start);
    if (claim->property)
        add_string(content, "PROP", claim->property);
    if (claim->fair)
        add_string(content, "FAIR", "");
    if (claim->has_cycle)
        add_section(content, "CYCL", start, sizeof start);
}

static void add_comparison(uw_text *content, const uw_trail_comparison *comparison) {
    if (comparison->block) {
        add_string(content, "blok", comparison->block);
        add_string(content, "twin", comparison->twin);
    }
    if (comparison->observed)
        add_string(content, "obsv", comparison->observed);
    if (comparison->unordered)
        add_string(content, "unor", comparison->unordered);
}

static void add_edit(uw_text *content, const uw_edit_request *edit) {
    char header[EDIT_HEADER];
    uw_write_u64(header, edit->step);
    uw_write_i64(header + 8, edit->value);
    uw_write_u32(header + 16, edit->level);
    open_section(content, "EDIT", sizeof header + strlen(edit->thread) + 1 + strlen(edit->place));
    uw_text_append(content, header, sizeof header);
    uw_text_append(content, edit->thread, strlen(edit->thread) + 1);
    uw_text_add(content, edit->place);
}

static void add_saved(uw_text *content, const uw_trail_data *saved) {
    const uw_aux_store *store = &saved->store;
    uint64_t header[] = {saved->fingerprint, saved->steps, store->size, store->bit_count};
    size_t bits_size = (store->bit_count + 63) / 64 * sizeof *store->words;
    size_t size = sizeof header + store->size + bits_size;
    if (!store->size || content->size + SECTION_HEADER + size > largest_trail)
        return;
    open_section(content, "back", size);
    uw_text_append(content, header, sizeof header);
    uw_text_append(content, store->bytes, store->size);
    uw_text_append(content, store->words, bits_size);
}

static void write_trail(void *context) {
    writing *w = context;
    const uw_inputs *inputs = &w->trail->model->inputs;
    UW_EACH (source, inputs->sources) {
        if (uw_file_is_same((*source)->path, w->path)) {
            uw_file_error(w->diagnostics, w->path,
                          "the trail is not written, because it would replace this source file");
            return;
        }
    }
    uw_text content = {.arena = &w->arena};
    add_string(&content, "LANG", languages[inputs->language]);
    UW_EACH (define, inputs->defines)
        add_string(&content, "DEFN", *define);
    UW_EACH (folder, inputs->include_dirs)
        add_string(&content, "INCD", *folder);
    UW_EACH (source, inputs->sources) {
        add_string(&content, "PATH", (*source)->path);
        add_section(&content, "TEXT", (*source)->raw, (*source)->raw_size);
    }
    if (inputs->formula)
        add_string(&content, "FORM", inputs->formula);
    if (inputs->sequential)
        add_string(&content, "SEQU", "");
    add_claim(&content, &w->trail->claim);
    add_comparison(&content, &w->trail->comparison);
    if (w->trail->ignore_assertions)
        add_string(&content, "NOAS", "");
    add_string(&content, "SCHD", w->trail->schedule);
    UW_EACH (edit, w->trail->edits)
        add_edit(&content, edit);
    add_saved(&content, &w->trail->saved);

    size_t room = ZSTD_compressBound(content.size);
    char *file = uw_alloc(&w->arena, HEADER_SIZE + room, 1);
    size_t packed_size =
        ZSTD_compress(file + HEADER_SIZE, room, content.bytes, content.size, COMPRESSION_LEVEL);
    if (ZSTD_isError(packed_size))
        uw_arena_escape(&w->arena);
    memcpy(file, magic, MAGIC_SIZE);
    uw_write_u32(file + VERSION_AT, VERSION);
    uw_write_u64(file + PACKED_SIZE_AT, packed_size);
    uw_write_u64(file + CHECKSUM_AT, uw_hash(file + HEADER_SIZE, packed_size));
    int error =
        content.size > largest_trail ? EFBIG : uw_file_replace(w->path, file, HEADER_SIZE + packed_size);
    if (error)
        uw_file_error(w->diagnostics, w->path, "cannot write the trail: %s", strerror(error));
}

bool uw_trail_write(const uw_trail *trail, const char *path, uw_diagnostics *diagnostics) {
    writing w = {.trail = trail, .path = path, .diagnostics = diagnostics};
    bool written = uw_attempt(&w.arena, diagnostics, write_trail, &w);
    uw_arena_free(&w.arena);
    return written;
}

/* ---- Reading ---- */

typedef struct {
    uw_trail *trail;
    const char *path;
    uw_diagnostics *diagnostics;
    uw_inputs inputs;
    FILE *file;
    uw_budget budget;
    UW_BUFFER(char) packed;
    ZSTD_DStream *stream;
    ZSTD_inBuffer unread;
    uint64_t left; /* of the unpacked content */
    uint64_t room; /* for sections that are not the run's own */
    bool has_saved_data;
} reading;

static _Noreturn void refuse(const reading *r, const char *why) {
    uw_file_error(r->diagnostics, r->path, "%s", why);
    uw_arena_escape(&r->trail->arena);
}

static void require_sound(const reading *r, bool holds) {
    if (!holds)
        refuse(r, "this trail is damaged");
}

static _Noreturn void fail_to_read(const reading *r) {
    if (errno == ENOMEM)
        uw_arena_escape(&r->trail->arena);
    refuse(r, uw_format(&r->trail->arena, "cannot read this trail: %s", strerror(errno)));
}

static size_t read_file(const reading *r, char *bytes, size_t most) {
    size_t size = fread(bytes, 1, most, r->file);
    if (ferror(r->file))
        fail_to_read(r);
    return size;
}

/* The header comes first, so that a device or some other large file is refused at once. */
static void read_packed(reading *r) {
    char header[HEADER_SIZE];
    size_t size = read_file(r, header, sizeof header);
    if (memcmp(header, magic, size < MAGIC_SIZE ? size : MAGIC_SIZE) != 0)
        refuse(r, "this is not an unweave trail");
    uint32_t version = size >= PACKED_SIZE_AT ? uw_read_u32(header + VERSION_AT) : VERSION;
    if (version > VERSION)
        refuse(r, uw_format(&r->trail->arena,
                            "this trail is from a newer unweave: its format is %" PRIu32
                            ", and this one reads up to %d",
                            version, VERSION));
    if (size < HEADER_SIZE)
        refuse(r, "this trail is cut off");
    uint64_t packed_size = uw_read_u64(header + PACKED_SIZE_AT);
    require_sound(r, version > 0 && packed_size <= ZSTD_compressBound(largest_trail));
    do {
        if (!UW_RESERVE(&r->budget, r->packed, r->packed.count + PIECE_SIZE))
            uw_arena_escape(&r->trail->arena);
        size = read_file(r, r->packed.items + r->packed.count, PIECE_SIZE);
        r->packed.count += size;
    } while (size && r->packed.count <= packed_size);
    if (r->packed.count < packed_size)
        refuse(r, "this trail is cut off");
    require_sound(r, r->packed.count == packed_size &&
                         uw_hash(r->packed.items, r->packed.count) == uw_read_u64(header + CHECKSUM_AT));
}

static void begin_unpacking(reading *r) {
    r->unread = (ZSTD_inBuffer){r->packed.items, r->packed.count, 0};
    r->left = ZSTD_getFrameContentSize(r->packed.items, r->packed.count);
    require_sound(r, r->left <= largest_trail && r->left / GREATEST_COMPRESSION <= r->packed.count &&
                         ZSTD_findFrameCompressedSize(r->packed.items, r->packed.count) == r->packed.count);
    r->stream = ZSTD_createDStream();
    if (!r->stream)
        uw_arena_escape(&r->trail->arena);
}

/* The next bytes of the content. */
static void unpack(reading *r, void *bytes, size_t size) {
    require_sound(r, size <= r->left);
    r->left -= size;
    for (ZSTD_outBuffer out = {bytes, size, 0}; out.pos < size;) {
        size_t before = out.pos + r->unread.pos;
        size_t status = ZSTD_decompressStream(r->stream, &out, &r->unread);
        if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
            uw_arena_escape(&r->trail->arena);
        require_sound(r, !ZSTD_isError(status) && out.pos + r->unread.pos > before);
    }
}

/* The same, with a zero after them. */
static char *unpack_string(reading *r, size_t size) {
    char *string = uw_alloc(&r->trail->arena, size + 1, 1);
    unpack(r, string, size);
    return string;
}

static void pass_over(reading *r, size_t size) {
    char piece[PIECE_SIZE];
    for (; size > sizeof piece; size -= sizeof piece)
        unpack(r, piece, sizeof piece);
    unpack(r, piece, size);
}

static void read_edit(const reading *r, const char *bytes, size_t size) {
    require_sound(r, size > EDIT_HEADER && strlen(bytes + EDIT_HEADER) < size - EDIT_HEADER);
    const char *thread = bytes + EDIT_HEADER;
    uw_edit_request edit = {uw_read_u64(bytes), thread, uw_read_u32(bytes + 16), thread + strlen(thread) + 1,
                            uw_read_i64(bytes + 8)};
    UW_PUSH(&r->trail->arena, r->trail->edits, edit);
}

static void read_saved(reading *r, size_t size) {
    uw_trail_data *saved = &r->trail->saved;
    char header[SAVED_HEADER];
    require_sound(r, size >= sizeof header && !r->has_saved_data);
    r->has_saved_data = true;
    unpack(r, header, sizeof header);
    saved->fingerprint = uw_read_u64(header);
    saved->steps = uw_read_u64(header + 8);
    uw_aux_store stored = {.size = uw_read_u64(header + 16), .bit_count = uw_read_u64(header + 24)};
    size -= sizeof header;
    require_sound(r, stored.size <= size && stored.bit_count / 8 <= size &&
                         (stored.bit_count + 63) / 64 * 8 == size - stored.size);
    stored.bytes = (uint8_t *)unpack_string(r, stored.size);
    stored.words = uw_alloc(&r->trail->arena, size - stored.size, 1);
    unpack(r, stored.words, size - stored.size);
    saved->store.limit = UINT64_MAX;
    if (!uw_aux_copy(&saved->store, &stored))
        uw_arena_escape(&r->trail->arena);
}

static void read_input(reading *r, const char *tag, const char *string, size_t size) {
    uw_arena *arena = &r->trail->arena;
    uw_inputs *inputs = &r->inputs;
    if (strcmp(tag, "LANG") == 0) {
        for (unsigned i = UW_LANGUAGE_PROMELA; i < UW_COUNT(languages); i++)
            if (strcmp(string, languages[i]) == 0)
                inputs->language = (uw_language)i;
    } else if (strcmp(tag, "FORM") == 0) {
        inputs->formula = string;
    } else if (strcmp(tag, "SEQU") == 0) {
        inputs->sequential = true;
    } else if (strcmp(tag, "PROP") == 0) {
        r->trail->claim.property = string;
    } else if (strcmp(tag, "FAIR") == 0) {
        r->trail->claim.fair = true;
    } else if (strcmp(tag, "CYCL") == 0) {
        require_sound(r, size == 8);
        r->trail->claim.has_cycle = true;
        r->trail->claim.cycle_start = uw_read_u64(string);
    } else if (strcmp(tag, "DEFN") == 0) {
        UW_PUSH(arena, inputs->defines, string);
    } else if (strcmp(tag, "INCD") == 0) {
        UW_PUSH(arena, inputs->include_dirs, string);
    } else if (strcmp(tag, "PATH") == 0) {
        uw_source *source = UW_NEW(arena, uw_source);
        *source = (uw_source){.path = string, .raw = ""};
        UW_PUSH(arena, inputs->sources, source);
    } else if (strcmp(tag, "TEXT") == 0) {
        require_sound(r, inputs->sources.count > 0);
        inputs->sources.items[inputs->sources.count - 1]->raw = string;
        inputs->sources.items[inputs->sources.count - 1]->raw_size = size;
    } else if (strcmp(tag, "EDIT") == 0) {
        read_edit(r, string, size);
    } else if (strcmp(tag, "NOAS") == 0) {
        r->trail->ignore_assertions = true;
    } else if (strcmp(tag, "blok") == 0) {
        r->trail->comparison.block = string;
    } else if (strcmp(tag, "obsv") == 0) {
        r->trail->comparison.observed = string;
    } else if (strcmp(tag, "unor") == 0) {
        r->trail->comparison.unordered = string;
    } else {
        refuse(r, "this trail is from a newer unweave: it has a section that this one cannot do without");
    }
}

/* Each is judged by its header, so a small file cannot unpack to much that is of no use. */
static void read_section(reading *r) {
    static const char *const optional[] = {"blok", "obsv", "unor", NULL};
    char tag[SECTION_HEADER];
    unpack(r, tag, sizeof tag);
    uint64_t size = uw_read_u64(tag + TAG_SIZE);
    tag[TAG_SIZE] = '\0';
    bool is_optional = *tag >= 'a' && *tag <= 'z';
    require_sound(r, size <= r->left && strlen(tag) == TAG_SIZE && r->room >= SECTION_COST);
    r->room -= SECTION_COST;
    bool is_twin = strcmp(tag, "twin") == 0;
    if (is_twin || strcmp(tag, "SCHD") == 0) {
        const char **schedule = is_twin ? &r->trail->comparison.twin : &r->trail->schedule;
        require_sound(r, !*schedule);
        *schedule = unpack_string(r, size);
    } else if (strcmp(tag, "back") == 0) {
        read_saved(r, size);
    } else if (is_optional && !uw_is_one_of(tag, optional)) {
        pass_over(r, size);
    } else {
        require_sound(r, size <= r->room);
        r->room -= size;
        read_input(r, tag, unpack_string(r, size), size);
    }
}

static void read_trail(void *context) {
    reading *r = context;
    uw_trail *trail = r->trail;
    r->file = fopen(r->path, "rbe");
    if (!r->file)
        fail_to_read(r);
    read_packed(r);
    begin_unpacking(r);
    while (r->left)
        read_section(r);
    require_sound(r, trail->schedule && r->inputs.sources.count && r->inputs.language &&
                         !trail->comparison.block == !trail->comparison.twin);
    trail->model = trail->own_model = uw_model_reload(&r->inputs, r->diagnostics);
}

uw_trail *uw_trail_read(const char *path, uw_diagnostics *diagnostics) {
    reading r = {.trail = calloc(1, sizeof(uw_trail)),
                 .path = path,
                 .diagnostics = diagnostics,
                 .budget.limit = UINT64_MAX,
                 .room = ROOM_FOR_INPUTS};
    if (!r.trail) {
        uw_out_of_memory(diagnostics);
        return NULL;
    }
    bool is_read = uw_attempt(&r.trail->arena, diagnostics, read_trail, &r);
    ZSTD_freeDStream(r.stream);
    UW_RELEASE(&r.budget, r.packed);
    if (r.file)
        fclose(r.file);
    if (is_read)
        return r.trail;
    uw_trail_free(r.trail);
    return NULL;
}
