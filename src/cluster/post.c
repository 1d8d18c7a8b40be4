#include "cluster/post.h"

#include <stdlib.h>

enum {
    LARGEST_PARCEL = 32 << 10,
    SMALLEST_PARCEL = 8 << 10,
    PARCELS_IN_HAND = 2 << 20, /* bytes, for one courier */
    LEAST_UNDER_WAY = 64,
    CHUNKS_PER_PARCEL = 8, /* for each thread of each rank */
    MOST_SPAN = 4096,
    BYTES_PER_BIT = 32 /* in a full parcel, at least; so that its list of bits is a small part */
};

/* Then come the sender's bits, and the records. */
typedef struct {
    uint32_t first_chunk, span, bit_count;
} parcel_header;

struct uw_parcel {
    uw_parcel *next;
    uw_bytes bytes;
};

static bool run_out(uw_courier *c) {
    uw_frontier_stop(&c->worker->team->frontier, UW_LIMIT_MEMORY);
    return false;
}

/* ---- With the cluster's lock held ---- */

static void keep_spare(uw_post *post, uw_parcel *parcel) {
    parcel->next = post->spares;
    post->spares = parcel;
}

static void reclaim(uw_post *post) {
    uw_network *network = post->cluster->network;
    for (uw_parcel *parcel = NULL; (parcel = network->reclaim(network)); post->under_way--)
        keep_spare(post, parcel);
}

/* ---- Sending ---- */

static __attribute__((noinline)) bool begin_parcel(uw_courier *c, uw_outbox *box) {
    uw_post *post = c->post;
    const uw_packer *packer = &c->worker->hand.writer.packer;
    size_t words = packer->base_record.count;
    pthread_mutex_lock(&post->cluster->lock);
    box->parcel = post->spares;
    post->spares = box->parcel ? box->parcel->next : NULL;
    pthread_mutex_unlock(&post->cluster->lock);
    box->parcel = box->parcel ? box->parcel : calloc(1, sizeof *box->parcel);
    if (!box->parcel ||
        !UW_RESERVE(post->budget, box->parcel->bytes, c->parcel_size + uw_longest_record(words)) ||
        !UW_RESERVE(post->budget, box->last, words))
        return false;
    uw_bytes *bytes = &box->parcel->bytes;
    bytes->count = sizeof(parcel_header);
    uw_buffer_append(bytes->items, &bytes->count, packer->bits.items, packer->bits.count * sizeof(uint32_t),
                     1);
    memset(box->last.items, 0, words * sizeof(uint64_t));
    box->first_chunk = c->chunk;
    box->states = 0;
    post->begun++;
    return true;
}

static __attribute__((noinline)) bool send(uw_courier *c, unsigned to) {
    uw_post *post = c->post;
    uw_network *network = post->cluster->network;
    uw_outbox *box = &c->outboxes.items[to];
    const uw_bytes *bytes = &box->parcel->bytes;
    if (uw_frontier_is_stopped(&c->worker->team->frontier)) /* Memory may have run out as it was begun. */
        return false;
    parcel_header header = {box->first_chunk, box->last_chunk - box->first_chunk,
                            (uint32_t)c->owners.version.bits};
    memcpy(bytes->items, &header, sizeof header);
    pthread_mutex_lock(&post->cluster->lock);
    bool is_sent = network->send(network, to, bytes->items, bytes->count, box->parcel);
    if (is_sent) {
        post->under_way++;
        post->traffic.messages++;
        post->traffic.bytes += bytes->count;
        post->traffic.sent_states += box->states;
        box->parcel = NULL;
    }
    pthread_mutex_unlock(&post->cluster->lock);
    return is_sent;
}

/* Sends the parcels that were begun at least so many chunks ago. */
static bool send_older(uw_courier *c, uint32_t age) {
    for (unsigned to = 0; to < c->ranks; to++) {
        const uw_outbox *box = &c->outboxes.items[to];
        if (box->parcel && c->chunk - box->first_chunk >= age && !send(c, to))
            return run_out(c);
    }
    return true;
}

static inline __attribute__((always_inline)) bool pack(uw_courier *c, unsigned to, const uint64_t *record,
                                                       size_t words) {
    uw_outbox *box = &c->outboxes.items[to];
    if (!box->parcel && !begin_parcel(c, box))
        return false;
    uw_bytes *bytes = &box->parcel->bytes;
    bytes->count =
        (size_t)(uw_put_record(bytes->items + bytes->count, box->last.items, record, words) - bytes->items);
    box->last_chunk = c->chunk;
    box->states++;
    return bytes->count < c->parcel_size || send(c, to);
}

/* Sifting has dropped what was lately met, and so stored or sent. The first loop has no branch to mispredict.
 */
