#include "dap/dap.h"
#include "cli/cli.h"

#include <errno.h>
#include <unistd.h>

/* The console's commands print to standard output, so the protocol moves aside, and that becomes a scratch
 * file. */
static FILE *take_standard_output(void) {
    FILE *scratch = tmpfile();
    int wire = scratch ? dup(STDOUT_FILENO) : -1;
    FILE *output = wire >= 0 && dup2(fileno(scratch), STDOUT_FILENO) >= 0 ? fdopen(wire, "w") : NULL;
    if (scratch)
        fclose(scratch);
    return output;
}

static int serve(const command *c, uw_diagnostics *diagnostics) {
    (void)c, (void)diagnostics;
    FILE *output = take_standard_output();
    if (!output) {
        int error = errno;
        perror("unweave: cannot make a scratch file");
        return error == ENOMEM ? STATUS_INCOMPLETE : STATUS_BAD_INPUT;
    }
    serve_protocol(STDIN_FILENO, output);
    bool is_written = !ferror(output);
    fclose(output);
    return is_written ? STATUS_OK : STATUS_BAD_INPUT;
}

const verb dap_verb = {
    "dap", "", "serve the debugger to an editor, by the Debug Adapter Protocol on standard input and output",
    NULL,  "", serve};
