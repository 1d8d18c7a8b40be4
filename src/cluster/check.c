/* uw_check: which way to search. On a cluster every rank checks the same properties, and they make each
 * search together. */
#include "search/check.h"

#include <unistd.h>

#include "base/hash.h"
#include "base/host.h"
#include "cluster/convoy.h"
#include "cluster/swarm.h"
#include "lossy/lossy.h"
#include "search/checker.h"

static const double usual_swarm_time = 60;

typedef struct {
    uw_check_options options;
    uw_diagnostics *diagnostics;
    uw_checkpoint checkpoint;
    bool is_over; /* some rank makes no more searches */
} mission;

static bool is_lossy(const uw_check_options *options) {
    return options->swarm || options->store == UW_STORE_BITSTATE || options->store == UW_STORE_HASHCOMPACT;
}

/* What a rank is about to do. */
typedef struct {
    uint64_t task; /* a hash */
    bool searches, is_cancelled;
} intention;

/* One rank's time may be up before another's. Returns whether all are about to make this search. */
static bool call_roll(mission *m, intention mine, uw_limit *limit) {
    uw_cluster *cluster = m->options.cluster;
    const intention *each = m->is_over ? NULL : uw_gather(cluster, &mine, sizeof mine, UW_AT_LEISURE);
    bool is_same = true;
    m->is_over = !each;
    for (unsigned rank = 0; each && rank < uw_rank_count(cluster); rank++) {
        m->is_over |= !each[rank].searches;
        is_same &= each[rank].task == mine.task;
        *limit = each[rank].is_cancelled ? UW_LIMIT_CANCELLED : *limit;
    }
    if (!m->is_over && !is_same)
        uw_file_error(m->diagnostics, NULL,
                      "the ranks do not all have the same model, options and version of unweave; to let each "
                      "work alone, add --no-mpi");
    m->is_over |= !is_same;
    return !m->is_over;
}

static uint64_t describe_task(const mission *m, const uw_checker *c) {
    const uw_check_options *options = &m->options;
    uw_identity identity = uw_identify(&c->search, options);
    const uint64_t parts[] = {identity.model,   identity.options,
                              identity.program, uw_hash(c->property->name, strlen(c->property->name)),
                              options->swarm,   options->checkpoint != NULL};
    return uw_hash(parts, sizeof parts);
}

static void search_lossily(const mission *m, uw_checker *c) {
    uw_estimate *estimate = UW_NEW(c->arena, uw_estimate);
    if (m->options.swarm) {
        uw_run_swarm(&c->search, m->options.cluster, estimate);
    } else {
        uw_run_lossy(&c->search, m->options.seed, estimate, NULL);
        uw_seek_shorter_path(&c->search);
    }
    c->property->estimate = estimate;
}

static bool search_exactly(mission *m, uw_checker *c) {
    uw_search *search = &c->search;
    uw_checkpoint *checkpoint = m->options.checkpoint && !search->claim ? &m->checkpoint : NULL;
    if (!checkpoint && !m->options.cluster) {
        uw_run_search(search);
        return true;
    }
    if (checkpoint && (!uw_checkpoint_begin(checkpoint, search) || search->needed))
        return search->needed != NULL;
    bool is_fine = uw_run_convoy(search, m->options.cluster, checkpoint, &c->result->traffic);
    if (checkpoint)
        uw_checkpoint_end(checkpoint, search);
    return is_fine;
}

static void search(void *context, uw_checker *c) {
    mission *m = context;
    if (c->search.takes_any_finding) { /* It is short, and only for advice. */
        uw_run_search(&c->search);
        return;
    }
    if (!call_roll(m, (intention){describe_task(m, c), true, false}, &c->search.limit))
        return;
    if (is_lossy(&m->options))
        search_lossily(m, c);
    else
        m->is_over = !search_exactly(m, c);
    c->is_cancelled |= m->is_over || (c->search.limit == UW_LIMIT_CANCELLED && !c->search.needed);
}

/* ---- Before and after ---- */