static inline __attribute__((always_inline)) bool sort_candidates(uw_courier *c, uw_inserter *in,
                                                                  size_t words) {
    struct {
        const uint64_t *record;
        unsigned owner;
    } foreign[UW_BATCH + 1];
    _Atomic uint32_t *slots = in->set->slots;
    const unsigned rank = c->rank;
    const unsigned ranks = c->ranks;
    size_t kept = 0;
    size_t count = in->candidate_count;
    for (size_t i = 0; i < count; i++) {
        uw_candidate candidate = in->candidates[kept] = in->candidates[i];
        unsigned owner = foreign[i - kept].owner = uw_owner_of(&c->owners, candidate.record, words, ranks);
        foreign[i - kept].record = candidate.record;
        __builtin_prefetch(&slots[candidate.at & -(uint32_t)(owner == rank)]);
        kept += owner == rank;
    }
    in->candidate_count = kept;
    for (size_t i = 0; i < count - kept; i++)
        if (!pack(c, foreign[i].owner, foreign[i].record, words))
            return false;
    return true;
}

/* Records that are to be folded are not sifted until they have been. */
static bool sort_batch(uw_courier *c, uw_store_writer *writer) {
    size_t words = writer->packer.base_record.count;
    const uint64_t *end = uw_next_in_batch(writer);
    writer->batched = 0;
    for (const uint64_t *record = writer->batch.items; record < end; record += words) {
        unsigned owner = uw_owner_of(&c->owners, record, words, c->ranks);
        if (owner != c->rank && !pack(c, owner, record, words))
            return false;
        memmove(uw_next_in_batch(writer), record, words * sizeof *record);
        writer->batched += owner == c->rank;
    }
    return true;
}

static bool sorts_out(void *courier) {
    uw_courier *c = courier;
    uw_store_writer *writer = &c->worker->hand.writer;
    size_t words = writer->packer.base_record.count;
    if (!writer->inserter.defers_fetching || !writer->batched) /* The first is a parcel's, so all ours. */
        return true;
    if (!uw_has_version(writer, c->owners.version) || !c->owners.keys.items) {
        if (!send_older(c, 0) || !uw_owners_catch_up(c->post->budget, &c->owners, writer))
            return false;
        c->parcel_size = uw_clamp(BYTES_PER_BIT * writer->packer.bits.count, c->post->parcel_size, SIZE_MAX);
    }
    if (writer->tree)
        return sort_batch(c, writer);
    uw_inserter_sift(&writer->inserter, writer->batch.items, writer->batched);
    return words == 1   ? sort_candidates(c, &writer->inserter, 1)
           : words == 2 ? sort_candidates(c, &writer->inserter, 2)
                        : sort_candidates(c, &writer->inserter, words);
}

/* ---- Receiving ---- */

/* Whether the inbox now holds a parcel. */
static bool fetch(uw_post *post, uw_bytes *inbox, unsigned *from, bool *is_short_of_memory) {
    uw_network *network = post->cluster->network;
    pthread_mutex_lock(&post->cluster->lock);
    reclaim(post);
    bool has_come = network->probe(network, from, &inbox->count);
    *is_short_of_memory = has_come && !UW_RESERVE(post->budget, *inbox, inbox->count);
    if (has_come && !*is_short_of_memory)
        network->receive(network, *from, inbox->items, inbox->count);
    pthread_mutex_unlock(&post->cluster->lock);
    return has_come && !*is_short_of_memory;
}

static bool store_parcel(uw_courier *c, unsigned from) {
    uw_worker *w = c->worker;
    uw_store_writer *writer = &w->hand.writer;
    parcel_header header;
    memcpy(&header, c->inbox.items, sizeof header);
    const uint32_t *bits = (const uint32_t *)(c->inbox.items + sizeof header);
    uw_unread in = {(const uint8_t *)(bits + header.bit_count), c->inbox.items + c->inbox.count};
    bool fine = uw_translator_begin(&c->translator, writer, bits, header.bit_count) || run_out(c);
    writer->inserter.defers_fetching = false;
    while (fine && in.at < in.end) {
        w->looks_in_chunk = 0;
        uw_translate_batch(&c->translator, &in, writer);
        fine = uw_flush(w) && (uw_translator_catch_up(&c->translator, writer) || run_out(c));
    }
    writer->inserter.defers_fetching = true;
    if (!fine)
        return false;
    uw_range in_hand = w->hand.parents;
    w->hand.parents = uw_origin_as_range((uw_origin){from, header.first_chunk, header.span});
    uw_frontier_report(&w->team->frontier, &w->hand);
    w->hand.parents = in_hand;
    c->post->stored++;
    return true;
}

