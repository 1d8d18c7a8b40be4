/* The page as one file. Its modules stay as they are, behind an import map of data: addresses. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "web/web.h"

const char *asset_text(const char *name) {
    for (const asset *a = assets; a->name; a++)
        if (strcmp(a->name, name) == 0)
            return a->text;
    return NULL;
}

void put_base64(FILE *stream, const void *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < size ? ((const uint8_t *)bytes)[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            putc(at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=', stream);
    }
}

/* Nothing is relative to a data: address, so "./name.js" becomes "~/name.js", which the map knows. */
static void put_module(FILE *stream, const asset *module) {
    char *text = must_have(strdup(module->text));
    for (char *at = text; (at = strstr(at, "from \"./")) != NULL; at++)
        at[strlen("from \"")] = '~';
    fprintf(stream, "\"~/%s\": \"data:text/javascript;charset=utf-8;base64,", module->name);
    put_base64(stream, text, strlen(text));
    putc('"', stream);
    free(text);
}

/* JSON has "<" only within strings. Escaped, it cannot end the element, whatever the model holds. */
static int put_json_piece(const char *piece, size_t size, void *stream) {
    for (const char *end = piece + size; piece < end; piece++) {
        if (*piece == '<')
            fputs("\\u003c", stream);
        else
            putc(*piece, stream);
    }
    return 0;
}

void put_bundle(FILE *stream, const json_t *answers) {
    const char *page = asset_text("index.html");
    const char *sheet = asset_text("style.css");
    assert(page && sheet);
    const char *links = strstr(page, "<link rel=\"stylesheet\"");
    fwrite(page, 1, (size_t)(links - page), stream);
    fputs("<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:\">\n",
          stream);
    fprintf(stream, "<style>\n%s</style>\n<script type=\"importmap\">{\"imports\": {", sheet);
    const char *separator = "\n";
    for (const asset *a = assets; a->name; a++) {
        if (strstr(a->name, ".js")) {
            fputs(separator, stream);
            put_module(stream, a);
            separator = ",\n";
        }
    }
    fputs("}}</script>\n<script type=\"application/json\" id=\"answers\">", stream);
    json_dump_callback(answers, put_json_piece, stream, JSON_COMPACT);
    fputs("</script>\n<script type=\"module\">import \"~/main.js\";</script>\n", stream);
    fputs(strstr(links, "</head>"), stream);
}
