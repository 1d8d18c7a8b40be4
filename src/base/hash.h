/* hash.h: XXH3, compiled into one file so that the others need not parse it. */
#ifndef UW_HASH_H
#define UW_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t uw_hash(const void *bytes, size_t size);

#endif