/* Returns whether it stored any. */
static bool receive_all(uw_courier *c) {
    bool has_stored = false;
    bool is_short_of_memory = false;
    for (unsigned from = 0; !uw_frontier_is_stopped(&c->worker->team->frontier) &&
                            fetch(c->post, &c->inbox, &from, &is_short_of_memory) && store_parcel(c, from);)
        has_stored = true;
    return is_short_of_memory ? run_out(c) : has_stored;
}

/* ---- Couriers ---- */

static bool begin_chunk(uw_courier *c) {
    uw_post *post = c->post;
    pthread_mutex_lock(&post->cluster->lock);
    bool has_room = post->chunks.count < UINT32_MAX - MOST_SPAN &&
                    UW_RESERVE(post->budget, post->chunks, post->chunks.count + 1);
    c->chunk = (uint32_t)post->chunks.count;
    if (has_room)
        post->chunks.items[post->chunks.count++] = c->worker->hand.parents;
    pthread_mutex_unlock(&post->cluster->lock);
    if (!has_room || c->chunk < c->next_round)
        return has_room || run_out(c);
    c->next_round = c->chunk + post->longest_span / 2;
    return send_older(c, post->longest_span / 2);
}

bool uw_courier_work(uw_courier *courier) {
    uw_courier *c = courier;
    uw_worker *w = c->worker;
    uw_frontier *frontier = &w->team->frontier;
    bool has_chunk = w->hand.parents.count > 0;
    if (has_chunk && (c->ranks == 1 || begin_chunk(c)))
        uw_work_on_chunk(w);
    if (c->ranks == 1 || uw_frontier_is_stopped(frontier))
        return has_chunk;
    if (!has_chunk)
        return send_older(c, 0) && receive_all(c);
    uw_frontier_report(frontier, &w->hand);
    receive_all(c);
    for (unsigned naps = 0;
         c->post->under_way > c->post->most_under_way && uw_frontier_pause(frontier, &w->hand);) {
        w->last_look = 0; /* The probe earns no time while this waits. */
        if (!receive_all(c))
            uw_nap(&naps);
    }
    return true;
}

bool uw_courier_init(uw_courier *courier, uw_post *post, uw_worker *worker) {
    courier->post = post;
    courier->worker = worker;
    courier->rank = uw_cluster_rank(post->cluster);
    courier->ranks = uw_rank_count(post->cluster);
    worker->sorts_out = courier->ranks > 1 ? sorts_out : NULL;
    worker->hand.writer.inserter.defers_fetching = courier->ranks > 1;
    worker->courier = courier;
    return UW_RESERVE(post->budget, courier->outboxes, courier->ranks) && uw_load_stored(worker, 0);
}

void uw_courier_free(uw_courier *courier) {
    for (size_t i = 0; i < courier->outboxes.capacity; i++) {
        if (courier->outboxes.items[i].parcel)
            keep_spare(courier->post, courier->outboxes.items[i].parcel);
        UW_RELEASE(courier->post->budget, courier->outboxes.items[i].last);
    }
    UW_RELEASE(courier->post->budget, courier->outboxes);
    UW_RELEASE(courier->post->budget, courier->inbox);
    UW_RELEASE(courier->post->budget, courier->owners.keys);
    uw_translator_free(courier->post->budget, &courier->translator);
}

/* ---- The post ---- */

void uw_post_open(uw_post *post, uw_cluster *cluster, uw_team *team) {
    size_t pairs = uw_rank_count(cluster) * team->workers.count;
    post->cluster = cluster;
    post->budget = team->search->budget;
    post->parcel_size = uw_clamp(PARCELS_IN_HAND / uw_rank_count(cluster), SMALLEST_PARCEL, LARGEST_PARCEL);
    post->most_under_way = LEAST_UNDER_WAY + 2 * pairs;
    post->longest_span = (uint32_t)uw_clamp(CHUNKS_PER_PARCEL * pairs, 0, MOST_SPAN);
}

/* A send ends only once it is received. So when every rank's have ended, nothing is left in the network. */
void uw_post_close(uw_post *post) {
    uw_bytes inbox = {0};
    bool is_short_of_memory = false;
    while (post->cluster && !uw_all_agree(post->cluster, post->under_way == 0) && !post->cluster->is_lost) {
        for (unsigned from = 0; fetch(post, &inbox, &from, &is_short_of_memory);)
            continue;
        if (is_short_of_memory)
            uw_lose_cluster(post->cluster);
    }
    UW_RELEASE(post->budget, inbox);
}

void uw_post_free(uw_post *post) {
    while (post->spares) {
        uw_parcel *parcel = post->spares;
        post->spares = parcel->next;
        UW_RELEASE(post->budget, parcel->bytes);
        free(parcel);
    }
    UW_RELEASE(post->budget, post->chunks);
}
