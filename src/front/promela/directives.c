#include "base/file.h"
#include "front/front.h"
#include "front/promela/preprocessor.h"

enum { MAX_INCLUDE_DEPTH = 200, MAX_TEXT_MADE = 256 << 20 };

static const char *const symbols[] = {
    "<->", "...", "::", "->",  "..",  "==", "!=", "<=", ">=", "<<", ">>", "&&", "||", "++", "--", "??", "!!",
    "[]",  "<>",  "##", "/\\", "\\/", "(",  ")",  "[",  "]",  "{",  "}",  ";",  ",",  ":",  ".",  "=",  "+",
    "-",   "*",   "/",  "%",   "<",   ">",  "!",  "?",  "&",  "|",  "^",  "~",  "@",  "#",  NULL};
const uw_lexicon uw_promela_lexicon = {.symbols = symbols, .c_like = true};

static void count_bytes(uw_preprocessor *pp, uw_position at, size_t size) {
    pp->bytes += size;
    if (pp->bytes > MAX_TEXT_MADE)
        uw_refuse(&pp->cursor, at, "the model expands to more than %d MB of text", MAX_TEXT_MADE >> 20);
}

void uw_count_token(uw_preprocessor *pp, const uw_token *token) {
    if (++pp->work > UW_MAX_TOKENS)
        uw_refuse(&pp->cursor, token->at, "the model expands to more than %d tokens", UW_MAX_TOKENS);
    count_bytes(pp, token->at, strlen(token->text));
}

static uw_open_file *current_file(uw_preprocessor *pp) {
    return &pp->files.items[pp->files.count - 1];
}

static void open_source(uw_preprocessor *pp, const uw_source *source) {
    uw_open_file file = {.scanner = {pp->cursor.arena, &uw_promela_lexicon, source, 0},
                         .outer_conditionals = pp->conditionals.count};
    file.ahead = uw_scan(&file.scanner);
    count_bytes(pp, file.ahead.at, source->size);
    UW_PUSH(pp->cursor.arena, pp->files, file);
}

static uw_token take(uw_preprocessor *pp) {
    uw_open_file *file = current_file(pp);
    uw_token token = file->ahead;
    uw_count_token(pp, &token);
    if (uw_token_is(&token, "/*"))
        uw_refuse(&pp->cursor, token.at, "%s", uw_token_complaint(pp->cursor.arena, &token));
    file->ahead = uw_scan(&file->scanner);
    return token;
}

static uw_token_list rest_of_line(uw_preprocessor *pp) {
    uw_token_list line = {0};
    while (!current_file(pp)->ahead.starts_line)
        UW_PUSH(pp->cursor.arena, line, take(pp));
    return line;
}

static const char *spell(uw_arena *arena, const uw_token *tokens, uint32_t count) {
    uw_text text = {.arena = arena};
    for (uint32_t i = 0; i < count; i++) {
        uw_text_add(&text, i && tokens[i].spaced ? " " : "");
        uw_text_add(&text, tokens[i].text);
    }
    return uw_text_string(&text);
}

static const char *macro_name(uw_preprocessor *pp, const uw_token *directive, uw_token_list line) {
    if (line.count && line.items[0].kind == UW_TOKEN_NAME)
        return line.items[0].text;
    uw_complain(&pp->cursor, directive->at, "#%s needs the name of a macro", directive->text);
    return "";
}

/* ---- #include ---- */

static uw_source *try_path(uw_preprocessor *pp, const char *path, uw_position at) {
    uw_source *source = uw_names_get(&pp->sources, path);
    if (source || pp->sealed || !uw_file_is_regular(path))
        return source;
    const char *problem = NULL;
    source = uw_add_source_file(pp->cursor.model, path, &problem);
    if (!source)
        uw_refuse(&pp->cursor, at, "cannot read '%s': %s", path, problem);
    uw_names_set(pp->cursor.arena, &pp->sources, source->path, source);
    return source;
}

static uw_source *find_include(uw_preprocessor *pp, const char *name, bool look_beside, uw_position at) {
    uw_arena *arena = pp->cursor.arena;
    if (*name == '/')
        return try_path(pp, name, at);
    const char *includer = current_file(pp)->scanner.source->path;
    const char *slash = strrchr(includer, '/');
    int folder_size = slash ? (int)(slash + 1 - includer) : 0;
    uw_source *source =
        look_beside ? try_path(pp, uw_format(arena, "%.*s%s", folder_size, includer, name), at) : NULL;
    UW_EACH (folder, pp->cursor.model->inputs.include_dirs)
        if (!source)
            source = try_path(pp, uw_format(arena, "%s/%s", *folder, name), at);
    return source;
}

