/* conflicts.h: in one state, what each frame's next transitions mind, and what it may ever do.
 *
 * Both are sets of bits: one for each way to use each slot. A slot stands for a channel or an element of a
 * variable, or for several if there are too many. Indices and channels are worked out from the frame's pid
 * and from those of its variables that cannot change first. That is how exclusive use is found. */
#ifndef UW_CONFLICTS_H
#define UW_CONFLICTS_H

#include "base/byte_set.h"
#include "model/regions.h"
#include "reduce/reduction.h"

enum { UW_USE_WORDS = 4, UW_MOST_NEEDS = 5, UW_FRAMES_IN_SET = 64 };

typedef struct {
    uint64_t words[UW_USE_WORDS];
} uw_use_set;

/* The first bits are the process table's, and this one is for taking from it. */
enum { UW_REMOVAL_BIT = 4 };

static inline bool uw_sets_meet(const uw_use_set *a, const uw_use_set *b) {
    uint64_t common = 0;
    for (size_t i = 0; i < UW_USE_WORDS; i++)
        common |= a->words[i] & b->words[i];
    return common != 0;
}

/* The variables of a frame that a summary rests on: some bytes of two words. */
typedef struct {
    uint32_t name; /* the same for points that share their summaries */
    uint32_t offsets[2];
    uint64_t masks[2];
    uint64_t known; /* a bit for each, by its place among its unit's selectors */
} uw_selection;

typedef struct {
    uw_selection now, future;
    const uw_id_list *peers; /* its future is taken to be that of all these points */
    bool is_exposed, may_loop, waits_for_children;
} uw_point_plan;

typedef struct {
    uint32_t first, width;
} uw_slots;

typedef struct {
    const uw_study *study;
    const uw_program *program;
    uw_point_plan *points;         /* by pc */
    uw_slots *slots;               /* by cell */
    uint32_t global_channel_slots; /* those of local channels follow */
    uint64_t local_channels;       /* their slots */
    uw_variable_list *selectors;   /* by unit: the variables that help to name a place or a channel */
    uint8_t *selector_numbers;     /* by variable, from 1; or 0 */
    uint64_t *ever_written;        /* by unit: selectors */
    uw_use_set *blind; /* by unit: what a new frame and its offspring may do, whatever their arguments */
} uw_conflict_plan;

/* conflict_plan.c */
void uw_plan_conflicts(uw_conflict_plan *plan, uw_study *study, const uw_program *program);

/* ---- conflicts.c ---- */

typedef struct {
    uint64_t where, values[2];
} uw_summary_key;

typedef struct {
    uint16_t channel, room, messages;
    uint16_t first_bit; /* of the channel's slot */
} uw_channel_need;

typedef struct {
    uw_summary_key key;
    uw_use_set set;
    bool flows_onwards; /* of the future only: it adds only to later channels than it takes from */
    /* Of the next transitions only: */
    bool minds_all, removes;
    uint8_t need_count, last_channel;
    uw_channel_need needs[UW_MOST_NEEDS];
} uw_frame_summary;

typedef struct {
    uw_byte_set keys;
    UW_BUFFER(uw_frame_summary) all;
    uw_frame_summary latest[UW_FRAMES_IN_SET]; /* by frame */
} uw_summaries;

/* One thread's. All zeros but for the first two is ready for use. */
typedef struct {
    const uw_conflict_plan *plan;
    uw_machine *machine;
    uw_summaries now, future;
    uint64_t changes; /* counts those to the latest futures */
    UW_BUFFER(uint32_t) stamps, edges, starts;
    uint32_t stamp;
} uw_conflicts;

/* The rare part of the two below. */
bool uw_fetch_summary(uw_conflicts *c, uint32_t frame, const uw_summary_key *key, bool is_future);

static inline uint32_t uw_pc_of(const uw_machine *m, uint32_t frame) {
    return uw_read_u32(m->state.items + m->frames.items[frame].offset) & m->pc_mask;
}

/* NULL if memory runs out. */
static inline const uw_frame_summary *uw_summary_of(uw_conflicts *c, uint32_t frame, bool is_future) {
    const uw_machine *m = c->machine;
    const uint8_t *bytes = m->state.items + m->frames.items[frame].offset;
    const uw_point_plan *point = &c->plan->points[uw_pc_of(m, frame)];
    const uw_selection *selection = is_future ? &point->future : &point->now;
    const uw_frame_summary *latest = &(is_future ? &c->future : &c->now)->latest[frame % UW_FRAMES_IN_SET];
    uw_summary_key key = {(uint64_t)selection->name << 32 | (m->program->has_children ? 0 : frame),
                          {(uint64_t)uw_read_i64(bytes + selection->offsets[0]) & selection->masks[0],
                           (uint64_t)uw_read_i64(bytes + selection->offsets[1]) & selection->masks[1]}};
    bool is_same = ((key.where ^ latest->key.where) | (key.values[0] ^ latest->key.values[0]) |
                    (key.values[1] ^ latest->key.values[1])) == 0;
    return is_same || uw_fetch_summary(c, frame, &key, is_future) ? latest : NULL;
}

/* What the frame minds in this state, given its summary. False if that is everything. */
static inline bool uw_find_minded(const uw_conflicts *c, uint32_t frame, const uw_frame_summary *now,
                                  uw_use_set *minded) {
    const uw_machine *m = c->machine;
    bool is_youngest = frame + 1 == m->frames.count;
    /* A channel lasts as long as this process if it is global, its own, or an older one's. */
    uint32_t lasting = is_youngest || !m->program->layout.has_local_channels
                           ? m->channel_count
                           : m->frames.items[frame + 1].first_channel - 1;
    if (now->minds_all || (now->removes && !is_youngest) || now->last_channel > lasting ||
        (m->program->has_children && m->frames.items[frame].in_atomic))
        return false;
    *minded = now->set;
    for (const uw_channel_need *need = now->needs; need < now->needs + now->need_count; need++) {
        const uw_channel *channel = &m->channels[need->channel];
        uint32_t length = uw_channel_length(m, channel);
        if (length < need->messages || length + need->room > channel->type->capacity) {
            minded->words[need->first_bit / 64] |= UINT64_C(7) << need->first_bit % 64;
            minded->words[need->first_bit / 64 + 1] |= UINT64_C(7) >> 1 >> (63 - need->first_bit % 64);
        }
    }
    return true;
}

void uw_conflicts_free(uw_conflicts *c);

#endif
