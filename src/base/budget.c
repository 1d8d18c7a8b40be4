#include "base/budget.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

bool uw_budget_charge(uw_budget *budget, size_t size) {
    uint64_t used = atomic_load(&budget->used);
    do {
        if (size > budget->limit - used)
            return false;
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used + size));
    return true;
}

void uw_budget_refund(uw_budget *budget, size_t size) {
    atomic_fetch_sub(&budget->used, size);
}

void *uw_pages_new(uw_budget *budget, size_t size) {
    if (!uw_budget_charge(budget, size))
        return NULL;
    /* Only aligned stretches can be huge pages, so ask for more and trim. */
    size_t slack = size >= HUGE_PAGE && size % (size_t)getpagesize() == 0 ? HUGE_PAGE : 0;
    char *pages = mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        uw_budget_refund(budget, size);
        return NULL;
    }
    if (slack) {
        size_t before = (HUGE_PAGE - (uintptr_t)pages % HUGE_PAGE) % HUGE_PAGE;
        if (before)
            munmap(pages, before);
        pages += before;
        munmap(pages + size, slack - before);
#ifdef MADV_HUGEPAGE
        madvise(pages, size, MADV_HUGEPAGE);
#endif
    }
    return pages;
}

void uw_pages_free(uw_budget *budget, void *pages, size_t size) {
    if (pages) {
        munmap(pages, size);
        uw_budget_refund(budget, size);
    }
}

bool uw_buffer_grow(uw_budget *budget, void *items, size_t *capacity, size_t wanted, size_t size) {
    size_t larger = wanted > *capacity * 2 ? wanted : *capacity * 2 + !*capacity;
    if (larger > SIZE_MAX / 2 / size || !uw_budget_charge(budget, larger * size))
        return false;
    char *new =
        aligned_alloc(UW_CACHE_LINE, (larger * size + UW_CACHE_LINE - 1) / UW_CACHE_LINE * UW_CACHE_LINE);
    if (!new) {
        uw_budget_refund(budget, larger * size);
        return false;
    }
    char *old = NULL;
    memcpy(&old, items, sizeof old);
    size_t kept = *capacity * size;
    if (old)
        memcpy(new, old, kept);
    memset(new + kept, 0, larger * size - kept);
    uw_buffer_free(budget, items, capacity, size);
    memcpy(items, &new, sizeof new);
    *capacity = larger;
    return true;
}

void uw_buffer_free(uw_budget *budget, void *items, size_t *capacity, size_t size) {
    void *old = NULL;
    memcpy(&old, items, sizeof old);
    free(old);
    if (*capacity)
        uw_budget_refund(budget, *capacity * size);
    memset(items, 0, sizeof old);
    *capacity = 0;
}
