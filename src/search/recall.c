/* Expanding a chunk of states from the memo, while that is the faster way. */
#include "base/host.h"
#include "search/worker.h"

enum {
    ROOM_FOR_A_STATE = 40, /* successors; a state with more is expanded the usual way */
    /* A lesson costs as much as is saved on a hundred short records, or on thirty long ones. */
    FREE_LESSONS = 6000,
    RECALLS_PER_LESSON = 200,
    LONG_RECORD = 4, /* words */
    LONG_RECORDS_PER_LESSON = 50,
    SHARE_OF_A_VIEW = 5
};

/* However few the lessons, they may not take more than this share of the time, after the first moments. */
static const double share_for_lessons = 0.2, free_seconds = 0.05;

static bool is_ready(uw_worker *w) {
    const uw_store_writer *writer = &w->hand.writer;
    return !writer->tree && writer->packer.base_record.count <= UW_MEMO_WORDS &&
           uw_memo_catch_up(&w->recall.memo, &writer->packer, writer->recodings);
}

static void batch_up_to(uw_worker *w, const uint64_t *end, size_t not_recalled) {
    uw_store_writer *writer = &w->hand.writer;
    size_t count = (size_t)(end - uw_next_in_batch(writer)) / w->recall.memo.words;
    writer->batched += count;
    w->hand.transitions += count;
    w->recall.recalled += count - not_recalled;
}

/* Its time is left out of the contest: lessons are rationed, and repaid later. */
static bool learn(uw_worker *w) {
    uw_recall *r = &w->recall;
    uint64_t ration =
        FREE_LESSONS + r->recalled / RECALLS_PER_LESSON + r->long_records / LONG_RECORDS_PER_LESSON;
    if (r->memo.lessons >= ration || uw_memo_lessons_of_view(&r->memo) >= ration / SHARE_OF_A_VIEW)
        return false;
    double started = uw_clock();
    if (r->seconds_learning > free_seconds + share_for_lessons * (started - w->team->search->started))
        return false;
    bool has_learnt = uw_memo_learn(&r->memo, &w->hand.writer.packer);
    r->seconds_learning += uw_clock() - started;
    return has_learnt;
}

static bool expand_process_natively(uw_worker *w, size_t *count) {
    uw_memo *memo = &w->recall.memo;
    uw_native *n = &w->gear.native;
    uw_store_writer *writer = &w->hand.writer;
    if (!w->gear.is_native)
        return false;
    uw_native_begin(n, uw_packer_base(&writer->packer, w->base_size));
    if (!uw_native_expand(n, memo->process, memo->process + 1) || n->successors > UW_MEMO_MOST_FLIPS ||
        !uw_writer_pack_changes(writer, n->changes.items, n->changes_end, w->base_size, memo->out))
        return false;
    memo->out += n->successors * memo->words;
    memo->process++;
    *count += n->successors;
    return true;
}

/* Returns false, with nothing batched, if the state must be expanded the usual way. */
static bool finish_state(uw_worker *w, uint32_t id) {
    uw_memo *memo = &w->recall.memo;
    size_t not_recalled = 0;
    /* No entry is made at a point that a reduction cares about, so all such states come here. */
    if (!uw_load_stored(w, id) || uw_may_reduce(&w->reducer))
        return false;
    const uw_memo_shape *shape =
        memo->shape ? memo->shape : uw_memo_learn_shape(memo, &w->hand.writer.packer);
    if (!shape)
        return false;
    for (bool is_missing = memo->process > 0; memo->process < shape->processes; is_missing = true) {
        if (memo->out > memo->out_limit ||
            (is_missing && !learn(w) && !expand_process_natively(w, &not_recalled)))
            return false;
        if (memo->process < shape->processes)
            uw_memo_recall(memo);
    }
    if (memo->out == uw_next_in_batch(&w->hand.writer))
        return false;
    batch_up_to(w, memo->out, not_recalled);
    return true;
}

/* Returns the next id. */
static uint32_t recall_some(uw_worker *w, uint32_t id, uint32_t end) {
    uw_memo *memo = &w->recall.memo;
    uw_store_writer *writer = &w->hand.writer;
    uint64_t *finished = NULL;
    memo->out = uw_next_in_batch(writer);
    memo->out_limit = writer->batch.items + (UW_BATCH - UW_MEMO_MOST_FLIPS - 1) * memo->words;
    id = uw_memo_recall_many(memo, uw_block_of(&writer->store->records, id), id, end,
                             memo->out + UW_WORTH_SIFTING * memo->words, &finished);
    batch_up_to(w, finished, 0);
    return id;
}

static bool expand_from_memo(uw_worker *w, uw_range parents) {
    uw_store_writer *writer = &w->hand.writer;
    for (uint32_t id = parents.first, end = id + parents.count; id < end;) {
        if (writer->batched + UW_WORTH_SIFTING + ROOM_FOR_A_STATE + UW_MEMO_MOST_FLIPS > UW_BATCH &&
            !uw_flush(w))
            return false;
        bool recalls = is_ready(w);
        id = recalls ? recall_some(w, id, end) : id;
        if (!recalls || w->recall.memo.is_under_way) {
            if (!(recalls && finish_state(w, id)) && !uw_expand_stored(w, id))
                return false;
            id++;
        }
        uw_writer_sift(writer);
    }
    return true;
}

static bool expand_each(uw_worker *w, uw_range parents) {
    bool going = true;
    for (uint32_t i = 0; going && i < parents.count; i++)
        going = uw_expand_stored(w, parents.first + i);
    return going;
}

static bool has_memo(uw_worker *w) {
    uw_recall *r = &w->recall;
    const uw_program *traced = atomic_load(&w->team->engine.traced);
    if (traced && !r->memo.machine.program)
        r->has_begun = uw_memo_init(&r->memo, traced, w->machine.budget, w->machine.observer);
    return r->has_begun;
}

bool uw_expand_chunk(uw_worker *worker, uw_range parents) {
    uw_worker *w = worker;
    uw_recall *r = &w->recall;
    uint64_t transitions = w->hand.transitions;
    uint64_t recalled = r->recalled;
    bool is_contested = has_memo(w);
    double started = uw_clock() - r->seconds_learning;
    bool going =
        is_contested && !r->contest.takes_second ? expand_from_memo(w, parents) : expand_each(w, parents);
    double seconds = uw_clock() - started - r->seconds_learning;
    transitions = w->hand.transitions - transitions;
    r->long_records += w->hand.writer.packer.base_record.count >= LONG_RECORD ? transitions : 0;
    if (is_contested)
        uw_contest_record(&r->contest, seconds, transitions);
    if (!w->gear.native.machine && !r->contest.is_trial && transitions)
        uw_engine_note_interpreting(&w->team->engine,
                                    seconds * (1 - (double)(r->recalled - recalled) / (double)transitions));
    return going;
}
