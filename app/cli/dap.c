#include "dap/dap.h"

static int serve(const command *c, uw_diagnostics *diagnostics) {
    (void)c, (void)diagnostics;
    return serve_protocol();
}

const verb dap_verb = {
    "dap", "", "serve the debugger to an editor, by the Debug Adapter Protocol on standard input and output",
    NULL,  "", serve};
