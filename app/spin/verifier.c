/* `spin -a`: a pan.c that notes the switches it is compiled with, and runs this program. It holds the model's
 * sources, as the trail of a run with no steps, so it checks what `spin -a` saw, wherever it is run. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spin/spin.h"

static const char head[] =
    "/* Written by `unweave spin -a`. It hands the model and its own flags to unweave. */\n"
    "#undef _POSIX_C_SOURCE\n"
    "#define _POSIX_C_SOURCE 200112L\n"
    "#include <stdio.h>\n"
    "#include <stdlib.h>\n"
    "#include <unistd.h>\n\n";

static const char tail[] =
    "int main(int argc, char **argv) {\n"
    "    size_t count = 0, i;\n"
    "    char path[32];\n"
    "    char **words = (char **)calloc(sizeof switches / sizeof *switches + (size_t)argc + 8,\n"
    "                                   sizeof *words);\n"
    "    FILE *copy = tmpfile();\n"
    "    if (!words || !copy || fwrite(model, sizeof model, 1, copy) != 1 || fflush(copy) != 0 ||\n"
    "        lseek(fileno(copy), 0, SEEK_SET) != 0) {\n"
    "        perror(\"pan: cannot hand over the model\");\n"
    "        return 2;\n"
    "    }\n"
    "    sprintf(path, \"/dev/fd/%d\", fileno(copy));\n"
    "    words[count++] = (char *)\"unweave\";\n"
    "    words[count++] = (char *)\"spin\";\n"
    "    words[count++] = (char *)\"-pan\";\n"
    "    words[count++] = path;\n"
    "    for (i = 0; switches[i]; i++)\n"
    "        words[count++] = (char *)switches[i];\n"
    "    for (i = 1; i < (size_t)argc; i++)\n"
    "        words[count++] = argv[i];\n"
    "    words[count] = (char *)file;\n"
    "    execv(program, words);\n"
    "    execvp(\"unweave\", words);\n"
    "    perror(\"pan: cannot run unweave\");\n"
    "    return 2;\n"
    "}\n";

static void put_constant(FILE *out, const char *name, const char *text) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+- ";
    fprintf(out, "static const char %s[] = \"", name);
    for (; *text; text++)
        fprintf(out, strchr(plain, *text) ? "%c" : "\\%03o", (unsigned char)*text);
    fputs("\";\n", out);
}

static bool put_file(FILE *out, const char *path) {
    enum { BYTES_IN_A_LINE = 24 };
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    fputs("static const unsigned char model[] = {", out);
    size_t count = 0;
    for (int byte = 0; (byte = fgetc(file)) != EOF;)
        fprintf(out, "%s%d,", count++ % BYTES_IN_A_LINE ? "" : "\n    ", byte);
    fputs("\n};\n\n", out);
    bool is_whole = !ferror(file);
    fclose(file);
    return is_whole;
}

static bool put_snapshot(FILE *out, const uw_model *model, uw_diagnostics *diagnostics) {
    char *path = formatted("pan.%ld.uwt", (long)getpid());
    uw_run_result *run =
        uw_run(model, &(uw_run_options){.limit_steps = true, .keep_trail = true}, diagnostics);
    bool is_written = run && uw_trail_write(run->trail, path, diagnostics);
    bool is_copied = is_written && put_file(out, path);
    int error = errno;
    if (is_written)
        unlink(path);
    if (is_written && !is_copied && error == ENOMEM)
        out_of_memory();
    if (is_written && !is_copied)
        printf("spin: Error: cannot read %s back: %s\n", path, strerror(error));
    uw_run_result_free(run);
    free(path);
    return is_copied;
}

int write_verifier(const spin_request *r, const uw_model *model, uw_diagnostics *diagnostics) {
    memory_file text;
    FILE *out = open_memory(&text);
    char *program = realpath("/proc/self/exe", NULL); /* Without it, pan looks on the PATH. */
    if (!program && errno == ENOMEM)
        out_of_memory();
    fputs(head, out);
    put_constant(out, "program", program ? program : "");
    put_constant(out, "file", r->file);
    fputs("static const char *const switches[] = {\n", out);
    for (size_t i = 0; telling_switch(i); i++)
        fprintf(out, "#ifdef %s\n    \"-D%s\",\n#endif\n", telling_switch(i), telling_switch(i));
    fputs("    0};\n", out);
    bool is_whole = put_snapshot(out, model, diagnostics);
    fputs(tail, out);
    char *source = close_memory(&text);
    is_whole = is_whole && uw_write_file("pan.c", source, text.size, model, diagnostics);
    free(source);
    free(program);
    return is_whole ? STATUS_OK : reject_as_spin(diagnostics);
}
