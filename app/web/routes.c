#include "web/routes.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_BODY = 1 << 20 };
enum {
    BAD_REQUEST = 400,
    FORBIDDEN = 403,
    NOT_FOUND = 404,
    METHOD_NOT_ALLOWED = 405,
    LENGTH_REQUIRED = 411,
    TOO_LARGE = 413,
    UNSUPPORTED_TYPE = 415
};

struct http_body {
    size_t size, expected;
    char bytes[];
};

static http_reply words(unsigned status, const char *text) {
    return (http_reply){status, "text/plain; charset=utf-8", text, NULL};
}

/* ---- Guards ---- */

/* A site that points its own name at 127.0.0.1 still sends that name. Any port will do, for SSH tunnels. */
static bool names_loopback(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < sizeof names / sizeof *names; i++) {
        if (strncasecmp(host, names[i], strlen(names[i])) != 0)
            continue;
        const char *port = host + strlen(names[i]);
        return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
    }
    return false;
}

static bool is_from_own_page(const http_head *head) {
    const char *origin = head->origin;
    return names_loopback(head->host) &&
           (!origin || (strncmp(origin, "http://", strlen("http://")) == 0 &&
                        strcasecmp(origin + strlen("http://"), head->host) == 0));
}

/* What follows "/SECRET/", or NULL. The time that it takes does not tell how much was right. */
static const char *after_secret(const char *url, const char *secret) {
    if (strlen(url) < SECRET_SIZE + 2 || url[0] != '/' || url[SECRET_SIZE + 1] != '/')
        return NULL;
    unsigned differences = 0;
    for (size_t i = 0; i < SECRET_SIZE; i++)
        differences |= (unsigned char)url[i + 1] ^ (unsigned char)secret[i];
    return differences ? NULL : url + SECRET_SIZE + 2;
}

/* The name of the request that a path makes, or NULL if it is a page's. */
static const char *request_name(const char *path) {
    return strncmp(path, "api/", strlen("api/")) == 0 ? path + strlen("api/") : NULL;
}

static http_reply turn_away(site *s, const char *url) {
    if (!after_secret(url, s->ticket) || atomic_exchange(&s->is_ticket_used, true))
        return words(FORBIDDEN, "Open the address that 'unweave view' has printed.\n");
    char *home = formatted("/%s/", s->token);
    http_reply reply = words(HTTP_SEE_OTHER, home);
    reply.made = home;
    return reply;
}

http_reply admit_request(site *s, const http_head *head, http_body **body) {
    const char *path = after_secret(head->url, s->token);
    if (!is_from_own_page(head))
        return words(FORBIDDEN, "This server answers only its own page, on this machine.\n");
    if (!path)
        return turn_away(s, head->url);
    bool is_request = request_name(path) != NULL;
    if (strcmp(head->method, is_request ? "POST" : "GET") != 0)
        return words(METHOD_NOT_ALLOWED, "Expected GET for a page, and POST for a request.\n");
    if (is_request &&
        (!head->type || strncasecmp(head->type, "application/json", strlen("application/json")) != 0))
        return words(UNSUPPORTED_TYPE, "Expected application/json.\n");
    if (is_request && (!head->length || head->encoding))
        return words(LENGTH_REQUIRED, "Expected a Content-Length.\n");
    unsigned long long size = is_request ? strtoull(head->length, NULL, 10) : 0;
    if (size > LARGEST_BODY)
        return words(TOO_LARGE, "A request has at most 1 MB.\n");
    *body = must_have(malloc(sizeof **body + size));
    **body = (http_body){.expected = size};
    return (http_reply){0};
}

bool add_to_body(http_body *body, const char *piece, size_t size) {
    if (size > body->expected - body->size)
        return false;
    memcpy(body->bytes + body->size, piece, size);
    body->size += size;
    return true;
}

/* ---- Answers ---- */

static http_reply reply_with_asset(const char *name) {
    const char *text = asset_text(name);
    const char *extension = strrchr(name, '.');
    if (!text || !extension)
        return words(NOT_FOUND, "There is no such page.\n");
    const char *type = strcmp(extension, ".js") == 0    ? "text/javascript; charset=utf-8"
                       : strcmp(extension, ".css") == 0 ? "text/css; charset=utf-8"
                                                        : "text/html; charset=utf-8";
    return (http_reply){HTTP_OK, type, text, NULL};
}

static http_reply reply_with_answer(site *s, const char *name, const http_body *body) {
    json_t *arguments = json_loadb(body->bytes, body->size, 0, NULL);
    bool is_well_formed = json_is_object(arguments);
    json_t *answer = is_well_formed ? answer_request(s->session, name, arguments) : NULL;
    char *text = answer ? must_have(json_dumps(answer, JSON_COMPACT)) : NULL;
    http_reply reply = !is_well_formed ? words(BAD_REQUEST, "Expected a JSON object.\n")
                       : !answer       ? words(NOT_FOUND, "There is no such request.\n")
                                       : (http_reply){HTTP_OK, "application/json", text, text};
    json_decref(answer);
    json_decref(arguments);
    return reply;
}

http_reply reply_to_request(site *s, const http_head *head, const http_body *body) {
    const char *path = head->url + SECRET_SIZE + 2; /* It has been admitted. */
    return request_name(path) ? reply_with_answer(s, request_name(path), body)
                              : reply_with_asset(*path ? path : "index.html");
}