static const char *conflict_in(const uw_check_options *options) {
    if (options->swarm && (options->store == UW_STORE_PACKED || options->store == UW_STORE_TREE))
        return "a swarm keeps only hashes, so its store is bitstate or hashcompact";
    if (options->resume && !options->checkpoint)
        return "--resume needs the file to go on from: add --checkpoint PATH";
    if (options->checkpoint && !*options->checkpoint)
        return "--checkpoint needs the name of a file";
    if (options->checkpoint && is_lossy(options))
        return "only an exhaustive search can be saved, so --checkpoint does not go with --swarm or a lossy "
               "store";
    if (options->outcomes && (is_lossy(options) || options->checkpoint || options->cluster))
        return "--outcomes needs the usual search: on one machine, with an exact store and no checkpoint";
    if (options->cluster && is_lossy(options) && !options->swarm)
        return "a lossy store is one machine's; across ranks, add --swarm";
    return NULL;
}

/* Ranks on one machine share its memory, and its cores unless the launcher has dealt them out. */
static void fill_in_defaults(uw_check_options *options) {
    if (options->swarm && options->timeout == 0)
        options->timeout = usual_swarm_time;
    if (!options->cluster)
        return;
    unsigned neighbours = options->cluster->network->neighbours;
    long share = sysconf(_SC_NPROCESSORS_ONLN) / neighbours;
    if (!options->threads)
        options->threads = share < 1 ? 1 : share < uw_core_count() ? (unsigned)share : uw_core_count();
    if (!options->memory)
        options->memory = uw_default_memory(options->threads, neighbours);
}

static uw_method choose_method(mission *m) {
    uw_method method = {.search = search, .context = m, .shares_time = m->options.swarm};
    if (is_lossy(&m->options)) {
        method.no_cycles =
            "It needs a search for cycles, which a lossy store does not allow. Check it with an "
            "exact store.";
        method.no_blocks =
            "It compares whole states, which a lossy store does not keep. Check it with an exact "
            "store.";
    } else if (m->options.cluster) {
        method.no_cycles = "It needs a search for cycles, which is not shared among ranks. Check it on one "
                           "machine, without mpirun.";
        method.no_blocks = "Its search is not shared among ranks. Check it on one machine, without mpirun.";
    }
    return method;
}

static void finish(mission *m, uw_check_result *result) {
    const uw_check_options *options = &m->options;
    bool is_cut_short = false;
    for (const uw_property_result *p = result->properties; p < result->properties + result->property_count;
         p++)
        is_cut_short |=
            p->verdict == UW_INCOMPLETE && (p->limit == UW_LIMIT_TIME || p->limit == UW_LIMIT_CANCELLED);
    if (m->checkpoint.has_looked && result->properties[0].verdict != UW_INCOMPLETE && !is_cut_short)
        uw_checkpoint_remove(&m->checkpoint);
    if (options->checkpoint && !m->checkpoint.has_looked)
        uw_warning(m->diagnostics, (uw_position){0},
                   "only the search for safety is saved, so there is no checkpoint");
    result->resumed_states = m->checkpoint.resumed_states;
    result->saved_states = m->checkpoint.edition.states;
    result->traffic.ranks = options->cluster ? uw_rank_count(options->cluster) : 0;
    if (is_lossy(options))
        result->store = options->store == UW_STORE_HASHCOMPACT ? UW_STORE_HASHCOMPACT : UW_STORE_BITSTATE;
}

uw_check_result *uw_check(const uw_model *model, const uw_check_options *options,
                          uw_diagnostics *diagnostics) {
    mission m = {.options = *options, .diagnostics = diagnostics};
    if (m.options.cluster && uw_rank_count(m.options.cluster) == 1 &&
        (is_lossy(options) || options->outcomes))
        m.options.cluster = NULL;
    uw_cluster *cluster = m.options.cluster;
    const char *conflict = conflict_in(&m.options);
    if (!conflict && !is_lossy(options) && !options->checkpoint && !cluster)
        return uw_check_sliced(model, options, diagnostics);
    if (conflict)
        uw_file_error(diagnostics, NULL, "%s", conflict);
    fill_in_defaults(&m.options);
    m.checkpoint.options = &m.options;
    m.checkpoint.cluster = cluster;
    m.checkpoint.diagnostics = diagnostics;
    uw_method method = choose_method(&m);
    uw_check_result *result = conflict ? NULL : uw_check_by(model, &m.options, &method, diagnostics);
    call_roll(&m, (intention){.is_cancelled = result && result->limit == UW_LIMIT_CANCELLED}, &(uw_limit){0});
    if (cluster && cluster->is_lost) {
        uw_file_error(diagnostics, NULL, "another rank has stopped answering, so the search has no result");
        uw_check_result_free(result);
        result = NULL;
    }
    if (result)
        finish(&m, result);
    uw_checkpoint_free(&m.checkpoint);
    return result;
}
