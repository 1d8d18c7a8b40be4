/* Reads and writes in a visibility graph. */
#include "testing/visibility.h"

#include <assert.h>

static const uw_graph_write initial_write = {.slot = UW_NOBODY};

/* ---- Undoing ---- */

void uw_visibility_mark(uw_visibility *v) {
    uw_precedence_mark(&v->order);
    v->old_readers.count = v->newly_processed.count = 0;
}

void uw_visibility_undo(uw_visibility *v) {
    for (; v->old_readers.count; v->old_readers.count--) {
        uw_old_reader old = UW_LAST(v->old_readers);
        v->locations.items[old.location].readers.in_lane[old.lane] = old.reader;
    }
    UW_EACH (node, v->newly_processed)
        v->nodes.items[*node].is_raw = true;
    uw_precedence_undo(&v->order);
    v->nodes.count = v->order.horizons.count;
    v->trouble = UW_NO_TROUBLE;
}

/* ---- Writes ---- */

static void note_reader(uw_visibility *v, uint32_t location, uw_node_id node) {
    uint8_t lane = v->order.lane_of.items[node];
    for (; location; location = v->locations.items[location].whole) {
        uw_node_id *last = &v->locations.items[location].readers.in_lane[lane];
        if (*last >= node)
            return;
        if (v->order.marked_nodes)
            UW_ADD(v->walk->purse, v->old_readers, (uw_old_reader){location, lane, *last});
        *last = node;
    }
}

void uw_follow_readers(uw_visibility *v, uint32_t location, uw_node_id node) {
    const uw_graph_location *at = &v->locations.items[location];
    bool is_data = at->variable && v->walk->facts->variables[at->variable->id].role == UW_BYTE_DATA;
    for (unsigned lane = 0; lane < v->order.lane_count; lane++) {
        uw_node_id reader = at->readers.in_lane[lane];
        if (reader > v->order.horizons.items[node].in_lane[lane] &&
            !uw_add_link(&v->order, reader, node, is_data ? UW_LINK_LATE_WRITE : UW_LINK_SAME_OBJECT))
            uw_have_trouble(v, UW_CYCLE_AHEAD);
    }
}

void uw_use_in_order(uw_visibility *v, uint32_t location, uw_node_id node) {
    uw_follow_readers(v, location, node);
    note_reader(v, location, node);
}

static uw_lane_writes *strand_for(uw_visibility *v, uint32_t location, uint32_t lane) {
    uint32_t *first = &v->locations.items[location].first_strand;
    for (uint32_t s = *first; s; s = v->strands.items[s].next)
        if (v->strands.items[s].lane == lane)
            return &v->strands.items[s];
    UW_ADD(v->walk->purse, v->strands, (uw_lane_writes){.lane = lane, .next = *first});
    *first = (uint32_t)v->strands.count - 1;
    return &UW_LAST(v->strands);
}

uint32_t uw_add_write(uw_visibility *v, uint32_t location, uint32_t statement, bool waits) {
    uw_purse purse = v->walk->purse;
    uw_node_id node = uw_newest_node(&v->order);
    uw_lane_writes *strand = strand_for(v, location, v->order.lane_of.items[node]);
    if (strand->count && v->writes.items[strand->at + strand->count - 1].node == node) {
        v->slots.items[v->writes.items[strand->at + --strand->count].slot].is_covered = true;
    } else if (strand->count == strand->capacity) {
        strand->capacity = 2 * strand->capacity + 2;
        UW_ROOM(purse, v->writes, v->writes.count + strand->capacity);
        memcpy(v->writes.items + v->writes.count, v->writes.items + strand->at,
               strand->count * sizeof *v->writes.items);
        strand->at = (uint32_t)v->writes.count;
        v->writes.count += strand->capacity;
    }
    uint32_t slot = (uint32_t)v->slots.count;
    UW_ADD(purse, v->slots, (uw_slot){.location = location, .waits = waits});
    v->writes.items[strand->at + strand->count++] = (uw_graph_write){slot, statement + UW_FIRST_WRITER, node};
    v->order.work++;
    return slot;
}

/* ---- What is visible ---- */

#define EACH_STRAND(strand, v, location)                                                            \
    for (uw_lane_writes *strand = &(v)->strands.items[(v)->locations.items[location].first_strand]; \
         strand != (v)->strands.items; strand = &(v)->strands.items[strand->next])

