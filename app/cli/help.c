/* --help, from the tables of verbs and options. */
#include <ctype.h>

#include "cli/cli.h"

enum { HELP_COLUMN = 28 };

void print_help(const verb *about) {
    if (about) {
        printf(takes_raw_words(about) ? "usage: unweave %s [OPTION...]%s%s"
                                      : "usage: unweave %s%s%s [OPTION...]",
               about->name, *about->operand ? " " : "", about->operand);
        printf("\n\n%c%s.\n\n", toupper(*about->summary), about->summary + 1);
        EACH_OPTION (o, about) {
            int width = printf("  %s%s%s", o->name, o->argument && o->name[1] == '-' ? " " : "",
                               o->argument ? o->argument : "");
            printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN + 1 - width : 2, "", o->help);
        }
    } else {
        puts("unweave finds concurrency bugs in Promela and .par programs.\n");
        for (const verb *const *v = verbs; *v; v++)
            printf("  unweave %-8s %-11s %s\n", (*v)->name, (*v)->operand, (*v)->summary);
        puts("\n'unweave VERB --help' lists a verb's options; 'unweave --version' gives the version.");
    }
    puts("\nExit status: 0 ok, 1 a violation was found, 2 bad input or usage, 3 incomplete.");
}
