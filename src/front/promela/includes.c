/* Which file an #include names. */
#include <inttypes.h>

#include "base/file.h"
#include "base/hash.h"
#include "front/front.h"
#include "front/promela/preprocessor.h"

enum { MAX_INCLUDE_DEPTH = 200, LONGEST_NAME_QUOTED = 200, COST_OF_A_LOOKUP = 64 /* bytes */ };

typedef struct {
    uw_preprocessor *pp;
    uw_position at;
    bool looks_beside;
    const char *complaint; /* about the first path that had something, but nothing to read */
} search;

static uw_source *try_path(search *s, const char *path) {
    uw_preprocessor *pp = s->pp;
    uw_arena *arena = pp->cursor.arena;
    uw_count_bytes(pp, s->at, strlen(path) + COST_OF_A_LOOKUP);
    uw_source *source = uw_names_get(&pp->sources, path);
    if (source || pp->sealed)
        return source;
    const char *problem = NULL;
    source = uw_add_included_file(pp->cursor.model, path, &problem);
    if (source)
        uw_names_set(arena, &pp->sources, source->path, source);
    if (!problem)
        return source;
    const char *complaint =
        uw_format(arena, "cannot read '%s': %s", uw_shorten(arena, path, LONGEST_NAME_QUOTED), problem);
    if (uw_file_is_regular(path)) /* It is the file that was meant, so no other may stand in for it. */
        uw_refuse(&pp->cursor, s->at, "%s", complaint);
    s->complaint = s->complaint ? s->complaint : complaint;
    return NULL;
}

static uw_source *try_folders(search *s, const char *name) {
    uw_preprocessor *pp = s->pp;
    uw_arena *arena = pp->cursor.arena;
    if (*name == '/')
        return try_path(s, name);
    const char *includer = pp->files.items[pp->files.count - 1].scanner.source->path;
    const char *slash = strrchr(includer, '/');
    int folder_size = slash ? (int)(slash + 1 - includer) : 0;
    uw_source *source =
        s->looks_beside ? try_path(s, uw_format(arena, "%.*s%s", folder_size, includer, name)) : NULL;
    UW_EACH (folder, pp->cursor.model->inputs.include_dirs) {
        if (source)
            break;
        source = try_path(s, uw_format(arena, "%s/%s", *folder, name));
    }
    return source;
}

static uw_source *find(search *s, char *name) {
    uw_arena *arena = s->pp->cursor.arena;
    const char *quoted = uw_shorten(arena, uw_copy(arena, name, strlen(name)), LONGEST_NAME_QUOTED);
    if (s->pp->files.count > MAX_INCLUDE_DEPTH)
        uw_refuse(&s->pp->cursor, s->at, "#include is nested more than %d deep; does '%s' include itself?",
                  MAX_INCLUDE_DEPTH, quoted);
    uw_source *source = try_folders(s, name);
    if (!source && strchr(name, '\\')) { /* The model was written on Windows. */
        for (char *at = strchr(name, '\\'); at; at = strchr(at, '\\'))
            *at = '/';
        source = try_folders(s, name);
    }
    if (!source && s->complaint)
        uw_refuse(&s->pp->cursor, s->at, "%s", s->complaint);
    if (!source && *name == '/')
        uw_refuse(&s->pp->cursor, s->at, "there is no file '%s'", quoted);
    if (!source)
        uw_refuse(&s->pp->cursor, s->at, "cannot find a regular file '%s' %sin a folder given with -I",
                  quoted, s->looks_beside ? "beside this one or " : "");
    return source;
}

/* One file can have many paths, and a trail has no files, so it is known by its own name and its text. */
static const char *identity(uw_preprocessor *pp, const uw_source *source, uw_position at) {
    const char *slash = strrchr(source->path, '/');
    uw_count_bytes(pp, at, strlen(source->path) + source->size);
    return uw_format(pp->cursor.arena, "%" PRIx64 "/%s", uw_hash(source->text, source->size),
                     slash ? slash + 1 : source->path);
}

void uw_include_only_once(uw_preprocessor *pp, uw_position directive) {
    uw_names_set(pp->cursor.arena, &pp->included_once, identity(pp, directive.source, directive), pp);
}

const uw_source *uw_find_included(uw_preprocessor *pp, uw_token_list line, uw_position directive) {
    uw_arena *arena = pp->cursor.arena;
    if (line.count && line.items[0].kind == UW_TOKEN_NAME)
        line = uw_expand_list(pp, line);
    search s = {.pp = pp, .at = line.count ? line.items[0].at : directive};
    s.looks_beside = line.count && line.items[0].kind == UW_TOKEN_STRING;
    const char *words = s.looks_beside ? line.items[0].text : uw_join_tokens(arena, line);
    if (line.count && line.items[0].kind == UW_TOKEN_BAD)
        uw_refuse(&pp->cursor, s.at, "%s", uw_token_complaint(arena, line.items));
    if (!s.looks_beside && !(*words == '<' && strlen(words) > 2 && uw_ends_with(words, ">")))
        uw_refuse(&pp->cursor, s.at, "#include needs a file name in quotes");
    size_t end = strlen(words) - 1;
    size_t start = !s.looks_beside && words[1] == ' ' ? 2 : 1;
    end -= !s.looks_beside && end > start && words[end - 1] == ' ';
    uw_source *source = find(&s, uw_copy(arena, words + start, end - start));
    if (!source->included_at.source && source != pp->cursor.model->inputs.sources.items[0])
        source->included_at = uw_position_shown(s.at);
    return pp->included_once.count && uw_names_get(&pp->included_once, identity(pp, source, s.at)) ? NULL
                                                                                                   : source;
}
