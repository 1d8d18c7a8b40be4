/* calls.h: requests as lines, which stay well formed under mutation as JSON does not.
 *
 * A line is a name, and after each tab an argument: KEY=VALUE. A value that is not JSON is a string. */
#ifndef CALLS_H
#define CALLS_H

#include <jansson.h>

/* Cuts the first line off the text, or returns NULL if `*text` is. The caller frees the arguments. */
const char *take_call(char **text, json_t **arguments);

#endif
