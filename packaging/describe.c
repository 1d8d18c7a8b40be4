/* usage: describe FOLDER DATE */
#include "describe.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static _Noreturn void fail(const char *path) {
    perror(path);
    exit(EXIT_FAILURE);
}

static void finish_file(void) {
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("describe");
}

static void begin_file(const char *name) {
    finish_file();
    if (!freopen(name, "w", stdout))
        fail(name);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: describe FOLDER DATE\n", stderr);
        return EXIT_FAILURE;
    }
    if (chdir(argv[1]) != 0)
        fail(argv[1]);
    begin_file("unweave.bash");
    write_bash();
    begin_file("unweave.zsh");
    write_zsh();
    begin_file("unweave.fish");
    write_fish();
    for (const verb *const *v = verbs; *v; v++) {
        char name[PATH_MAX];
        snprintf(name, sizeof name, "unweave-%s.1", (*v)->name);
        begin_file(name);
        write_verb_page(*v, argv[2]);
    }
    begin_file("unweave.1"); /* Last, for the build takes it as the sign that all are there. */
    write_main_page(argv[2]);
    finish_file();
    return EXIT_SUCCESS;
}
