#include "search/worker.h"

static bool hire(uw_team *team, bool lists_successors) {
    uw_search *search = team->search;
    const uw_claim *claim = search->claim;
    uw_worker *w = &team->workers.items[team->workers.count];
    w->team = team;
    w->hand = (uw_hand){.index = (unsigned)team->workers.count++, .writer.store = &team->store};
    w->hand.writer.ids = lists_successors || (claim && claim->has_cycles) ? w->ids : NULL;
    w->expander = (uw_expander){.machine = &w->machine, .watches_loops = claim && claim->has_cycles};
    w->product = (uw_product){.expander = &w->expander,
                              .threads = &team->threads,
                              .fair = search->options->fair,
                              .reader = {.claim = claim, .machine = &w->machine}};
    if (!uw_machine_init(&w->machine, search->program, search->budget))
        return false;
    uw_reducer_init(&w->reducer, search->reduction, &w->expander);
    w->product.reducer = w->reducer.orders ? &w->reducer : NULL;
    w->machine.observer = (uw_observer){.keep_going = uw_worker_keeps_going, .context = w};
    return true;
}

static bool store_first_state(uw_team *team) {
    uw_search *search = team->search;
    uw_worker *first = team->workers.items;
    uw_machine *m = &first->machine;
    if (!uw_machine_start(m)) {
        search->verdict = uw_fault_verdict(m->fault.kind);
        search->limit = UW_LIMIT_NONE;
        if (!uw_fault_is_error(m->fault.kind))
            uw_note_fault(search, m);
        return false;
    }
    uw_forget(m);
    if (!uw_store_init(&team->store, search->budget, search->threads, search->options->store))
        return false;
    for (size_t i = 0; i < team->workers.count; i++)
        if (!uw_writer_start(&team->workers.items[i].hand.writer, m->state.items, m->state.count))
            return false;
    bool stored = uw_writer_add_first(&first->hand.writer);
    first->hand.transitions++; /* Spin counts the way in. */
    uw_frontier_report(&team->frontier, &first->hand);
    return stored && !uw_frontier_is_stopped(&team->frontier);
}

bool uw_team_start(uw_team *team, uw_search *search) {
    team->search = search;
    team->store.budget = team->graph.budget = search->budget;
    team->lock = team->graph.lock = team->threads.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    search->verdict = UW_INCOMPLETE;
    search->limit = UW_LIMIT_MEMORY;
    uw_frontier_init(&team->frontier, &team->store, search->threads);
    if (!UW_RESERVE(search->budget, team->workers, search->threads))
        return false;
    while (team->workers.count < search->threads)
        if (!hire(team, team->descents.items != NULL))
            return false;
    return store_first_state(team);
}

bool uw_team_seek_cycle(uw_team *team, uw_crew *crew) {
    if (!uw_find_cycle(&team->graph, uw_store_id_bound(&team->store), crew, &team->cycles))
        return false;
    if (team->cycles.count)
        team->verdict = UW_CYCLE;
    return true;
}

static void add_taken(uint8_t *taken, size_t edges, const uw_machine *m) {
    for (size_t edge = 0; edge < edges && edge < m->taken.capacity; edge++)
        taken[edge] |= m->taken.items[edge];
}

void uw_team_add_taken(const uw_team *team, uint8_t *taken) {
    size_t edges = team->search->program->model->edges.count;
    for (size_t i = 0; i < team->workers.count; i++) {
        add_taken(taken, edges, &team->workers.items[i].machine);
        add_taken(taken, edges, &team->workers.items[i].recall.memo.machine);
    }
}

static void dismiss(uw_search *search, uw_worker *w) {
    if (w->expander.watches_loops && w->expander.endless)
        search->endless = w->expander.endless;
    UW_RELEASE(search->budget, w->sheet.bytes);
    UW_RELEASE(search->budget, w->successors);
    uw_product_free(&w->product);
    uw_reducer_free(&w->reducer);
    uw_writer_free(&w->hand.writer);
    uw_expander_free(&w->expander);
    uw_memo_free(&w->recall.memo);
    uw_native_free(&w->gear.native);
    uw_machine_free(&w->machine);
}

void uw_team_free(uw_team *team) {
    uw_budget *budget = team->search->budget;
    if (team->search->taken)
        uw_team_add_taken(team, team->search->taken);
    for (size_t i = 0; i < team->workers.count; i++)
        dismiss(team->search, &team->workers.items[i]);
    UW_RELEASE(budget, team->workers);
    UW_RELEASE(budget, team->descents);
    UW_RELEASE(budget, team->cycles.hops);
    UW_RELEASE(budget, team->probe_path.decisions);
    uw_byte_set_free(budget, &team->threads.positions);
    team->search->went_to_tree = team->store.coding.tree != NULL;
    uw_engine_close(&team->engine);
    uw_graph_free(&team->graph);
    uw_frontier_free(&team->frontier);
    uw_store_free(&team->store);
}
