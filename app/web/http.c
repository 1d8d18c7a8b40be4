/* The server: it listens on loopback, and libmicrohttpd carries the requests to routes.c and back. */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "web/routes.h"

enum { LARGEST_HEADERS = 64 << 10, MOST_CONNECTIONS = 64, IDLE_SECONDS = 60 };
enum { STACK_SIZE = 16 << 20 }; /* The library's limits on nesting assume a main thread's. */

#define LIBRARY_FUNCTIONS(F)           \
    F(MHD_start_daemon)                \
    F(MHD_stop_daemon)                 \
    F(MHD_lookup_connection_value)     \
    F(MHD_create_response_from_buffer) \
    F(MHD_add_response_header)         \
    F(MHD_queue_response)              \
    F(MHD_destroy_response)

struct server {
#define DECLARE(name) __typeof__(name) *name;
    LIBRARY_FUNCTIONS(DECLARE)
    struct MHD_Daemon *daemon;
    site site;
    char address[80], invitation[80];
};

typedef struct {
    server *v;
    struct MHD_Connection *connection;
} exchange;

/* ---- Requests ---- */

static enum MHD_Result send_reply(exchange x, http_reply reply) {
    static const char *const headers[][2] = {
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
         "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "same-origin"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Cache-Control", "no-store"}};
    struct MHD_Response *response =
        x.v->MHD_create_response_from_buffer(strlen(reply.text), (void *)reply.text, MHD_RESPMEM_MUST_COPY);
    bool is_whole = response && (reply.status != HTTP_SEE_OTHER ||
                                 x.v->MHD_add_response_header(response, "Location", reply.text) == MHD_YES);
    free(reply.made);
    if (!response)
        return MHD_NO;
    is_whole &= x.v->MHD_add_response_header(response, "Content-Type", reply.type) == MHD_YES;
    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++)
        is_whole &= x.v->MHD_add_response_header(response, headers[i][0], headers[i][1]) == MHD_YES;
    enum MHD_Result result =
        is_whole ? x.v->MHD_queue_response(x.connection, reply.status, response) : MHD_NO;
    x.v->MHD_destroy_response(response);
    return result;
}

static const char *header(exchange x, const char *name) {
    return x.v->MHD_lookup_connection_value(x.connection, MHD_HEADER_KIND, name);
}

/* It is called for the headers, for each piece of a body, and once more at the end. */
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *piece, size_t *size,
                              void **state) {
    (void)version;
    exchange x = {context, connection};
    http_head head = {method,
                      url,
                      header(x, "Host"),
                      header(x, "Origin"),
                      header(x, "Content-Type"),
                      header(x, "Content-Length"),
                      header(x, "Transfer-Encoding")};
    http_body *body = *state;
    if (!body) { /* An answer to the headers alone closes the connection, so only a refusal is sent now. */
        http_reply refusal = admit_request(&x.v->site, &head, &body);
        *state = body;
        return body ? MHD_YES : send_reply(x, refusal);
    }
    if (!*size)
        return send_reply(x, reply_to_request(&x.v->site, &head, body));
    if (!add_to_body(body, piece, *size))
        return MHD_NO;
    *size = 0;
    return MHD_YES;
}

static void free_body(void *context, struct MHD_Connection *connection, void **state,
                      enum MHD_RequestTerminationCode why) {
    (void)context, (void)connection, (void)why;
    free(*state);
    *state = NULL;
}

/* ---- Starting and stopping ---- */

static bool load_library(server *v) {
    void *library = dlopen("libmicrohttpd.so.12", RTLD_NOW);
    library = library ? library : dlopen(MICROHTTPD_PATH, RTLD_NOW);
#define FIND(name) &&(*(void **)&v->name = dlsym(library, #name)) != NULL
    return library LIBRARY_FUNCTIONS(FIND);
}

static bool make_secret(char *secret) {
    unsigned char bytes[SECRET_BYTES];
    if (getentropy(bytes, sizeof bytes) != 0)
        return false;
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(secret + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

/* Sets `port` to the one that it got. Returns -1 after an error. */
static int listen_on_loopback(uint16_t *port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0)
        return -1;
    fcntl(listener, F_SETFD, FD_CLOEXEC);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, MOST_CONNECTIONS) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
        int error = errno;
        close(listener);
        errno = error;
        return -1;
    }
    *port = ntohs(address.sin_port);
    return listener;
}

static const char *start(server *v, uint16_t port) {
    if (!load_library(v))
        return "libmicrohttpd cannot be loaded; install it (in Debian, libmicrohttpd12), or use --html";
    int listener = make_secret(v->site.token) && make_secret(v->site.ticket) ? listen_on_loopback(&port) : -1;
    if (listener < 0)
        return errno == EADDRINUSE ? "that port is in use; leave --port out to take any that is free"
                                   : strerror(errno);
    snprintf(v->address, sizeof v->address, "http://127.0.0.1:%u/%s/", port, v->site.token);
    snprintf(v->invitation, sizeof v->invitation, "http://127.0.0.1:%u/%s/", port, v->site.ticket);
    v->daemon = v->MHD_start_daemon(
        MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL, 0, NULL, NULL, handle,
        v, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, free_body, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)LARGEST_HEADERS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_SIZE, MHD_OPTION_END);
    return v->daemon ? NULL : "libmicrohttpd would not start";
}

server *start_server(session *s, uint16_t port, const char **problem) {
    server *v = must_have(calloc(1, sizeof *v));
    v->site.session = s;
    errno = 0;
    *problem = start(v, port);
    if (!*problem)
        return v;
    if (errno == ENOMEM || errno == EAGAIN)
        out_of_memory();
    free(v);
    return NULL;
}

const char *server_address(const server *v) {
    return v->address;
}

const char *server_invitation(const server *v) {
    return v->invitation;
}

void stop_server(server *v) {
    v->MHD_stop_daemon(v->daemon);
    free(v);
}
