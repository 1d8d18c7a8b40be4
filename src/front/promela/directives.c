#include "front/promela/preprocessor.h"

static const char *const symbols[] = {
    "<->", "...", "::", "->",  "..",  "==", "!=", "<=", ">=", "<<", ">>", "&&", "||", "++", "--", "??", "!!",
    "[]",  "<>",  "##", "/\\", "\\/", "(",  ")",  "[",  "]",  "{",  "}",  ";",  ",",  ":",  ".",  "=",  "+",
    "-",   "*",   "/",  "%",   "<",   ">",  "!",  "?",  "&",  "|",  "^",  "~",  "@",  "#",  NULL};
const uw_lexicon uw_promela_lexicon = {.symbols = symbols, .c_like = true};

void uw_count_bytes(uw_preprocessor *pp, uw_position at, size_t size) {
    pp->bytes += size;
    if (pp->bytes > UW_MAX_TEXT_MADE)
        uw_refuse(&pp->cursor, at, "the model expands to more than %d MB of text", UW_MAX_TEXT_MADE >> 20);
}

void uw_count_token(uw_preprocessor *pp, const uw_token *token) {
    if (++pp->work > UW_MAX_TOKENS)
        uw_refuse(&pp->cursor, token->at, "the model expands to more than %d tokens", UW_MAX_TOKENS);
    uw_count_bytes(pp, token->at, strlen(token->text));
}

static uw_open_file *current_file(uw_preprocessor *pp) {
    return &pp->files.items[pp->files.count - 1];
}

static void open_source(uw_preprocessor *pp, const uw_source *source) {
    uw_open_file file = {.scanner = {pp->cursor.arena, &uw_promela_lexicon, source, 0},
                         .outer_conditionals = pp->conditionals.count};
    file.ahead = uw_scan(&file.scanner);
    uw_count_bytes(pp, file.ahead.at, source->size);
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

/* At the end of a directive's line, the sign for "and" is a slash and a line continuation. */
static void split_continuation(uw_open_file *file) {
    const char *after = file->scanner.source->text + file->scanner.offset;
    if (!uw_token_is(&file->ahead, "/\\") || after[strspn(after, " \t")] != '\n')
        return;
    file->ahead.text = "/";
    file->ahead.at.size--;
    file->scanner.offset--;
}

static uw_token_list rest_of_line(uw_preprocessor *pp) {
    uw_token_list line = {0};
    while (!current_file(pp)->ahead.starts_line) {
        split_continuation(current_file(pp));
        UW_PUSH(pp->cursor.arena, line, take(pp));
    }
    return line;
}

const char *uw_join_tokens(uw_arena *arena, uw_token_list tokens) {
    uw_text text = {.arena = arena};
    UW_EACH (token, tokens) {
        uw_text_add(&text, token > tokens.items && token->spaced ? " " : "");
        uw_text_add(&text, token->text);
    }
    return uw_text_string(&text);
}

/* `#ifdef A || B` and `#else if C` look as if they meant more than they do. */
static void ignore_after(uw_preprocessor *pp, const uw_token *directive, uw_token_list line, uint32_t taken) {
    if (line.count > taken)
        uw_warning(pp->cursor.diagnostics, line.items[taken].at, "#%s ignores the rest of this line",
                   directive->text);
}

static const char *macro_name(uw_preprocessor *pp, const uw_token *directive, uw_token_list line) {
    ignore_after(pp, directive, line, 1);
    if (line.count && line.items[0].kind == UW_TOKEN_NAME)
        return line.items[0].text;
    if (line.count && line.items[0].kind == UW_TOKEN_BAD)
        uw_complain(&pp->cursor, line.items[0].at, "%s", uw_token_complaint(pp->cursor.arena, line.items));
    else
        uw_complain(&pp->cursor, directive->at, "#%s needs the name of a macro", directive->text);
    return "";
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
    if (uw_token_is(directive, "else")) {
        conditional->had_else = true;
        ignore_after(pp, directive, line, 0);
    }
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
        const uw_source *source = uw_find_included(pp, line, directive.at);
        if (source)
            open_source(pp, source);
    } else if (uw_token_is(&directive, "error")) {
        uw_refuse(&pp->cursor, directive.at, "#error %s", uw_join_tokens(arena, line));
    } else if (uw_token_is(&directive, "warning")) {
        uw_warning(pp->cursor.diagnostics, directive.at, "#warning %s", uw_join_tokens(arena, line));
    } else if (uw_token_is(&directive, "pragma")) {
        if (line.count && uw_token_is(line.items, "once"))
            uw_include_only_once(pp, directive.at);
    } else if (directive.kind == UW_TOKEN_BAD) {
        uw_complain(&pp->cursor, directive.at, "%s", uw_token_complaint(arena, &directive));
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

/* The tokens of a text that has no directives, and the end after them. */
static uw_token_list scan_line(uw_preprocessor *pp, const uw_source *source, uw_token *end) {
    uw_scanner scanner = {pp->cursor.arena, &uw_promela_lexicon, source, 0};
    uw_token_list line = {0};
    for (*end = uw_scan(&scanner); end->kind != UW_TOKEN_END; *end = uw_scan(&scanner)) {
        uw_count_token(pp, end);
        UW_PUSH(pp->cursor.arena, line, *end);
    }
    return line;
}

static void define_from_option(uw_preprocessor *pp, const char *option) {
    uw_arena *arena = pp->cursor.arena;
    const char *equals = strchr(option, '=');
    const char *text = equals ? uw_format(arena, "%.*s %s", (int)(equals - option), option, equals + 1)
                              : uw_format(arena, "%s 1", option);
    const uw_source *source = uw_source_new(arena, "<command line>", text, strlen(text));
    uw_token end;
    uw_define_macro(pp, scan_line(pp, source, &end), (uw_position){.source = source});
}

const uw_token *uw_preprocess(uw_model *model, bool sealed, uw_names *macros, uw_diagnostics *diagnostics) {
    uw_arena *arena = &model->arena;
    uw_preprocessor pp = {.cursor = uw_cursor_new(model, diagnostics), .sealed = sealed};
    UW_EACH (source, model->inputs.sources)
        uw_names_set(arena, &pp.sources, (*source)->path, *source);
    UW_EACH (option, model->inputs.defines)
        define_from_option(&pp, *option);
    open_source(&pp, model->inputs.sources.items[0]);

    uw_token_list tokens = uw_tokens_open(arena, 0);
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
    uw_token end;
    uw_token_list line = uw_expand_list(&pp, scan_line(&pp, source, &end));
    return uw_tokens_guard(cursor.arena, line, end.at);
}
