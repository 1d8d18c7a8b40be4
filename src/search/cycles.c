#include "search/cycles.h"

enum {
    SHEETS_AT_A_TIME = 8,
    NODES_AT_A_TIME = 4096,
    /* A sweep is about this much cheaper for a node than splitting is, so it must remove one in so many. */
    SWEEP_ADVANTAGE = 24,
    REJECTED = 1 /* a root's flag, once the components are known */
};

typedef struct seeker seeker;

struct seeker {
    uw_core core;
    size_t group_count;
    void (*on_sheet)(seeker *s, uw_filed_sheet *sheet);
    void (*on_nodes)(seeker *s, uint32_t first, uint32_t end);
    uint32_t word; /* of the debts being weighed */
    _Atomic size_t taken;
    _Atomic size_t swept, removed;
};

/* ---- Sharing out the work ---- */

/* The latest first: most edges lead to later states, so one sweep can remove a long chain. */
static void work_on_sheets(void *context, unsigned member) {
    seeker *s = context;
    uw_graph *graph = s->core.graph;
    for (size_t first = 0; (first = atomic_fetch_add(&s->taken, SHEETS_AT_A_TIME)) < graph->sheets.count &&
                           uw_crew_goes_on(s->core.crew, member);)
        for (size_t i = first; i < first + SHEETS_AT_A_TIME && i < graph->sheets.count; i++)
            s->on_sheet(s, &graph->sheets.items[graph->sheets.count - 1 - i]);
}

static void work_on_nodes(void *context, unsigned member) {
    seeker *s = context;
    size_t count = s->core.count;
    for (size_t first = 0; (first = atomic_fetch_add(&s->taken, NODES_AT_A_TIME)) < count &&
                           uw_crew_goes_on(s->core.crew, member);)
        s->on_nodes(s, (uint32_t)first,
                    (uint32_t)(first + NODES_AT_A_TIME < count ? first + NODES_AT_A_TIME : count));
}

static bool for_each_sheet(seeker *s, void (*on_sheet)(seeker *s, uw_filed_sheet *sheet)) {
    s->on_sheet = on_sheet;
    s->taken = 0;
    uw_crew_run(s->core.crew, work_on_sheets, s);
    return !s->core.crew->stopped;
}

static bool for_all_nodes(seeker *s, void (*on_nodes)(seeker *s, uint32_t first, uint32_t end)) {
    s->on_nodes = on_nodes;
    s->taken = 0;
    uw_crew_run(s->core.crew, work_on_nodes, s);
    return !s->core.crew->stopped;
}

/* ---- Sweeping ---- */

static const uint8_t *after(const uint8_t *record) {
    uw_graph_node node = uw_node_at(record);
    return uw_edge_at(node, node.count);
}

static void admit(seeker *s, uw_filed_sheet *sheet) {
    const uint8_t *at = sheet->nodes;
    uint32_t members = 0;
    for (uint32_t i = 0; i < sheet->count; i++) {
        uint32_t id = uw_node_at(at).id;
        members |= 1U << id % 32;
        at = after(at);
        if (i + 1 == sheet->count || uw_node_at(at).id / 32 != id / 32) {
            atomic_fetch_or_explicit(&s->core.groups[id / 32].members, members, memory_order_relaxed);
            members = 0;
        }
    }
    sheet->live = sheet->count;
}

static bool leads_on(const uw_core *core, uw_graph_node node) {
    for (uint32_t edge = 0; edge < node.count; edge++)
        if (uw_is_in_core(core, uw_edge_target(node, edge)))
            return true;
    return false;
}

/* A removal that is seen late only leaves a node for the next sweep. */
static void sweep(seeker *s, uw_filed_sheet *sheet) {
    const uint8_t *records[UW_SHEET_NODES];
    uint32_t count = 0;
    uint32_t removed = 0;
    for (const uint8_t *at = sheet->nodes; count < sheet->live; at = after(at)) {
        records[count] = at;
        count += uw_is_in_core(&s->core, uw_node_at(at).id);
    }
    while (count-- > 0) {
        uw_graph_node node = uw_node_at(records[count]);
        if (!leads_on(&s->core, node)) {
            atomic_fetch_and_explicit(&s->core.groups[node.id / 32].members, ~(1U << node.id % 32),
                                      memory_order_relaxed);
            removed++;
        }
    }
    if (sheet->live) {
        s->swept += sheet->count;
        s->removed += removed;
    }
    sheet->live -= removed;
}

