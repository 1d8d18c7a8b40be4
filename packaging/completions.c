/* The completions for bash, zsh and fish. */
#include <ctype.h>
#include <string.h>

#include "describe.h"

/* What can be offered for an option's value, or for a verb's operand. */
typedef enum { NOTHING, WORDS, PATHS, FOLDERS, TRAILS } offer;

static const verb help_verb = {.name = "help", .summary = "list the verbs, or a verb's options"};
static const option first_options[] = {
    {.name = "--help", .help = "list the verbs"}, {.name = "--version", .help = "give the version"}, {0}};

static offer offer_for(const char *placeholder) {
    if (strstr(placeholder, "PATH") || strstr(placeholder, "FILE"))
        return PATHS;
    if (strstr(placeholder, "TRAIL"))
        return TRAILS;
    if (strstr(placeholder, "DIR"))
        return FOLDERS;
    return islower((unsigned char)*placeholder) || strchr(placeholder, '|') ? WORDS : NOTHING;
}

static bool is_long(const option *o) {
    return o->name[1] == '-';
}

/* A raw option's value is part of its word, unless its placeholder begins with a space. */
static bool takes_next_word(const option *o) {
    return o->argument && (o->kind != RAW || *o->argument == ' ');
}

/* Of "N|all", only "all" is a word to type. */
static void put_words(const char *choices) {
    const char *joint = "";
    for (const char *at = choices + strspn(choices, " "); *at; at += strspn(at, "|")) {
        int size = (int)strcspn(at, "|");
        if (!isupper((unsigned char)*at)) {
            printf("%s%.*s", joint, size, at);
            joint = " ";
        }
        at += size;
    }
}

static void put_verb_names(void) {
    for (const verb *const *v = verbs; *v; v++)
        printf("%s%s", v == verbs ? "" : " ", (*v)->name);
}