static void include(uw_preprocessor *pp, const uw_token *directive, uw_token_list line) {
    uw_arena *arena = pp->cursor.arena;
    if (line.count && line.items[0].kind == UW_TOKEN_NAME)
        line = uw_expand_list(pp, line);
    bool quoted = line.count && line.items[0].kind == UW_TOKEN_STRING;
    bool angled =
        line.count > 2 && uw_token_is(line.items, "<") && uw_token_is(&line.items[line.count - 1], ">");
    if (!quoted && !angled)
        uw_refuse(&pp->cursor, line.count ? line.items[0].at : directive->at, "%s",
                  line.count && line.items[0].kind == UW_TOKEN_BAD ? uw_token_complaint(arena, line.items)
                                                                   : "#include needs a file name in quotes");
    uw_position at = line.items[0].at;
    const char *name = quoted ? uw_copy(arena, line.items[0].text + 1, strlen(line.items[0].text) - 2)
                              : spell(arena, line.items + 1, line.count - 2);
    if (pp->files.count > MAX_INCLUDE_DEPTH)
        uw_refuse(&pp->cursor, at, "#include is nested more than %d deep; does '%s' include itself?",
                  MAX_INCLUDE_DEPTH, name);
    uw_source *source = find_include(pp, name, quoted, at);
    if (!source)
        uw_refuse(&pp->cursor, at, "cannot find a regular file '%s' %sin a folder given with -I", name,
                  quoted ? "beside this one or " : "");
    if (!source->included_at.source && source != pp->cursor.model->inputs.sources.items[0])
        source->included_at = uw_position_shown(at);
    if (!uw_names_get(&pp->included_once, source->path))
        open_source(pp, source);
}

/* ---- #if and its family ---- */

static bool opens_conditional(const uw_token *directive) {
    static const char *const words[] = {"if", "ifdef", "ifndef", NULL};
    return uw_is_one_of(directive->text, words);
}

static bool continues_conditional(const uw_token *directive) {
    static const char *const words[] = {"elif", "elifdef", "elifndef", "else", "endif", NULL};
    return uw_is_one_of(directive->text, words);
}

static bool branch_holds(uw_preprocessor *pp, const uw_token *directive, uw_token_list line) {
    if (uw_ends_with(directive->text, "def"))
        return !uw_names_get(&pp->macros, macro_name(pp, directive, line)) ==
               uw_ends_with(directive->text, "ndef");
    return uw_token_is(directive, "else") || uw_condition_holds(pp, line, directive->at);
}

/* Returns whether the text after the directive is to be read. */
static bool switch_branch(uw_preprocessor *pp, const uw_token *directive) {
    uw_token_list line = rest_of_line(pp);
    if (opens_conditional(directive))
        UW_PUSH(pp->cursor.arena, pp->conditionals, (uw_conditional){.at = directive->at});
    if (pp->conditionals.count == current_file(pp)->outer_conditionals) {
        uw_complain(&pp->cursor, directive->at, "#%s has no #if before it", directive->text);
        return true;
    }
    if (uw_token_is(directive, "endif")) {
        pp->conditionals.count--;
        return true;
    }
    uw_conditional *conditional = &pp->conditionals.items[pp->conditionals.count - 1];
    if (conditional->had_else)
        uw_complain(&pp->cursor, directive->at, "#%s comes after this conditional's #else", directive->text);
    conditional->had_else |= uw_token_is(directive, "else");
    if (conditional->taken)
        return false;
    conditional->taken = branch_holds(pp, directive, line);
    return conditional->taken;
}

/* Returns the directive that ends a hidden branch, or the end of the file. */
static uw_token skip_branch(uw_preprocessor *pp) {
    for (unsigned depth = 0;;) {
        uw_token token = take(pp);
        if (token.kind == UW_TOKEN_END)
            return token;
        if (!token.starts_line || !uw_token_is(&token, "#") || current_file(pp)->ahead.starts_line)
            continue;
        token = take(pp);
        if (depth == 0 && continues_conditional(&token))
            return token;
        depth += opens_conditional(&token);
        depth -= uw_token_is(&token, "endif");
    }
}

/* ---- Reading ---- */

static void obey(uw_preprocessor *pp, uw_token directive) {
    static const char *const known[] = {"define", "undef", "include", "ifdef",   "ifndef", "elif",
                                        "else",   "endif", "error",   "warning", "pragma"};
    uw_arena *arena = pp->cursor.arena;
    if (opens_conditional(&directive) || continues_conditional(&directive)) {
        while (directive.kind != UW_TOKEN_END && !switch_branch(pp, &directive))
            directive = skip_branch(pp);
        return;
    }
    uw_token_list line = rest_of_line(pp);
    if (uw_token_is(&directive, "define")) {
        uw_define_macro(pp, line, directive.at);
    } else if (uw_token_is(&directive, "undef")) {
        uw_names_set(arena, &pp->macros, macro_name(pp, &directive, line), NULL);
    } else if (uw_token_is(&directive, "include")) {
        include(pp, &directive, line);
    } else if (uw_token_is(&directive, "error")) {
        uw_refuse(&pp->cursor, directive.at, "#error %s", spell(arena, line.items, line.count));
    } else if (uw_token_is(&directive, "warning")) {
        uw_warning(pp->cursor.diagnostics, directive.at, "#warning %s", spell(arena, line.items, line.count));
    } else if (uw_token_is(&directive, "pragma")) {
        if (line.count && uw_token_is(line.items, "once"))
            uw_names_set(arena, &pp->included_once, directive.at.source->path, pp);
    } else if (!uw_token_is(&directive, "line") && !uw_token_is(&directive, "ident") &&
               directive.kind != UW_TOKEN_NUMBER) {
        uw_suggestion suggestion = {.wanted = directive.text};
        for (size_t i = 0; i < UW_COUNT(known); i++)
            uw_suggest(&suggestion, known[i]);
        uw_complain(&pp->cursor, directive.at, "unknown directive #%s%s", directive.text,
                    uw_suggestion_text(arena, &suggestion));
    }
}

