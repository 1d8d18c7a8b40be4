/* support.h: what the unit tests share. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "unweave.h"

/* These fail the test if the model does not load. The name's extension picks the language. */
uw_model *load_text(const char *name, const char *text);
/* `path` is from the project's root; `defines` ends with NULL. */
uw_model *load_file(const char *path, const char *const *defines);

/* These fail the test if they get no result. */
uw_check_result *check(const uw_model *model, uw_check_options options);
uw_run_result *run(const uw_model *model, uw_run_options options);

#endif