/* Inside single quotes, with a backslash before each of `special`. */
static void put_quoted(const char *text, const char *special) {
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

/* ---- bash ---- */

static const char bash_start[] =
    "# Completion of unweave for bash.\n"
    "_unweave_offer() {\n"
    "    local word\n"
    "    while IFS= read -r word; do COMPREPLY+=(\"$word\"); done < <(compgen \"$@\" -- \"$current\")\n"
    "}\n\n"
    "# With no offer of ours, bash makes its own, and knows best how to quote it.\n"
    "_unweave_paths() {\n"
    "    compopt -o default\n"
    "}\n\n"
    "_unweave_folders() {\n"
    "    compopt -o dirnames\n"
    "}\n\n"
    "_unweave_trails() {\n"
    "    compopt -o filenames -o plusdirs -o default\n"
    "    _unweave_offer -f -X '!*.uwt'\n"
    "}\n\n"
    "_unweave() {\n"
    "    local current=$2 previous=$3 options=\n"
    "    COMPREPLY=()\n"
    "    # bash splits --store=tree into three words.\n"
    "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    if ((COMP_CWORD == 1)); then\n";

static void put_bash_offer(const char *placeholder) {
    switch (offer_for(placeholder)) {
    case NOTHING: fputs(":", stdout); break;
    case PATHS: fputs("_unweave_paths", stdout); break;
    case FOLDERS: fputs("_unweave_folders", stdout); break;
    case TRAILS: fputs("_unweave_trails", stdout); break;
    case WORDS:
        fputs("_unweave_offer -W '", stdout);
        put_words(placeholder);
        putchar('\'');
    }
}

static void put_bash_verb(const verb *v) {
    printf("    %s)\n        options='", v->name);
    EACH_OPTION (o, v)
        printf("%s%s", o->name, next_option(v, o) ? " " : "'\n");
    puts("        case $previous in");
    EACH_OPTION (o, v) {
        if (takes_next_word(o)) {
            printf("        %s) ", o->name);
            put_bash_offer(o->argument);
            puts("; return ;;");
        }
    }
    fputs("        *) [[ $current == -* ]] || ", stdout);
    put_bash_offer(v->operand);
    puts(" ;;\n        esac\n        ;;");
}

void write_bash(void) {
    printf("%s        _unweave_offer -W '", bash_start);
    put_verb_names();
    printf(" %s", help_verb.name);
    for (const option *o = first_options; o->name; o++)
        printf(" %s", o->name);
    printf("'\n        return\n    fi\n    case ${COMP_WORDS[1]} in\n    %s) _unweave_offer -W '",
           help_verb.name);
    put_verb_names();
    puts("' ;;");
    for (const verb *const *v = verbs; *v; v++)
        put_bash_verb(*v);
    puts("    esac\n    [[ $current != -* ]] || _unweave_offer -W \"$options\"\n}\n\n"
         "complete -F _unweave unweave");
}

/* ---- zsh ---- */

static void put_zsh_offer(const char *placeholder) {
    static const char *const actions[] = {
        [NOTHING] = " ", [PATHS] = "_files", [FOLDERS] = "_files -/", [TRAILS] = "_files -g \"*.uwt\""};
    offer offered = offer_for(placeholder);
    putchar(':');
    put_quoted(placeholder + strspn(placeholder, " "), "\\:");
    putchar(':');
    if (offered == WORDS) {
        putchar('(');
        put_words(placeholder);
        putchar(')');
    } else {
        fputs(actions[offered], stdout);
    }
}

static void put_zsh_option(const option *o) {
    const char *joint = !o->argument     ? ""
                        : o->kind == RAW ? (takes_next_word(o) ? "" : "-")
                        : is_long(o)     ? "="
                                         : "+";
    printf(" \\\n            '%s%s%s[", o->kind == LIST || o->kind == RAW ? "*" : "", o->name, joint);
    put_quoted(o->help, "\\[]:");
    putchar(']');
    if (o->argument)
        put_zsh_offer(o->argument);
    putchar('\'');
}

static void put_zsh_summary(const verb *v) {
    printf("    '%s:", v->name);
    put_quoted(v->summary, "\\");
    puts("'");
}

void write_zsh(void) {
    puts("#compdef unweave\n\nlocal -a verbs=(");
    for (const verb *const *v = verbs; *v; v++)
        put_zsh_summary(*v);
    put_zsh_summary(&help_verb);
    fputs(")\n\nif ((CURRENT == 2)); then\n    _arguments", stdout);
    for (const option *o = first_options; o->name; o++)
        put_zsh_option(o);
    printf(" \\\n            ':verb:{_describe verb verbs}'\n    return\nfi\n\n"
           "shift words\n((CURRENT--))\ncase $words[1] in\n    %s) _describe verb verbs ;;\n",
           help_verb.name);
    for (const verb *const *v = verbs; *v; v++) {
        printf("    %s)\n        _arguments -S :", (*v)->name);
        EACH_OPTION (o, *v)
            put_zsh_option(o);
        if (*(*v)->operand) {
            printf(" \\\n            '%s", takes_several_files(*v) || takes_raw_words(*v) ? "*" : "");
            put_zsh_offer((*v)->operand);
            putchar('\'');
        }
        puts("\n        ;;");
    }
    puts("esac");
}

/* ---- fish ---- */

static void put_fish_offer(const char *placeholder) {
    switch (offer_for(placeholder)) {
    case NOTHING: fputs(" -f", stdout); break;
    case PATHS: fputs(" -F", stdout); break;
    case FOLDERS: fputs(" -f -a '(__fish_complete_directories)'", stdout); break;
    case TRAILS: fputs(" -f -k -a '(__fish_complete_suffix .uwt)'", stdout); break;
    case WORDS:
        fputs(" -f -a '", stdout);
        put_words(placeholder);
        putchar('\'');
    }
}

static void end_fish_line(const char *description) {
    fputs(" -d '", stdout);
    put_quoted(description, "\\");
    puts("'");
}

/* fish would join short options in one word, so a raw one is of its "old style". */
static void put_fish_option(const char *verb_name, const option *o) {
    const char *form = is_long(o) ? "l" : o->name[2] || o->kind == RAW ? "o" : "s";
    printf("complete -c unweave -n '__unweave_verb_is%s%s' -%s %s", *verb_name ? " " : "", verb_name, form,
           o->name + 1 + is_long(o));
    if (takes_next_word(o)) {
        fputs(" -r", stdout);
        put_fish_offer(o->argument);
    }
    end_fish_line(o->help);
}

static void put_fish_summary(const verb *v) {
    printf("complete -c unweave -f -n '__unweave_verb_is; or __unweave_verb_is %s' -a %s", help_verb.name,
           v->name);
    end_fish_line(v->summary);
}

void write_fish(void) {
    puts("# Completion of unweave for fish.\n"
         "function __unweave_verb_is\n"
         "    set -l words (commandline -opc)\n"
         "    test \"$words[2]\" = \"$argv\"\n"
         "end\n");
    put_fish_summary(&help_verb);
    for (const option *o = first_options; o->name; o++)
        put_fish_option("", o);
    for (const verb *const *v = verbs; *v; v++) {
        putchar('\n');
        put_fish_summary(*v);
        if (offer_for((*v)->operand) != PATHS) {
            printf("complete -c unweave -n '__unweave_verb_is %s'", (*v)->name);
            put_fish_offer((*v)->operand);
            putchar('\n');
        }
        EACH_OPTION (o, *v)
            put_fish_option((*v)->name, o);
    }
}
