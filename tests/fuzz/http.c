/* The requests of `unweave view`, from where libmicrohttpd hands them over. No socket is opened.
 *
 * An input is a subject's number, a mode, and then
 *     R   requests, each after a separator: METHOD PATH, a line for each header, an empty line and the body
 *     C   calls, each of which is posted as the page would */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#include "calls.h"
#include "cli/cli.h"
#include "fuzz.h"
#include "web/routes.h"
#include "web/web.h"

#define TOKEN "0123456789abcdef0123456789abcdef"
#define TICKET "fedcba9876543210fedcba9876543210"

enum { PREFIX_SIZE = 2, MICROSECONDS_TO_A_STOP = 30000 };

static session page; /* where the timer can reach it */

static void press_stop(int signal_number) {
    (void)signal_number;
    page.stops++;
}

/* Some requests go on until they are stopped. */
static void press_stop_every(suseconds_t microseconds) {
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = press_stop, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

/* The body comes in two pieces. Returns whether the request was served. */
static bool send_request(site *s, const http_head *head, const char *body, size_t size) {
    http_body *taken = NULL;
    http_reply reply = admit_request(s, head, &taken);
    if (taken && add_to_body(taken, body, size / 2) && add_to_body(taken, body + size / 2, size - size / 2))
        reply = reply_to_request(s, head, taken);
    REQUIRE(!taken || strncmp(head->url, "/" TOKEN "/", strlen("/" TOKEN "/")) == 0);
    bool is_served = reply.status == HTTP_OK;
    if (is_served && strcmp(reply.type, "application/json") == 0) {
        json_t *answer = json_loads(reply.text, 0, NULL);
        const char *error = json_string_value(json_object_get(answer, "error"));
        REQUIRE(json_is_object(answer) && (!error || !strstr(error, "out of memory")) &&
                (!error || !strstr(error, "internal error")));
        is_served = !error;
        json_decref(answer);
    }
    free(reply.made);
    free(taken);
    return is_served;
}

static const char *find_header(const char *lines, const char *name, uw_arena *arena) {
    const char *line = strcasestr(lines, uw_format(arena, "\n%s: ", name));
    const char *value = line ? line + strlen(name) + strlen("\n: ") : NULL;
    return value ? uw_copy(arena, value, strcspn(value, "\n")) : NULL;
}

static bool send_text(site *s, uw_arena *arena, const char *bytes, size_t size) {
    const char *gap = memmem(bytes, size, "\n\n", 2);
    const char *body = gap ? gap + 2 : bytes + size;
    const char *lines = uw_copy(arena, bytes, (size_t)(body - bytes));
    const char *url = lines + strcspn(lines, " \n");
    url += *url == ' ';
    http_head head = {.method = uw_copy(arena, lines, strcspn(lines, " \n")),
                      .url = uw_copy(arena, url, strcspn(url, "\n")),
                      .host = find_header(lines, "Host", arena),
                      .origin = find_header(lines, "Origin", arena),
                      .type = find_header(lines, "Content-Type", arena),
                      .length = find_header(lines, "Content-Length", arena),
                      .encoding = find_header(lines, "Transfer-Encoding", arena)};
    return send_request(s, &head, body, (size_t)(bytes + size - body));
}

static bool post(site *s, uw_arena *arena, const char *name, json_t *arguments) {
    char *body = json_dumps(arguments, JSON_COMPACT);
    http_head head = {.method = "POST",
                      .url = uw_format(arena, "/" TOKEN "/api/%s", name),
                      .host = "localhost",
                      .type = "application/json",
                      .length = uw_format(arena, "%zu", strlen(body))};
    bool is_served = send_request(s, &head, body, strlen(body));
    free(body);
    json_decref(arguments);
    return is_served;
}

static bool try_requests(uw_arena *arena, const char *bytes, size_t size) {
    if (size < PREFIX_SIZE)
        return false;
    command given = {.verb = &view_verb, .seed = {true, 1}};
    open_session(&page, &given, fuzz_subject_model(fuzz_subject_index(*bytes)), NULL);
    site s = {.session = &page, .token = TOKEN, .ticket = TICKET};
    press_stop_every(MICROSECONDS_TO_A_STOP);
    bool is_served = false;
    if (bytes[1] == 'R') {
        for (fuzz_parts parts = {.rest = bytes, .end = bytes + size}; fuzz_next_part(&parts);)
            is_served |= send_text(&s, arena, parts.bytes, parts.size);
    } else {
        char *calls = uw_copy(arena, bytes + PREFIX_SIZE, size - PREFIX_SIZE);
        json_t *arguments = NULL;
        for (const char *name = NULL; (name = take_call(&calls, &arguments));)
            is_served |= post(&s, arena, name, arguments);
    }
    press_stop_every(0);
    close_session(&page);
    return is_served;
}

static void seed_requests(fuzz_seeds *seeds) {
    static const char *const inputs[] = {
        "0R" FUZZ_SEPARATOR "GET /" TICKET "/\nHost: 127.0.0.1:80" FUZZ_SEPARATOR "GET /" TOKEN
        "/main.js\nHost: [::1]",
        "0R" FUZZ_SEPARATOR "POST /" TOKEN "/api/go\nHost: localhost:80\nOrigin: http://localhost:80\n"
        "Content-Type: application/json\nContent-Length: 17\n\n{\"motion\":\"step\"}",
        "0Coverview\nbreakpoint\tfile=m.pml\tline=11\tcondition=x<2\ngo\tmotion=continue\n"
        "value\texpression=r.g\tthread=\"1\"\nwriter\tplace=a[0]\nchart\tfirst=1\tcount="
        "9\noutline\nprogress\nstop",
        "0Ctest\tstrategy=random\truns=3\nstate\trun=test\nexplain\trun=test\nstate\trun=short\nslice\tline="
        "19\tforward",
        "1Ctake\tschedule=0*2\ngo\tmotion=continue\npreview\tstep=4\tbackward\nsort\tstep=4\tbackward\n"
        "go\tmotion=to\tstep=9\nannotation\tinverted\nwriter\tplace=y\tthread=\"0\"\tlevel=0\nexport\tkind="
        "svg",
        "1Cgo\tmotion=continue\nndseq\nstate\trun=sequential\nexport\tkind=uwt",
        "2Ctraces\tacross=\"0.1\"\tup=\"0.2\"\nclass\tschedule=0.1*2\nexport\trun=class\tkind=html",
        "3Ccheck\tformula=[]<>p\tfair\ngo\trun=check\tmotion=next\tthread=\"0\"\tbackward\nexplain\trun="
        "check"};
    fuzz_seed_with_strings(seeds, inputs, UW_COUNT(inputs));
}

const fuzz_target http_target = {"http", try_requests, seed_requests};
