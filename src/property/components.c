/* The path-based method of Dijkstra and Gabow, without recursion. */
#include "property/components.h"

#define OPEN UINT32_MAX

typedef UW_LIST(uint32_t) stack;

typedef struct {
    uw_arena *arena;
    uw_links links;
    uint32_t *next_link; /* by node */
    uint32_t *heights;   /* by node: its place in `open` plus one, or 0 before it is met */
    stack path, open, roots;
    uw_components found;
} finder;

static uint32_t top(stack s) {
    return s.items[s.count - 1];
}

static void enter(finder *f, uint32_t node) {
    UW_PUSH(f->arena, f->path, node);
    UW_PUSH(f->arena, f->open, node);
    UW_PUSH(f->arena, f->roots, f->open.count);
    f->heights[node] = f->open.count;
    f->found.of[node] = OPEN;
}

static void leave(finder *f, uint32_t node) {
    f->path.count--;
    if (top(f->roots) != f->heights[node])
        return;
    f->roots.count--;
    while (f->open.count >= f->heights[node])
        f->found.of[f->open.items[--f->open.count]] = f->found.count;
    f->found.count++;
}

static void explore(finder *f, uint32_t start) {
    for (enter(f, start); f->path.count;) {
        uint32_t node = top(f->path);
        uint32_t link = f->next_link[node]++;
        if (link >= f->links.count || f->links.items[link].from != node) {
            leave(f, node);
            continue;
        }
        uint32_t to = f->links.items[link].to;
        if (!f->heights[to])
            enter(f, to);
        while (f->found.of[to] == OPEN && top(f->roots) > f->heights[to])
            f->roots.count--;
    }
}

uw_components uw_find_components(uw_arena *arena, uint32_t nodes, uw_links links) {
    finder f = {.arena = arena,
                .links = links,
                .next_link = UW_NEW_ARRAY(arena, uint32_t, nodes),
                .heights = UW_NEW_ARRAY(arena, uint32_t, nodes),
                .found.of = UW_NEW_ARRAY(arena, uint32_t, nodes)};
    for (uint32_t i = links.count; i-- > 0;)
        f.next_link[links.items[i].from] = i;
    for (uint32_t node = 0; node < nodes; node++)
        if (!f.heights[node])
            explore(&f, node);
    uint64_t *paid = UW_NEW_ARRAY(arena, uint64_t, f.found.count);
    f.found.accepts = UW_NEW_ARRAY(arena, bool, f.found.count);
    UW_EACH (link, links) {
        uint32_t component = f.found.of[link->from];
        if (component == f.found.of[link->to]) {
            paid[component] |= ~link->owed;
            f.found.accepts[component] = paid[component] == UINT64_MAX;
        }
    }
    return f.found;
}
