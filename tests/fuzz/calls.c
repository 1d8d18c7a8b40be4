#include "calls.h"

#include <string.h>

const char *take_call(char **text, json_t **arguments) {
    char *line = strsep(text, "\n");
    if (!line)
        return NULL;
    const char *name = strsep(&line, "\t");
    *arguments = json_object();
    for (char *value = NULL; (value = strsep(&line, "\t"));) {
        const char *key = strsep(&value, "=");
        json_t *parsed = value ? json_loads(value, JSON_DECODE_ANY, NULL) : json_true();
        json_object_set_new(*arguments, key, parsed ? parsed : json_string(value));
    }
    return name;
}