static const uw_graph_write *writes_of(const uw_visibility *v, const uw_lane_writes *strand) {
    return v->writes.items + strand->at;
}

/* The first of the writes from `low` to `end` that is later in its lane than `node`. */
static uint32_t first_beyond(const uw_graph_write *writes, uint32_t low, uint32_t end, int node) {
    if (low == end || writes[end - 1].node <= node)
        return end;
    for (end--; low < end;) {
        uint32_t middle = low + (end - low) / 2;
        if (writes[middle].node > node)
            end = middle;
        else
            low = middle + 1;
    }
    return end;
}

/* The first of them that `node` precedes. */
static uint32_t first_after(const uw_precedence *g, const uw_graph_write *writes, uint32_t low, uint32_t end,
                            uw_node_id node) {
    if (low == end || !uw_precedes(g, node, writes[end - 1].node))
        return end;
    for (end--; low < end;) {
        uint32_t middle = low + (end - low) / 2;
        if (uw_precedes(g, node, writes[middle].node))
            end = middle;
        else
            low = middle + 1;
    }
    return end;
}

/* What is overwritten in another lane: by a write that precedes the read, or by any not after it. */
static uw_horizon overwritten(const uw_visibility *v, uint32_t location, bool by_any) {
    uw_horizon all = {0};
    EACH_STRAND (strand, v, location) {
        uint32_t count = by_any ? strand->end : strand->before;
        uw_node_id in_its_own = all.in_lane[strand->lane];
        if (count)
            uw_widen(&all, &v->order.horizons.items[writes_of(v, strand)[count - 1].node]);
        all.in_lane[strand->lane] = in_its_own;
    }
    return all;
}

typedef struct {
    uw_graph_write write;
    uint64_t score;
    uint32_t count; /* of the writes that were on offer */
    uint32_t statement;
    uint64_t salt;
    bool is_curious, likes_fleeting;
} ballot;

static uint64_t *tried_word(uw_visibility *v, uint64_t pair, uint64_t *bit) {
    uint64_t index = uw_scramble(pair) % UW_TRIED_PAIRS;
    *bit = UINT64_C(1) << index % 64;
    return &v->tried_pairs[index / 64];
}

static uint64_t appeal_of(uw_visibility *v, const ballot *b, uint32_t writer, bool is_fleeting) {
    uint64_t pair = uw_pair_key(writer, b->statement);
    uint64_t bit = 0;
    uint64_t is_new =
        b->is_curious && !(*tried_word(v, pair, &bit) & bit) && !uw_has_pair(v->walk->covered, pair);
    return is_new << 63 | (uint64_t)(is_fleeting && b->likes_fleeting) << 62 |
           uw_scramble(b->salt + writer) >> 34 << 32;
}

/* Statements compete, not writes, so that a long loop does not drown out a single write. Within a statement,
 * the first write and the last are as likely as all the others together. */
static void consider(uw_visibility *v, ballot *b, const uw_graph_write *first, const uw_graph_write *end,
                     bool are_fleeting) {
    uint64_t appeal = 0;
    for (const uw_graph_write *write = first; write < end; write++) {
        if (write == first || write->writer != write[-1].writer)
            appeal = appeal_of(v, b, write->writer, are_fleeting);
        if (appeal < (b->score >> 32 << 32))
            continue;
        uint32_t place = b->salt & 1   ? (uint32_t)uw_scramble(b->salt + write->slot)
                         : b->salt & 2 ? write->slot
                                       : ~write->slot;
        if ((appeal | place) >= b->score) {
            b->score = appeal | place;
            b->write = *write;
        }
    }
    v->order.work += (uint64_t)(end - first) / 2;
}

/* All writes that neither precede nor follow the read are visible. Of those that precede it, only the last of
 * a strand can be. */
