/* Causal-consistent rollback and redo. Both sort the recording into two parts, each in its old order, that no
 * link crosses the wrong way; it stays an equivalent run, and the position moves to between the parts. */
#include <inttypes.h>

#include "debug/debugger.h"

typedef struct {
    uw_request *r;
    uw_aim aim;
    bool backward;
    uw_acts acts; /* the past, or for a redo the whole recording */
    uw_causes causes;
    bool *marked;
    uint32_t aimed_at;
} sorting;

/* Marks each step that starts the thread. */
static void mark_starts(sorting *job) {
    uw_player *p = job->causes.player;
    const uw_machine *m = &p->machine;
    uw_player_restart(p);
    p->traces = true;
    for (uint32_t i = 0; i < job->acts.count; i++) {
        uw_play_again(p, job->acts.items[i]);
        uw_link_played(&job->causes, job->acts.items[i]);
        UW_EACH (access, p->tracer.footprint.accesses) {
            uint32_t frame = access->kind == UW_BEGINS
                                 ? uw_frame_named(&p->scheduler.thread, m, job->aim.name, 0)
                                 : UW_NOBODY;
            if (frame == UW_NOBODY)
                continue;
            uw_access own;
            if (!uw_trace_offset(&p->tracer, m->frames.items[uw_thread_frame(m, frame)].offset, &own))
                uw_arena_escape(job->r->scratch);
            job->marked[i] |= own.area == access->area;
        }
    }
}

static void mark_candidates(sorting *job) {
    uw_session *s = job->r->s;
    if (job->aim.kind == UW_AIM_WRITE || job->aim.kind == UW_AIM_SEND) {
        job->causes =
            uw_mark_changes(job->r, job->aim.name, job->acts, job->aim.kind == UW_AIM_SEND, job->marked);
        return;
    }
    job->causes = uw_new_causes(job->r);
    if (job->aim.kind == UW_AIM_SPAWN) {
        mark_starts(job);
        return;
    }
    uw_link_acts(&job->causes, job->acts);
    const uint32_t *thread =
        job->aim.kind == UW_AIM_THREAD ? uw_names_get(&s->cast.thread_numbers, job->aim.name) : NULL;
    uint64_t step = 0;
    for (uint32_t i = 0; i < job->acts.count; i++) {
        uw_act act = job->acts.items[i];
        if (!uw_is_edit(act))
            job->marked[i] =
                job->aim.kind == UW_AIM_STEP
                    ? step++ == job->aim.number
                    : thread && (act.thread == *thread || uw_partner_of(&s->cast, act) == *thread);
    }
}

/* Leaves only the nearest candidate marked, and returns it. */
static uint32_t choose_nearest(sorting *job) {
    static const char *const what[] = {"step of thread", "step", "change to", "send on", "start of thread"};
    uint32_t position = job->r->s->position;
    uint32_t act = job->backward ? position - 1 : position;
    while (act < job->acts.count && !job->marked[act])
        act = job->backward ? act - 1 : act + 1;
    if (act >= job->acts.count)
        uw_turn_down(job->r, "there is no %s %s %s", what[job->aim.kind],
                     job->aim.kind == UW_AIM_STEP ? uw_format(job->r->scratch, "%" PRIu64, job->aim.number)
                                                  : job->aim.name,
                     job->backward ? "before here" : "left in the recording");
    memset(job->marked, false, job->acts.count);
    job->marked[act] = true;
    return act;
}

/* Moves the acts from `first` on whose mark is `early` before the others, and returns where those begin. */
static uint32_t sort_acts(const sorting *job, uint32_t first, bool early) {
    uw_session *s = job->r->s;
    uw_act *late = UW_NEW_ARRAY(job->r->scratch, uw_act, job->acts.count - first);
    uint32_t early_end = first;
    uint32_t late_count = 0;
    for (uint32_t i = first; i < job->acts.count; i++) {
        if (job->marked[i] != early) {
            late[late_count++] = s->acts.items[i];
            continue;
        }
        if (late_count)
            s->is_judged = false;
        s->acts.items[early_end++] = s->acts.items[i];
    }
    memcpy(s->acts.items + early_end, late, late_count * sizeof *late);
    return early_end;
}

/* Tells the marked acts as they are numbered before the recording is sorted. */
static uw_debug_stop tell_marked(const sorting *job, uint32_t first) {
    uw_debug_stop told = {.backward = job->backward};
    bool *shown = UW_NEW_ARRAY(job->r->scratch, bool, job->acts.count);
    for (uint32_t i = first; i < job->acts.count; i++) {
        shown[i] = job->marked[i] && told.step_count < UW_MOST_STEPS_TOLD;
        told.step_count += shown[i];
        told.moved += job->marked[i] && !uw_is_edit(job->acts.items[i]);
    }
    told.steps = uw_tell_marked(job->causes.player, job->acts, shown);
    return told;
}

