/* A formula of `spin -f`, as an ltl block. The two syntaxes differ: there &&, ||, -> and <-> all bind alike,
 * and a name is a whole condition, even if it is a macro. Brackets keep both meanings. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "spin/spin.h"

enum { LONGEST_FORMULA = 16 << 10 };

static size_t name_size(const char *at) {
    size_t size = 0;
    while (isalnum((unsigned char)at[size]) || at[size] == '_')
        size++;
    return size;
}

/* Whether a name, or else the next two characters, is one of the choices. */
static bool sees(const char *at, const char *choices) {
    char token[16];
    snprintf(token, sizeof token, "%.*s", name_size(at) ? (int)name_size(at) : 2, at);
    return is_among(choices, token);
}

#define LOOSE "&&|/\\|\\/|->|implies|equivalent"
#define TEMPORAL "[]|<>|U|V|W|X|always|eventually|next|until|stronguntil|weakuntil|release"

static bool sees_loose_operator(const char *at) {
    return sees(at, LOOSE) || strncmp(at, "||", 2) == 0 || strncmp(at, "<->", 3) == 0;
}

static bool opens(char c) {
    return c == '(' || c == '{';
}

static bool closes(char c) {
    return c == ')' || c == '}';
}

/* Past a name, an operator of several characters, or one character. */
static const char *after_token(const char *at) {
    return at + (name_size(at)                                   ? name_size(at)
                 : strncmp(at, "<->", 3) == 0                    ? 3
                 : sees_loose_operator(at) || sees(at, TEMPORAL) ? 2
                                                                 : 1);
}

/* The same, or past a whole bracket. NULL if that is not closed. */
static const char *after_item(const char *at) {
    int depth = 0;
    do {
        if (!*at)
            return NULL;
        depth += opens(*at) - closes(*at);
        at = depth ? at + 1 : after_token(at);
    } while (depth > 0);
    return depth ? NULL : at;
}

/* Brackets with none of the logic's own operators inside hold a Promela expression. */
static bool is_condition(const char *at, const char *end) {
    for (; at < end; at = after_token(at))
        if (sees(at, TEMPORAL) || (sees_loose_operator(at) && *at != '&' && *at != '|'))
            return false;
    return true;
}

static void copy_condition(FILE *out, const char *at, const char *end) {
    for (; at < end; at++)
        fputc(opens(*at) ? '(' : closes(*at) ? ')' : isspace((unsigned char)*at) ? ' ' : *at, out);
}

static void copy_formula(FILE *out, const char *start, const char *end) {
    for (const char *at = start; at < end; at = after_item(at))
        fputs(sees_loose_operator(at) ? "(" : "", out);
    fputc('(', out);
    for (const char *at = start, *next = NULL; at < end; at = next) {
        next = after_item(at);
        bool is_lone_name = name_size(at) && !sees(at, TEMPORAL) && !sees_loose_operator(at) &&
                            !(at > start && strchr("@:.", at[-1])) && !(*next && strchr("@:.", *next)) &&
                            (*next != '[' || next[1] == ']') && *next != '(';
        if (opens(*at) && !is_condition(at, next)) {
            copy_formula(out, at + 1, next - 1);
            continue;
        }
        fputs(is_lone_name ? "(" : sees_loose_operator(at) ? ") " : "", out);
        copy_condition(out, at, next);
        fputs(is_lone_name ? ")" : "", out);
    }
    fputc(')', out);
}

static char *flaw_in(const char *formula) {
    if (strlen(formula) > LONGEST_FORMULA)
        return formatted("the formula is longer than %d bytes", LONGEST_FORMULA);
    if (!formula[strspn(formula, " \t\r\n")])
        return formatted("the formula is empty");
    if (strpbrk(formula, ";#\"") || strstr(formula, "/*") || strstr(formula, "//"))
        return formatted("a formula cannot hold a comment, a string, '#' or ';'");
    for (const char *at = formula; *at;)
        if (!(at = after_item(at)))
            return formatted("the formula's brackets do not match");
    return NULL;
}

static char *read_first_line(const char *path, char *line, int size) {
    FILE *file = fopen(path, "r");
    if (!file && errno == ENOMEM)
        out_of_memory();
    bool is_read = file && (fgets(line, size, file) || !ferror(file));
    char *problem = is_read ? NULL : formatted("cannot read '%s': %s", path, strerror(errno));
    if (file)
        fclose(file);
    return problem;
}

char *claim_of_formula(const spin_request *r, char **problem) {
    char line[LONGEST_FORMULA + 2] = "";
    const char *formula = r->formula ? r->formula : line;
    *problem = r->formula ? NULL : read_first_line(r->formula_file, line, sizeof line);
    *problem = *problem ? *problem : flaw_in(formula);
    if (*problem)
        return NULL;
    memory_file claim;
    FILE *out = open_memory(&claim);
    fputs("ltl " TRANSLATED_CLAIM " { !", out);
    copy_formula(out, formula, formula + strlen(formula));
    fputs(" }\n", out);
    return close_memory(&claim);
}
