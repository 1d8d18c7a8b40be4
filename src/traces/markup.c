#include "traces/markup.h"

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

void uw_put_xml(uw_text *text, const char *string) {
    for (const char *end = string + strlen(string); string < end;) {
        size_t size = uw_utf8_length(string, (size_t)(end - string));
        if (!size || (uint8_t)*string < ' ' || uw_starts_with(string, "\xef\xbf\xbe") ||
            uw_starts_with(string, "\xef\xbf\xbf"))
            uw_text_code_point(text, 0xfffd);
        else if (strchr("<>&\"'\\[]", *string))
            uw_put(text, "&#%d;", *string);
        else
            uw_text_append(text, string, size);
        string += size + !size;
    }
}