uw_token uw_read_file_token(uw_preprocessor *pp) {
    for (;;) {
        uw_token token = take(pp);
        if (token.kind == UW_TOKEN_END) {
            if (pp->conditionals.count > current_file(pp)->outer_conditionals)
                uw_refuse(&pp->cursor, pp->conditionals.items[pp->conditionals.count - 1].at,
                          "this conditional has no #endif");
            if (pp->files.count == 1)
                return token;
            pp->files.count--;
        } else if (!token.starts_line || !uw_token_is(&token, "#")) {
            return token;
        } else if (!current_file(pp)->ahead.starts_line) {
            obey(pp, take(pp));
        }
    }
}

static void define_from_option(uw_preprocessor *pp, const char *option) {
    uw_arena *arena = pp->cursor.arena;
    const char *equals = strchr(option, '=');
    const char *text = equals ? uw_format(arena, "%.*s %s", (int)(equals - option), option, equals + 1)
                              : uw_format(arena, "%s 1", option);
    uw_scanner scanner = {arena, &uw_promela_lexicon,
                          uw_source_new(arena, "<command line>", text, strlen(text)), 0};
    uw_token_list line = {0};
    for (uw_token token = uw_scan(&scanner); token.kind != UW_TOKEN_END; token = uw_scan(&scanner))
        UW_PUSH(arena, line, token);
    uw_define_macro(pp, line, (uw_position){.source = scanner.source});
}

const uw_token *uw_preprocess(uw_model *model, bool sealed, uw_names *macros, uw_diagnostics *diagnostics) {
    uw_arena *arena = &model->arena;
    uw_preprocessor pp = {.cursor = uw_cursor_new(model, diagnostics), .sealed = sealed};
    UW_EACH (source, model->inputs.sources)
        uw_names_set(arena, &pp.sources, (*source)->path, *source);
    UW_EACH (option, model->inputs.defines)
        define_from_option(&pp, *option);
    open_source(&pp, model->inputs.sources.items[0]);

    uw_token_list tokens = uw_tokens_open(arena);
    uw_position previous = {0};
    for (;;) {
        uw_token token = uw_read_expanded(&pp);
        if (token.kind == UW_TOKEN_END) {
            *macros = pp.macros;
            return uw_tokens_close(arena, &tokens, token.at);
        }
        /* An expansion lies wholly on the line of its macro's name. */
        token.starts_line =
            !previous.source || pp.line.source != previous.source || pp.line.offset < previous.offset ||
            (token.spaced &&
             memchr(previous.source->text + previous.offset, '\n', pp.line.offset - previous.offset));
        token.spaced |= token.starts_line;
        previous = pp.line;
        const uw_token *before = &tokens.items[tokens.count - 1];
        if (uw_token_is(before, "*") && uw_token_is(&token, "/") && !token.spaced) {
            uw_warning(diagnostics, before->at, "this '*/' closes no comment, and is ignored");
            previous = before->starts_line ? (uw_position){0} : previous;
            tokens.count--;
        } else {
            UW_PUSH(arena, tokens, token);
        }
    }
}

const uw_token *uw_preprocess_line(uw_cursor cursor, uw_names macros, const uw_source *source) {
    uw_preprocessor pp = {.cursor = cursor, .sealed = true};
    for (uint32_t i = 0; i < macros.capacity; i++) { /* Expanding a macro marks it, and models are shared. */
        if (!macros.entries[i].value)
            continue;
        uw_macro *macro = UW_NEW(cursor.arena, uw_macro);
        *macro = *(const uw_macro *)macros.entries[i].value;
        uw_names_set(cursor.arena, &pp.macros, macro->name, macro);
    }
    uw_scanner scanner = {cursor.arena, &uw_promela_lexicon, source, 0};
    uw_token_list line = {0};
    uw_token token = uw_scan(&scanner);
    for (; token.kind != UW_TOKEN_END; token = uw_scan(&scanner))
        UW_PUSH(cursor.arena, line, token);
    line = uw_expand_list(&pp, line);
    uw_token_list tokens = uw_tokens_open(cursor.arena);
    UW_EACH (expanded, line)
        UW_PUSH(cursor.arena, tokens, *expanded);
    return uw_tokens_close(cursor.arena, &tokens, token.at);
}
