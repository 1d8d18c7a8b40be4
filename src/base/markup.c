#include "base/markup.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "base/names.h"

void uw_put(uw_text *text, const char *format, ...) {
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    assert(size >= 0 && size < (int)sizeof line);
    uw_text_append(text, line, (size_t)size);
}

static void put_escaped(uw_text *text, const char *string, const char *special,
                        void (*escape)(uw_text *text, char character)) {
    for (const char *end = string + strlen(string); string < end;) {
        size_t size = uw_utf8_length(string, (size_t)(end - string));
        if (!size || (uint8_t)*string < ' ' || uw_starts_with(string, "\xef\xbf\xbe") ||
            uw_starts_with(string, "\xef\xbf\xbf"))
            uw_text_code_point(text, *string == '\t' ? ' ' : 0xfffd);
        else if (strchr(special, *string))
            escape(text, *string);
        else
            uw_text_append(text, string, size);
        string += size + !size;
    }
}

static void escape_for_xml(uw_text *text, char character) {
    uw_put(text, "&#%d;", character);
}

void uw_put_xml(uw_text *text, const char *string) {
    put_escaped(text, string, "<>&\"'\\[]", escape_for_xml);
}

/* Graphviz reads entities in a quoted label too. */
static void escape_for_dot(uw_text *text, char character) {
    uw_text_add(text, character == '&' ? "&amp;" : character == '"' ? "\\\"" : "\\\\");
}

void uw_put_dot(uw_text *text, const char *string) {
    put_escaped(text, string, "&\"\\", escape_for_dot);
}

double uw_drawn_width(const char *string) {
    double width = 0;
    for (; *string; string++)
        width += (*string & 0xc0) == 0x80 ? 0 : (uint8_t)*string >= 0xe3 ? 2 : 1;
    return width;
}

void uw_open_svg(uw_text *text, double width, double height, const char *attributes, const char *title) {
    uw_put(text,
           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" "
           "width=\"%.0f\" height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\" %s>\n<title>",
           width, height, width, height, attributes);
    uw_put_xml(text, title);
    uw_text_add(text, "</title>\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n");
}