static uw_graph_write elect(uw_visibility *v, uint32_t location, uint32_t statement, bool takes_latest) {
    const uw_graph_location *at = &v->locations.items[location];
    uint64_t salt = uw_random_next(&v->walk->random);
    ballot b = {.write = initial_write,
                .statement = statement,
                .salt = salt,
                .likes_fleeting = v->likes_fleeting && (salt & 0xf0) != 0,
                .is_curious = v->walk->taste.is_curious && (salt & 12) != 0 && statement != UW_NOBODY};
    bool sees_initial = !takes_latest;
    uw_horizon gone = overwritten(v, location, takes_latest);
    EACH_STRAND (strand, v, location) {
        const uw_graph_write *writes = writes_of(v, strand);
        uint32_t first = takes_latest ? strand->end : strand->before;
        if (first && writes[first - 1].node > gone.in_lane[strand->lane])
            first--;
        sees_initial &= !strand->before;
        b.count += strand->end - first;
        uint32_t lasting =
            first < strand->end && strand->end == strand->count ? strand->end - 1 : strand->end;
        consider(v, &b, writes + first, writes + lasting, true);
        consider(v, &b, writes + lasting, writes + strand->end, false);
    }
    uw_graph_write initial = {UW_NOBODY, at->first_writer, 0};
    if (sees_initial)
        consider(v, &b, &initial, &initial + 1, false);
    v->had_choice |= b.count + sees_initial > 1;
    uint64_t bit = 0;
    if (b.is_curious)
        *tried_word(v, uw_pair_key(b.write.writer, statement), &bit) |= bit;
    return b.write;
}

/* Each strand is cut in two: the first part goes before the source, and the rest after the read. The cut must
 * leave what precedes the read in the first, and what follows the source in the second. */
static void hide_others(uw_visibility *v, uint32_t location, uw_node_id source, uw_node_id reader,
                        bool takes_latest) {
    uw_precedence *g = &v->order;
    EACH_STRAND (strand, v, location) {
        const uw_graph_write *writes = writes_of(v, strand);
        int horizon = g->horizons.items[reader].in_lane[strand->lane];
        uint32_t least = first_beyond(writes, strand->before, strand->end, horizon);
        uint32_t most = first_after(g, writes, least, strand->end, source);
        uint32_t cut = most;
        if (least < most && !takes_latest) {
            uint64_t coin = uw_random_up_to(&v->walk->random, 2);
            cut = coin == 0   ? least
                  : coin == 1 ? most
                              : least + (uint32_t)uw_random_up_to(&v->walk->random, most - least);
        }
        bool is_hidden = (!cut || uw_order(g, writes[cut - 1].node, source, UW_LINK_HIDING)) &&
                         (cut == strand->end || uw_order(g, reader, writes[cut].node, UW_LINK_HIDING));
        assert(is_hidden);
        (void)is_hidden;
    }
}

/* Sets each strand's `before` and `end`. Returns whether the order alone leaves one write visible. */
static bool find_only_source(uw_visibility *v, uint32_t location, uw_node_id reader, uw_graph_write *source) {
    const uw_precedence *g = &v->order;
    const uw_horizon *horizon = &g->horizons.items[reader];
    bool is_alone = true;
    *source = initial_write;
    EACH_STRAND (strand, v, location) {
        const uw_graph_write *writes = writes_of(v, strand);
        int last = horizon->in_lane[strand->lane];
        strand->before = first_beyond(writes, 0, strand->count, last - (last == reader));
        strand->end = first_after(g, writes, strand->before, strand->count, reader);
        is_alone &= strand->end == strand->before;
        if (!strand->before || !is_alone || uw_precedes(g, writes[strand->before - 1].node, source->node))
            continue;
        is_alone = uw_precedes(g, source->node, writes[strand->before - 1].node);
        *source = writes[strand->before - 1];
    }
    return is_alone;
}

uw_graph_write uw_choose_source(uw_visibility *v, uint32_t location, uw_node_id reader, uint32_t statement) {
    uw_precedence *g = &v->order;
    uw_graph_write source;
    if (!find_only_source(v, location, reader, &source)) {
        bool takes_latest = v->takes_latest || !uw_one_in(&v->walk->random, v->staleness);
        v->had_choice |= takes_latest;
        source = elect(v, location, statement, takes_latest);
        uw_order(g, source.node, reader, UW_LINK_SOURCE);
        hide_others(v, location, source.node, reader, takes_latest);
    }
    note_reader(v, location, reader);
    if (g->keeps_links)
        UW_ADD(g->purse, g->links, (uw_link){source.node, reader, UW_LINK_SOURCE, location, source.slot});
    if (++g->work > v->most_work)
        uw_have_trouble(v, UW_TOO_COSTLY);
    return source;
}