/* A failure, or an atomic group that the recording stops in, lets nothing come after it. */
static bool ends_open(const sorting *job) {
    uw_player *p = job->causes.player;
    return p->has_failed || (uw_player_offer(p) && p->machine.holder != UW_NOBODY);
}

static uint32_t mark_for_rollback(sorting *job, uint32_t act) {
    uint32_t count = job->acts.count;
    uint32_t first = uw_group_start(&job->causes, act);
    if (uw_group_end(&job->causes, act) == count) { /* Nothing has come after it, so the group can be cut. */
        memset(job->marked + act, true, count - act);
        return act;
    }
    job->marked[count - 1] |= job->causes.player->has_failed;
    uw_mark_effects(&job->causes, job->marked, first, count);
    return first;
}

static void mark_for_redo(sorting *job, uint32_t act) {
    uint32_t position = job->r->s->position;
    if (uw_group_end(&job->causes, act) == job->acts.count && ends_open(job))
        memset(job->marked, true, job->acts.count);
    job->marked[position] |= job->causes.acts.items[position].held;
    uw_mark_causes(&job->causes, job->marked, UW_LINKS_ALL, true);
}

/* Marks the acts that go with the one aimed at. Returns the first that may be among them. */
static uint32_t mark_all(sorting *job) {
    uw_request *r = job->r;
    uw_session *s = r->s;
    if (s->looks_ahead) {
        s->acts.count--;
        s->recorded--;
        s->looks_ahead = false;
    }
    job->aim = *(const uw_aim *)r->options;
    job->backward = r->number;
    job->acts = job->backward ? uw_past_acts(s) : s->acts;
    job->marked = UW_NEW_ARRAY(r->scratch, bool, job->acts.count);
    mark_candidates(job);
    job->aimed_at = choose_nearest(job);
    if (job->backward)
        return mark_for_rollback(job, job->aimed_at);
    mark_for_redo(job, job->aimed_at);
    return s->position;
}

static void sort(uw_request *r) {
    uw_session *s = r->s;
    sorting job = {.r = r};
    uint32_t first = mark_all(&job);
    uint32_t thread = uw_is_edit(s->acts.items[job.aimed_at]) ? s->focus : s->acts.items[job.aimed_at].thread;
    uw_debug_stop told = tell_marked(&job, first);
    uw_seek(r, first);
    uw_cut_index(s);
    s->edition++;
    uint32_t position = sort_acts(&job, first, !job.backward);
    uw_seek(r, position);
    if (s->position != position)
        uw_turn_down(r, "internal error: the other steps could not all be made again; please report this");
    uint32_t recorded = s->acts.count;
    uw_seek(r, recorded); /* Behind an atomic group that is left open, the rest may not fit. */
    uw_seek(r, position);
    s->focus = thread;
    s->level = 0;
    s->stopped_at = thread;
    uw_debug_stop *stop = uw_report_stop(r, UW_STOP_ARRIVED);
    stop->steps = told.steps;
    stop->step_count = told.step_count;
    stop->moved = told.moved;
    stop->backward = job.backward;
    stop->note =
        s->acts.count < recorded ? "an atomic section is under way, so these steps cannot be redone" : NULL;
    r->result = stop;
}

const uw_debug_stop *uw_debug_roll_back(uw_debugger *debugger, uw_aim aim, uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){.options = &aim, .number = true}, sort, diagnostics);
}

const uw_debug_stop *uw_debug_redo(uw_debugger *debugger, uw_aim aim, uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){.options = &aim}, sort, diagnostics);
}

static void preview(uw_request *r) {
    sorting job = {.r = r};
    uint32_t first = mark_all(&job);
    UW_LIST(uw_step_range) ranges = {UW_NEW(r->scratch, uw_step_range), 0, 1};
    uint64_t step = uw_steps_before(r->s, first);
    for (uint32_t i = first; i < job.acts.count; i++) {
        if (uw_is_edit(job.acts.items[i]))
            continue;
        uw_step_range *last = ranges.count ? &ranges.items[ranges.count - 1] : NULL;
        if (job.marked[i] && last && last->first + last->count == step)
            last->count++;
        else if (job.marked[i])
            UW_PUSH(r->scratch, ranges, (uw_step_range){step, 1});
        step++;
    }
    r->count = ranges.count;
    r->result = ranges.items;
}

const uw_step_range *uw_debug_preview(uw_debugger *debugger, uw_aim aim, bool backward, size_t *count,
                                      uw_diagnostics *diagnostics) {
    uw_request request = {.options = &aim, .number = backward};
    const uw_step_range *ranges = uw_serve(debugger, &request, preview, diagnostics);
    *count = request.count;
    return ranges;
}
