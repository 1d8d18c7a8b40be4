/* The man pages: one for the program, and one for each verb. */
#include <ctype.h>
#include <string.h>

#include "describe.h"

static const char introduction[] =
    ".SH DESCRIPTION\n"
    ".B unweave\n"
    "searches every schedule of a concurrent program for failed assertions,\n"
    "deadlocks, runtime errors and violated LTL formulas.\n"
    "It then names the race behind a failure, and walks the run in both directions.\n";

static const char meaning_of_file[] =
    ".I FILE\n"
    "is a Promela model, a program in the while/par language (\\fI.par\\fR),\n"
    "or a skeleton of locks (\\fI.pv\\fR).\n";

static const char meaning_of_trail[] = ".I TRAIL\n"
                                       "is a saved run (\\fI.uwt\\fR), which holds its own sources.\n";

static const char conclusion[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B UNWEAVE_CC\n"
    "The C compiler for the native code of a long search, in place of\n.BR cc .\n"
    "Without one, the search is interpreted, with the same answers.\n"
    ".TP\n.B TMPDIR\nWhere temporary files go.\n"
    ".TP\n.B BROWSER\nThe program with which\n.B unweave view\nopens its page.\n"
    ".TP\n.B NO_COLOR\nIf it is not empty, the output has no colours.\n"
    ".SH FILES\n"
    ".TP\n.I NAME.uwt\nThe trail of a failure, saved in the current folder.\n"
    ".TP\n.I PREFIX/share/doc/unweave/\n"
    "The manual, examples, and the files for editors.\nBegin with\n.IR README.md .\n"
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nOk.\nA search that did not cover everything never ends so.\n"
    ".TP\n.B 1\nA violation was found.\n"
    ".TP\n.B 2\nBad input or usage.\n"
    ".TP\n.B 3\nIncomplete.\n"
    ".SH EXAMPLES\n"
    "Find a bug, ask what caused it, and step through it:\n"
    ".PP\n.RS\n.nf\n"
    "unweave check model.pml \\-DN=3\n"
    "unweave explain model.uwt\n"
    "unweave debug model.uwt\n"
    ".fi\n.RE\n";

/* So that it is never a request, and what is to be typed keeps its plain characters. */
static void put_roff(const char *text) {
    if (*text == '.')
        fputs("\\&", stdout);
    for (; *text; text++) {
        switch (*text) {
        case '\\': fputs("\\e", stdout); break;
        case '-': fputs("\\-", stdout); break;
        case '\'': fputs("\\(aq", stdout); break;
        case '`': fputs("\\(ga", stdout); break;
        case '~': fputs("\\(ti", stdout); break;
        case '^': fputs("\\(ha", stdout); break;
        default: putchar(*text);
        }
    }
}

static void put_in_font(char font, const char *text) {
    printf("\\f%c", font);
    put_roff(text);
    fputs("\\fR", stdout);
}

static void put_sentence(const char *clause) {
    if (islower((unsigned char)*clause))
        putchar(toupper((unsigned char)*clause++));
    put_roff(clause);
    puts(".");
}

/* A hyphen added at the end of a line would look like part of an option. */
static void put_heading(const char *verb_name, const char *summary, const char *date) {
    const char *joint = *verb_name ? "\\-" : "";
    printf(".TH UNWEAVE%s", joint);
    for (const char *at = verb_name; *at; at++)
        putchar(toupper((unsigned char)*at));
    printf(" 1 %s \"unweave " UW_VERSION "\" \"User Commands\"\n.nh\n.ad l\n", date);
    printf(".SH NAME\nunweave%s%s \\- ", joint, verb_name);
    put_roff(summary);
    puts("\n.SH SYNOPSIS");
}

static void put_usage(const verb *v, const char *before, const char *after) {
    printf("\\fBunweave %s\\fR%s%s", v->name, before, *v->operand ? " " : "");
    put_in_font('I', v->operand);
    puts(after);
}

static void put_option(const option *o) {
    puts(".TP");
    put_in_font('B', o->name);
    if (o->argument) {
        fputs(o->name[1] == '-' ? " " : "", stdout);
        put_in_font(o->kind == CHOICE ? 'B' : 'I', o->argument);
    }
    putchar('\n');
    put_sentence(o->help);
    if (o->kind == LIST)
        puts("It may be repeated.");
}

void write_verb_page(const verb *v, const char *date) {
    static const char options[] = " [\\fIOPTION\\fR...]";
    put_heading(v->name, v->summary, date);
    put_usage(v, takes_raw_words(v) ? options : "", takes_raw_words(v) ? "" : options);
    puts(".SH DESCRIPTION");
    put_sentence(v->summary);
    if (strstr(v->operand, "FILE"))
        printf(".PP\n%s", meaning_of_file);
    if (strstr(v->operand, "TRAIL"))
        printf(".PP\n%s", meaning_of_trail);
    puts(".SH OPTIONS");
    EACH_OPTION (o, v)
        put_option(o);
    puts(".SH SEE ALSO\n.BR unweave (1),\nfor the exit status, the environment and the whole manual.");
}

void write_main_page(const char *date) {
    put_heading("", "find, explain and rule out concurrency bugs", date);
    puts("\\fBunweave\\fR \\fIVERB\\fR [\\fIFILE\\fR|\\fITRAIL\\fR] [\\fIOPTION\\fR...]\n.br\n"
         "\\fBunweave\\fR [\\fIVERB\\fR] \\fB\\-\\-help\\fR\n.br\n"
         "\\fBunweave \\-\\-version\\fR");
    printf("%s.PP\n%s%s.SH COMMANDS\n", introduction, meaning_of_file, meaning_of_trail);
    for (const verb *const *v = verbs; *v; v++) {
        puts(".TP");
        put_usage(*v, "", "");
        put_sentence((*v)->summary);
    }
    printf("%s.SH SEE ALSO\n", conclusion);
    for (const verb *const *v = verbs; *v; v++)
        printf(".BR unweave\\-%s (1)%s\n", (*v)->name, v[1] ? "," : "");
}
