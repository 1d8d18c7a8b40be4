/* The Debug Adapter Protocol. After a W, an input is the bytes on the wire; after anything else it is calls,
 * which are framed for the wire. All that the adapter sends must be framed JSON. */
#include "dap/dap.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "calls.h"
#include "fuzz.h"

static void add_messages(uw_text *wire, const char *bytes, size_t size) {
    char *calls = uw_copy(wire->arena, bytes, size);
    json_t *arguments = NULL;
    for (const char *name = NULL; (name = take_call(&calls, &arguments));) {
        json_t *request = json_pack("{s:i, s:s, s:o, s:o}", "seq", 1, "type", "request", "command",
                                    json_text(name), "arguments", arguments);
        char *text = json_dumps(request, JSON_COMPACT);
        uw_text_add(wire, uw_format(wire->arena, "Content-Length: %zu\r\n\r\n%s", strlen(text), text));
        free(text);
        json_decref(request);
    }
}

/* Returns whether some request succeeded. */
static bool check_output(const char *at, const char *end) {
    static const char field[] = "Content-Length: ";
    bool has_success = false;
    while (at < end) {
        REQUIRE(strncmp(at, field, strlen(field)) == 0);
        char *body = NULL;
        size_t size = strtoul(at + strlen(field), &body, 10);
        REQUIRE(strncmp(body, "\r\n\r\n", 4) == 0 && size <= (size_t)(end - body) - 4);
        json_t *message = json_loadb(body + 4, size, 0, NULL);
        REQUIRE(json_is_integer(json_object_get(message, "seq")) &&
                json_is_string(json_object_get(message, "type")));
        const char *failure = json_string_value(json_object_get(message, "message"));
        REQUIRE(!failure || strcmp(failure, "out of memory") != 0);
        has_success |= json_is_true(json_object_get(message, "success"));
        json_decref(message);
        at = body + 4 + size;
    }
    return has_success;
}

static bool try_messages(uw_arena *arena, const char *bytes, size_t size) {
    if (!size)
        return false;
    uw_text wire = {.arena = arena};
    if (*bytes == 'W')
        uw_text_append(&wire, bytes + 1, size - 1);
    else
        add_messages(&wire, bytes + 1, size - 1);
    add_messages(&wire, "pause", strlen("pause")); /* While it waits, no run goes on for long. */
    fuzz_write_subjects(arena);
    fuzz_write("wire", wire.bytes, wire.size);
    int input = open("wire", O_RDONLY);
    char *sent = NULL;
    size_t sent_size = 0;
    FILE *output = open_memstream(&sent, &sent_size);
    REQUIRE(input >= 0 && output);
    serve_protocol(input, output);
    REQUIRE(close(input) == 0 && fclose(output) == 0);
    bool is_served = check_output(sent, sent + sent_size);
    free(sent);
    return is_served;
}

static void seed_messages(fuzz_seeds *seeds) {
    static const char *const calls[] = {
        "Cinitialize\tlinesStartAt1=false\nlaunch\tprogram=m.pml\tseed=1\tdefines=[\"D=1\"]\tincludeDirs=[\"."
        "\"]\n"
        "setBreakpoints\tsource={\"path\":\"m.pml\"}\tbreakpoints=[{\"line\":10,\"condition\":\"x<2\"}]\n"
        "configurationDone\ncontinue\nthreads\nstackTrace\tthreadId=2\tlevels=2\nscopes\tframeId=32768\n"
        "variables\tvariablesReference=1\nsetVariable\tvariablesReference=1\tname=y\tvalue=\"1\"\nterminate",
        "Claunch\tprogram=m.par\tseed=1\tschedule=0*2\nconfigurationDone\n"
        "setFunctionBreakpoints\tbreakpoints=[{\"name\":\"f\"}]\ncontinue\nthreads\nnext\tthreadId=2\n"
        "stepIn\tthreadId=3\tsingleThread\nstepOut\tthreadId=2\nstepBack\tthreadId=2\tgranularity="
        "instruction\n"
        "evaluate\texpression=a\tframeId=16384\ndataBreakpointInfo\tname=x\n"
        "setDataBreakpoints\tbreakpoints=[{\"dataId\":\"0 x\"}]\nreverseContinue\ndisconnect",
        "Claunch\tprogram=m.par\tseed=2\tstopOnEntry=false\nconfigurationDone\nexceptionInfo\n"
        "evaluate\tcontext=repl\texpression=view\nevaluate\tcontext=repl\texpression=reload e.par\n"
        "stackTrace\tthreadId=1\nscopes\tframeId=16384",
        "Claunch\tprogram=t.uwt\nconfigurationDone\nthreads\nstackTrace\tthreadId=1\nsource\tsourceReference="
        "1\n"
        "setBreakpoints\tsource={\"sourceReference\":1}\tbreakpoints=[{\"line\":4}]\nreverseContinue",
        "Claunch\tprogram=m.pv\tseed=1\tlanguage=pv\tnoAssert\nconfigurationDone\nstepIn\tthreadId=1"};
    fuzz_seed_with_strings(seeds, calls, UW_COUNT(calls));
    uw_text wire = {.arena = seeds->arena};
    uw_text_add(&wire, "W");
    add_messages(&wire, *calls + 1, strlen(*calls + 1));
    UW_PUSH(seeds->arena, seeds->inputs, wire);
}

const fuzz_target dap_target = {"dap", try_messages, seed_messages};
