#include "cluster/cluster.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

#include "base/diagnostics.h"
#include "base/module.h"

/* ---- Joining ---- */

/* How many processes a launcher says that it has started: Open MPI's, MPICH's, or Slurm's with PMIx. */
static long launched_ranks(void) {
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    size = size ? size : getenv("PMI_SIZE");
    size = size || !getenv("PMIX_RANK") ? size : getenv("SLURM_STEP_NUM_TASKS");
    return size ? strtol(size, NULL, 10) : 0;
}

uw_cluster *uw_cluster_new(uw_network *network) {
    uw_cluster *cluster = malloc(sizeof *cluster);
    uint8_t *gathered = cluster ? calloc(network->ranks, UW_MOST_GATHERED) : NULL;
    if (!gathered) {
        free(cluster);
        network->leave(network, false);
        return NULL;
    }
    *cluster = (uw_cluster){
        .network = network, .lock = PTHREAD_MUTEX_INITIALIZER, .gathered = gathered, .patience = 1};
    return cluster;
}

bool uw_cluster_join(uw_cluster **cluster, uw_diagnostics *diagnostics) {
    long launched = launched_ranks();
    /* MPI's own plug-ins need its symbols to be global. */
    void *module = launched > 0 ? uw_open_module("unweave-mpi.so", RTLD_NOW | RTLD_GLOBAL) : NULL;
    void *symbol = module ? dlsym(module, UW_JOIN_NETWORK) : NULL;
    *cluster = NULL;
    if (!symbol && launched > 1)
        uw_file_error(diagnostics, NULL,
                      "this is one of %ld ranks, but the module for MPI cannot be loaded (%s); install the "
                      "package unweave-mpi, or build again with Open MPI installed, or add --no-mpi",
                      launched, dlerror());
    if (!symbol)
        return launched <= 1;
    uw_network *(*join)(void) = NULL;
    memcpy(&join, &symbol, sizeof join);
    uw_network *network = join();
    if (!network || network->ranks != launched || network->ranks > UW_MOST_RANKS) {
        uw_file_error(diagnostics, NULL,
                      "MPI cannot join these %ld processes in one job; it must allow threads and be the "
                      "launcher's own, and there may be at most %d ranks",
                      launched, UW_MOST_RANKS);
        if (network)
            network->leave(network, true);
        return false;
    }
    *cluster = uw_cluster_new(network);
    if (!*cluster)
        uw_out_of_memory(diagnostics);
    return *cluster != NULL;
}

unsigned uw_cluster_rank(const uw_cluster *cluster) {
    return cluster ? cluster->network->rank : 0;
}

void uw_cluster_leave(uw_cluster *cluster) {
    if (cluster) {
        cluster->network->leave(cluster->network, uw_all_agree(cluster, true));
        free(cluster->gathered);
    }
    free(cluster);
}

/* ---- Together ---- */

double uw_nap(unsigned *naps) {
    enum { YIELDS = 32, NANOSECONDS = 20000, LONGEST = 50 };
    if (*naps < YIELDS + LONGEST)
        ++*naps;
    if (*naps <= YIELDS) {
        sched_yield();
        return 0;
    }
    struct timespec length = {.tv_nsec = (long)(*naps - YIELDS) * NANOSECONDS};
    nanosleep(&length, NULL);
    return (double)length.tv_nsec * 1e-9;
}

bool uw_lose_cluster(uw_cluster *cluster) {
    if (cluster)
        cluster->is_lost = true;
    return false;
}

/* Called with the lock held, and releases it. It counts naps, not the clock, so a job may be suspended. */
static bool await(uw_cluster *cluster, unsigned seconds) {
    unsigned naps = 0;
    double waited = 0;
    while (!cluster->network->is_done(cluster->network)) {
        pthread_mutex_unlock(&cluster->lock);
        waited += uw_nap(&naps);
        if (waited > seconds * cluster->patience)
            return uw_lose_cluster(cluster);
        pthread_mutex_lock(&cluster->lock);
    }
    pthread_mutex_unlock(&cluster->lock);
    return true;
}

const void *uw_gather(uw_cluster *cluster, const void *mine, size_t size, unsigned seconds) {
    if (!cluster || cluster->is_lost)
        return cluster ? NULL : mine;
    pthread_mutex_lock(&cluster->lock);
    cluster->network->begin_gather(cluster->network, mine, cluster->gathered, size);
    return await(cluster, seconds) ? cluster->gathered : NULL;
}

bool uw_cluster_all_succeed(uw_cluster *cluster, bool has_failed, bool *is_first) {
    const bool *failures = uw_gather(cluster, &has_failed, sizeof has_failed, UW_AT_LEISURE);
    unsigned first = 0;
    while (failures && first < uw_rank_count(cluster) && !failures[first])
        first++;
    *is_first = failures ? first == uw_cluster_rank(cluster) : has_failed;
    return failures && first == uw_rank_count(cluster);
}

bool uw_all_agree(uw_cluster *cluster, bool mine) {
    bool is_first = false;
    return uw_cluster_all_succeed(cluster, !mine, &is_first);
}

bool uw_merge_bytes(uw_cluster *cluster, uint8_t *bytes, size_t size) {
    for (size_t at = 0; cluster && at < size; at += UW_MOST_GATHERED) {
        size_t piece = size - at < UW_MOST_GATHERED ? size - at : UW_MOST_GATHERED;
        const uint8_t *all = uw_gather(cluster, bytes + at, piece, UW_AT_LEISURE);
        if (!all)
            return false;
        for (size_t i = 0; i < piece * uw_rank_count(cluster); i++)
            bytes[at + i % piece] = all[i] > bytes[at + i % piece] ? all[i] : bytes[at + i % piece];
    }
    return true;
}

bool uw_broadcast(uw_cluster *cluster, unsigned from, void *bytes, size_t size) {
    enum { LARGEST = 1 << 30 };
    for (size_t at = 0; cluster && at < size && !cluster->is_lost; at += LARGEST) {
        pthread_mutex_lock(&cluster->lock);
        cluster->network->begin_broadcast(cluster->network, from, (uint8_t *)bytes + at,
                                          size - at < LARGEST ? size - at : LARGEST);
        await(cluster, UW_AT_LEISURE);
    }
    return !cluster || !cluster->is_lost;
}
