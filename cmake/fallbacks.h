/* fallbacks.h: what we use of glibc's own, for other C libraries. cmake/portable.cmake puts it before every
 * source, so the system's headers come first, and then it does not matter which of these they declare. */
#ifndef UW_FALLBACKS_H
#define UW_FALLBACKS_H

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static inline void *uw_copy_to_end(void *to, const void *from, size_t size) {
    return (char *)memcpy(to, from, size) + size;
}

#undef mempcpy
#undef fputs_unlocked
#undef fwrite_unlocked
#undef ferror_unlocked
#define mempcpy uw_copy_to_end
#define fputs_unlocked fputs
#define fwrite_unlocked fwrite
#define ferror_unlocked ferror

/* The sources ask for each of these before they use what it stands for. */
#ifdef UW_PORTABLE
#undef __SSE2__
#undef __SIZEOF_INT128__
#undef CPU_COUNT
#undef MADV_HUGEPAGE
#endif

#endif