static bool sweep_while_it_pays(seeker *s) {
    s->core.count = s->core.graph->nodes;
    do {
        s->swept = 0;
        s->removed = 0;
        if (!for_each_sheet(s, sweep))
            return false;
        s->core.count -= s->removed;
    } while (s->core.count && s->removed * SWEEP_ADVANTAGE > s->swept);
    return true;
}

/* ---- The core ---- */

static void enter_nodes(seeker *s, uw_filed_sheet *sheet) {
    const uint8_t *at = sheet->nodes;
    for (uint32_t entered = 0; entered < sheet->live; at = after(at)) {
        uint32_t number = uw_core_number(&s->core, uw_node_at(at).id);
        if (number == UW_OUTSIDE)
            continue;
        s->core.records[number] = at;
        atomic_store_explicit(&s->core.nodes[number].parent, number, memory_order_relaxed);
        atomic_store_explicit(&s->core.nodes[number].spare, number, memory_order_relaxed);
        entered++;
    }
}

static void number_nodes(seeker *s) {
    uint32_t before = 0;
    for (uw_id_group *group = s->core.groups; group < s->core.groups + s->group_count; group++) {
        group->before = before;
        before += uw_count_bits(group->members);
    }
}

/* From here on every parent is a root, and a root's `spare` has the debts that are on all of its edges. */
static void start_weighing(seeker *s, uint32_t first, uint32_t end) {
    for (uint32_t number = first; number < end; number++) {
        uw_core_node *node = &s->core.nodes[number];
        uint32_t root = number;
        for (uint32_t parent = 0;
             (parent = atomic_load_explicit(&s->core.nodes[root].parent, memory_order_relaxed)) != root;)
            root = parent;
        bool is_rejected = s->word > 0 && (node->flags || node->spare);
        atomic_store_explicit(&node->parent, root, memory_order_relaxed);
        atomic_store_explicit(&node->flags, is_rejected ? REJECTED : 0, memory_order_relaxed);
        atomic_store_explicit(&node->spare, UINT32_MAX, memory_order_relaxed);
    }
}

static void weigh(seeker *s, uint32_t first, uint32_t end) {
    const uw_core *core = &s->core;
    for (uint32_t number = first; number < end; number++) {
        uint32_t root = core->nodes[number].parent;
        uw_graph_node node = uw_node_at(core->records[number]);
        uint32_t before = core->nodes[root].spare;
        uint32_t owed = before;
        for (uint32_t edge = 0; edge < node.count; edge++) {
            uint32_t debts = uw_edge_debts(node, edge, s->word);
            uint32_t target = owed & ~debts ? uw_core_number(core, uw_edge_target(node, edge)) : UW_OUTSIDE;
            if (target != UW_OUTSIDE && core->nodes[target].parent == root)
                owed &= debts;
        }
        if (owed != before)
            atomic_fetch_and_explicit(&core->nodes[root].spare, owed, memory_order_relaxed);
    }
}

static bool search_core(seeker *s, uw_cycles *found) {
    uw_core *core = &s->core;
    number_nodes(s);
    if (!for_each_sheet(s, enter_nodes) || !uw_split_components(core))
        return false;
    for (s->word = 0; s->word == 0 || 4 * s->word < core->graph->widest; s->word++)
        if (!for_all_nodes(s, start_weighing) || !for_all_nodes(s, weigh))
            return false;
    return uw_tour_components(core, found);
}

bool uw_find_cycle(uw_graph *graph, size_t id_limit, uw_crew *crew, uw_cycles *found) {
    found->count = found->hops.count = 0;
    if (!graph->nodes)
        return true;
    seeker s = {.core = {.graph = graph, .crew = crew}, .group_count = id_limit / 32 + 1};
    uw_core *core = &s.core;
    size_t groups_size = uw_page_size_for(s.group_count * sizeof *core->groups);
    core->groups = uw_pages_new(graph->budget, groups_size);
    bool is_done = core->groups && for_each_sheet(&s, admit) && sweep_while_it_pays(&s);
    if (is_done && core->count) {
        size_t size = uw_page_size_for(core->count * (sizeof *core->records + sizeof *core->nodes));
        core->records = uw_pages_new(graph->budget, size);
        core->nodes = core->records ? (uw_core_node *)(core->records + core->count) : NULL;
        is_done = core->records && search_core(&s, found);
        uw_pages_free(graph->budget, (void *)core->records, size);
    }
    uw_pages_free(graph->budget, core->groups, groups_size);
    return is_done;
}
