/* Messages: a Content-Length header, an empty line, and that many bytes of JSON. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dap/dap.h"

enum { LONGEST_MESSAGE = 16 << 20, LONGEST_HEADER = 4096, CHUNK = 1 << 16 };

static const char length_field[] = "Content-Length:";

/* ---- Reading ---- */

static bool read_more(adapter *a) {
    if ((size_t)(a->buffer_end - a->input) - a->input_size <= CHUNK) {
        size_t capacity = 2 * a->input_size + CHUNK + 1;
        char *buffer = must_have(malloc(capacity));
        if (a->input_size)
            memcpy(buffer, a->input, a->input_size);
        free(a->buffer);
        a->input = a->buffer = buffer;
        a->buffer_end = buffer + capacity;
    }
    ssize_t size = a->input_has_ended ? 0 : read(a->descriptor, a->input + a->input_size, CHUNK);
    a->input_has_ended = size == 0 || (size < 0 && errno != EINTR);
    a->input_size += size > 0 ? (size_t)size : 0;
    a->input[a->input_size] = '\0';
    return !a->input_has_ended;
}

static void consume(adapter *a, size_t size) {
    a->input += size;
    a->input_size -= size;
}

static char *find(const adapter *a, const char *text) {
    return a->input_size ? memmem(a->input, a->input_size, text, strlen(text)) : NULL;
}

/* Passes over anything up to the next sound header, and consumes that too. False at the end of the input. */
static bool read_header(adapter *a, size_t *length) {
    for (;;) {
        const char *field = find(a, length_field);
        if (field)
            consume(a, (size_t)(field - a->input));
        else if (a->input_size > sizeof length_field)
            consume(a, a->input_size - sizeof length_field);
        const char *end =
            field ? memmem(a->input, a->input_size < LONGEST_HEADER ? a->input_size : LONGEST_HEADER,
                           "\r\n\r\n", 4)
                  : NULL;
        if (!end && a->input_size <= LONGEST_HEADER) {
            if (!read_more(a))
                return false;
            continue;
        }
        const char *digits = a->input + strlen(length_field);
        char *after = NULL;
        *length = end ? strtoul(digits, &after, 10) : 0;
        if (end && after > digits && after <= end && *after == '\r' && *length <= LONGEST_MESSAGE) {
            consume(a, (size_t)(end - a->input) + 4);
            return true;
        }
        send_output(a, "important",
                    "A message was passed over: its Content-Length is not a number up to 16 MB.\n");
        consume(a, 1);
    }
}

json_t *read_message(adapter *a) {
    for (size_t length = 0; read_header(a, &length);) {
        while (a->input_size < length)
            if (!read_more(a))
                return NULL;
        json_t *message = json_loadb(a->input, length, 0, NULL);
        if (json_is_object(message)) {
            consume(a, length);
            return message;
        }
        /* Its length may be what is wrong, so the next header is sought from its start. */
        json_decref(message);
        send_output(a, "important", "A message was passed over: it is not a JSON object.\n");
    }
    return NULL;
}

bool is_asked_to_stop(adapter *a) {
    struct pollfd input = {.fd = a->descriptor, .events = POLLIN};
    if (!a->input_has_ended && a->input_size < LONGEST_MESSAGE && poll(&input, 1, 0) > 0)
        read_more(a);
    return find(a, "\"pause\"") ||
           (!a->input_has_ended && (find(a, "\"disconnect\"") || find(a, "\"terminate\"")));
}

/* ---- Writing ---- */

static void send_message(adapter *a, json_t *message, json_t *body) {
    json_object_set_new(message, "seq", json_integer(++a->sequence));
    if (body)
        json_object_set_new(message, "body", body);
    char *text = json_dumps(message, JSON_COMPACT);
    if (!ferror(a->output) && (fprintf(a->output, "%s %zu\r\n\r\n%s", length_field, strlen(text), text) < 0 ||
                               fflush(a->output) != 0)) {
        perror("unweave: cannot write the output");
        a->is_done = true;
    }
    free(text);
    json_decref(message);
}

void send_event(adapter *a, const char *event, json_t *body) {
    send_message(a, json_pack("{s:s, s:s}", "type", "event", "event", event), body);
}

void send_output(adapter *a, const char *category, const char *text) {
    send_event(a, "output", json_pack("{s:s, s:o}", "category", category, "output", json_text(text)));
}

static void respond(adapter *a, json_t *body, const char *failure) {
    const char *name = json_string_value(json_object_get(a->request, "command"));
    json_t *response = json_pack("{s:s, s:I, s:b, s:s}", "type", "response", "request_seq",
                                 json_integer_value(json_object_get(a->request, "seq")), "success", !failure,
                                 "command", name ? name : "");
    if (failure)
        json_object_set_new(response, "message", json_text(failure));
    send_message(a, response, body);
    a->is_answered = true;
}

void answer(adapter *a, json_t *body) {
    respond(a, body, NULL);
}

void answer_failure(adapter *a, const char *message) {
    respond(a, json_object(), message);
}

/* ---- Arguments and numbers ---- */

const char *text_argument(const adapter *a, const char *name) {
    return json_string_value(json_object_get(a->arguments, name));
}

json_int_t number_argument(const adapter *a, const char *name) {
    return json_integer_value(json_object_get(a->arguments, name));
}

json_int_t number_in(json_t *list, const char *item) {
    json_t *wanted = json_text(item);
    size_t index = 0;
    while (index < json_array_size(list) && !json_equal(json_array_get(list, index), wanted))
        index++;
    if (index == json_array_size(list))
        json_array_append(list, wanted);
    json_decref(wanted);
    return (json_int_t)index + 1;
}

const char *item_numbered(const json_t *list, json_int_t number) {
    return json_string_value(json_array_get(list, (size_t)number - 1));
}
