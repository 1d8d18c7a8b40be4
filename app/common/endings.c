/* How a verb ends: its exit status, and the words for a refusal or a limit. */
#include "common/common.h"

int status_of(uw_verdict verdict) {
    return verdict == UW_OK           ? STATUS_OK
           : verdict == UW_INCOMPLETE ? STATUS_INCOMPLETE
           : verdict == UW_REJECTED   ? STATUS_BAD_INPUT
                                      : STATUS_VIOLATION;
}

int reject(const command *c, const uw_diagnostics *diagnostics) {
    bool lacks_memory = uw_diagnostics_out_of_memory(diagnostics);
    uw_verdict verdict = lacks_memory ? UW_INCOMPLETE : UW_REJECTED;
    if (c->json)
        json_print(json_answer(verdict, lacks_memory ? UW_LIMIT_MEMORY : UW_LIMIT_NONE), diagnostics);
    print_diagnostics(diagnostics);
    return status_of(verdict);
}

int reject_usage(const command *c, const char *problem) {
    if (c->json) {
        json_t *answer = json_answer(UW_REJECTED, UW_LIMIT_NONE);
        json_object_set_new(answer, "errors",
                            json_pack("[{s:n, s:i, s:i, s:o}]", "file", "line", 0, "column", 0, "message",
                                      json_text(problem)));
        json_print(answer, NULL);
    }
    fputs("unweave: ", stderr);
    put_text(stderr, problem);
    fprintf(stderr, "\nTry 'unweave %s%s--help'.\n", c->verb ? c->verb->name : "", c->verb ? " " : "");
    return STATUS_BAD_INPUT;
}

const char *limit_reason(uw_limit limit) {
    switch (limit) {
    case UW_LIMIT_MEMORY: return "the memory ran out";
    case UW_LIMIT_TIME: return "the time ran out";
    case UW_LIMIT_STEPS: return "its steps ran out";
    case UW_LIMIT_CANCELLED: return "it was interrupted";
    case UW_LIMIT_STATE_SIZE: return "a single state grew past 256 MB";
    case UW_LIMIT_UNSUPPORTED: return "this version cannot check it";
    case UW_LIMIT_LOSSY: return "it kept only hashes of states";
    case UW_LIMIT_NONE: break;
    }
    return "";
}
