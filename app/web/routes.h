/* routes.h: what the server answers to each HTTP request. It answers only under a secret path, to its own
 * page. Nothing that it sends is read from a file: there are the assets, and the answers to requests. */
#ifndef ROUTES_H
#define ROUTES_H

#include "web/web.h"

enum { SECRET_BYTES = 16, SECRET_SIZE = 2 * SECRET_BYTES };
enum { HTTP_OK = 200, HTTP_SEE_OTHER = 303 };

typedef struct {
    session *session;
    char token[SECRET_SIZE + 1];
    char ticket[SECRET_SIZE + 1]; /* leads to the token, once */
    atomic_bool is_ticket_used;
} site;

/* A header that is missing is NULL. */
typedef struct {
    const char *method, *url;
    const char *host, *origin, *type, *length, *encoding;
} http_head;

typedef struct http_body http_body;

typedef struct {
    unsigned status;         /* 0 if there is none yet */
    const char *type, *text; /* the text of a redirection is its location */
    char *made;              /* to be freed */
} http_reply;

/* Either refuses the request, or sets `body`, which is to be freed. */
http_reply admit_request(site *s, const http_head *head, http_body **body);
/* False if it is more than the head has announced. */
bool add_to_body(http_body *body, const char *piece, size_t size);
http_reply reply_to_request(site *s, const http_head *head, const http_body *body);

#endif
