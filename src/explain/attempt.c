/* Whether another run fails as the trail does. */
#include "explain/inquiry.h"

/* A step takes longer inside deep calls. The inquiry's effort allows for its threads already. */
static int64_t cost_of_calls(const uw_inquiry *q) {
    enum { FRAMES_PER_STEP = 8 };
    size_t frames = q->fast.machine.frames.count;
    return frames > q->cast.threads.count ? (int64_t)(frames - q->cast.threads.count) / FRAMES_PER_STEP : 0;
}

/* Leaves in the trial the acts that were open. With `hashes`, it notes the state before each. */
static void play_open_acts(uw_inquiry *q, uw_acts *trial, uint32_t *cycle, uint64_t *hashes) {
    uint32_t played = 0;
    uint32_t skipped_in_stem = 0;
    uw_player_restart(&q->fast);
    q->effort -= trial->count + 1;
    for (uint32_t i = 0; i < trial->count && !q->fast.has_failed; i++) {
        if (hashes)
            hashes[played] = uw_hash_state(q);
        q->effort -= cost_of_calls(q);
        if (uw_play(&q->fast, trial->items[i]))
            trial->items[played++] = trial->items[i];
        else
            skipped_in_stem += i < *cycle;
    }
    trial->count = played;
    *cycle -= *cycle == UW_NO_CYCLE ? 0 : skipped_in_stem;
}

/* A cycle that starved nobody must not begin to, and those that it starved must still be. */
static bool starves_alike(uw_inquiry *q, uw_threads starved) {
    uint32_t still = 0;
    UW_EACH (one, starved)
        still += uw_is_starved(q, uw_thread_number(&q->cast, one->thread));
    return still == q->starved.count && (still || !starved.count);
}

static bool goes_round_as_before(uw_inquiry *q, uw_acts *trial, uint32_t *cycle) {
    uw_arena_free(&q->judging);
    q->judging.escape = q->arena->escape;
    uint64_t *hashes = UW_NEW_ARRAY(&q->judging, uint64_t, trial->count);
    play_open_acts(q, trial, cycle, hashes);
    if (q->fast.has_failed)
        return false;
    uint64_t last = uw_hash_state(q);
    if (*cycle >= trial->count || hashes[*cycle] != last)
        for (*cycle = 0; *cycle < trial->count && hashes[*cycle] != last;)
            ++*cycle;
    if (*cycle == trial->count)
        return false;
    uw_judgement judgement = uw_judge_acts(q, *trial, *cycle);
    return judgement.verdict == UW_CYCLE && starves_alike(q, judgement.starved);
}

static bool ends_as_before(uw_inquiry *q, uw_acts *trial, uint32_t *cycle) {
    play_open_acts(q, trial, cycle, NULL);
    if (q->fast.has_failed && q->by_claim)
        return false;
    if (q->verdict != UW_CYCLE)
        return uw_judge_played(q, *trial) == q->verdict &&
               (q->by_claim || uw_failure_signature(q) == q->signature);
    *cycle = trial->count;
    return !uw_player_offer(&q->fast) && uw_failure_signature(q) == q->signature &&
           uw_judge_acts(q, *trial, *cycle).verdict == UW_CYCLE;
}

bool uw_attempt_run(uw_inquiry *q, uw_acts *trial, uint32_t cycle) {
    if (!(uw_goes_round(q) ? goes_round_as_before(q, trial, &cycle) : ends_as_before(q, trial, &cycle)))
        return false;
    memcpy(q->acts.items, trial->items, trial->count * sizeof *trial->items);
    q->acts.count = trial->count;
    q->cycle = q->verdict == UW_CYCLE ? cycle : UW_NO_CYCLE;
    return true;
}
