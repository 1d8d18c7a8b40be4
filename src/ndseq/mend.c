/* Mends are found by trying them: the text is edited, loaded, and its two readings compared. */
#include <stdlib.h>

#include "front/front.h"
#include "ndseq/movers.h"
#include "ndseq/task.h"

enum { MOST_CANDIDATES = 4096, MOST_TRIES = 200, LONGEST_WRAPPED = 32 /* statements */, WORK_FACTOR = 8 };

/* The text from `start` to `end` gets something put before it and after it. */
typedef struct {
    uint32_t start, end;
    const char *before, *after;
    uint32_t shown_from;    /* where the statement starts */
    uint32_t rank;          /* the lowest is tried first */
    bool declines_shortcut; /* it is a star that lets an `if ... then continue end` do nothing */
} candidate;

typedef UW_LIST(candidate) candidate_list;

typedef struct {
    uw_ndseq_task *t;
    const uw_source *source;
    candidate_list atomics, stars;
    bool *changes; /* by variable: some statement writes it */
    uint64_t work_left;

    /* The candidate being tried */
    uw_diagnostics *diagnostics;
    uw_model *parallel, *sequential;
    uw_readings readings;
    const candidate *candidate;
    bool is_star;
    uw_ndseq_method checked; /* auto while it is not known to work */
} mender;

/* ---- Candidates ---- */

static bool lies_in(const uw_node *node, uint32_t start, uint32_t end) {
    return node->at.offset >= start && node->at.offset < end;
}

/* The cycle comes into a thread at one step and leaves it at another. It is best to cover both. */
static uint32_t rank_by_cycle(const mender *m, uint32_t start, uint32_t end) {
    size_t count = 2 * m->t->result->cycle_length;
    uint32_t rank = 2;
    for (size_t i = 0; i < count && rank; i += 2) {
        uint32_t left = 2U - lies_in(m->t->clashing[i], start, end) -
                        lies_in(m->t->clashing[(i + count - 1) % count], start, end);
        rank = left < rank ? left : rank;
    }
    return rank;
}

static void add_atomics(mender *m, const uw_node *sequence) {
    for (uint32_t first = 0; first < sequence->children.count && m->atomics.count < MOST_CANDIDATES;
         first++) {
        int locks = 0;
        for (uint32_t last = first;
             last < sequence->children.count && last - first < LONGEST_WRAPPED && locks >= 0; last++) {
            const uw_node *node = sequence->children.items[last];
            uint32_t start = sequence->children.items[first]->whole.offset;
            uint32_t end = node->whole.offset + node->whole.size;
            locks += (node->action.kind == UW_DO_ACQUIRE) - (node->action.kind == UW_DO_RELEASE);
            if (!locks && (last > first || node->kind != UW_NODE_ACTION))
                UW_PUSH(
                    m->t->arena, m->atomics,
                    (candidate){start, end, "atomic { ", " }", start, rank_by_cycle(m, start, end), false});
        }
    }
}

static bool may_change(const uw_expr *part, void *context) {
    return part->kind == UW_EXPR_VARIABLE && ((const mender *)context)->changes[part->variable->id];
}

static void add_stars(mender *m, const uw_node *node) {
    uint32_t start = node->at.offset;
    uint32_t end = start + node->at.size;
    uint32_t rank = 2 * rank_by_cycle(m, start, end);
    uint32_t after_keyword = start + (uint32_t)strlen(node->kind == UW_NODE_IF ? "if" : "while");
    bool needs_brackets = node->condition->kind == UW_EXPR_OR;
    const uw_node *then = node->children.items[0];
    bool is_shortcut = node->kind == UW_NODE_IF && then->children.count == 1 &&
                       then->children.items[0]->kind == UW_NODE_CONTINUE;
    if (m->stars.count >= MOST_CANDIDATES || !uw_expr_find(node->condition, may_change, m))
        return;
    after_keyword += m->source->text[after_keyword] == ' ';
    UW_PUSH(m->t->arena, m->stars,
            (candidate){after_keyword, end, needs_brackets ? "(" : "", needs_brackets ? ") && *" : " && *",
                        start, rank, is_shortcut});
    UW_PUSH(m->t->arena, m->stars, (candidate){after_keyword, end, "", " || *", start, rank + 1, false});
}

/* Only what a thread with siblings may run is worth changing. */
static void find_candidates(mender *m, const uw_node *node, bool is_concurrent, bool in_atomic) {
    is_concurrent |= node->kind == UW_NODE_PARALLEL || node->kind == UW_NODE_PARALLEL_FOR ||
                     node->kind == UW_NODE_PROCEDURE;
    in_atomic |= node->kind == UW_NODE_ATOMIC;
    if (node->kind == UW_NODE_REMOVAL)
        return;
    if (is_concurrent && (node->kind == UW_NODE_IF || node->kind == UW_NODE_WHILE))
        add_stars(m, node);
    for (uint32_t i = 0; i < node->children.count; i++) {
        const uw_node *child = node->children.items[i];
        if (is_concurrent && !in_atomic && child->kind == UW_NODE_SEQUENCE &&
            (node->kind != UW_NODE_SCOPE || i == 1))
            add_atomics(m, child);
        find_candidates(m, child, is_concurrent, in_atomic);
    }
}

static int compare_candidates(const void *left, const void *right) {
    const candidate *a = left;
    const candidate *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->end - a->start != b->end - b->start)
        return a->end - a->start < b->end - b->start ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

/* ---- Trying ---- */

/* Whether the star gives the sequential reading an outcome that neither reading had. */
static bool allows_too_much(const uw_readings *mended, const uw_readings *old) {
    const uw_byte_set *now = &mended->sequential.outcomes.set;
    UW_EACH (outcome, now->members) {
        const uint8_t *bytes = now->bytes.items + outcome->start;
        if (uw_byte_set_find(&old->sequential.outcomes.set, bytes, outcome->size) == SIZE_MAX &&
            uw_byte_set_find(&mended->parallel.outcomes.set, bytes, outcome->size) == SIZE_MAX)
            return true;
    }
    return false;
}

/* An edit that hides the race, by making runs spin for ever or the sequential reading fail, is no mend. */
static void verify(void *context) {
    mender *m = context;
    uw_ndseq_task *t = m->t;
    const uw_readings *old = &t->readings;
    uw_readings *r = &m->readings;
    bool is_proved =
        uw_prove_by_movers(&t->scratch, m->parallel, uw_find_bags(&t->scratch, m->parallel, t->observation),
                           &(uw_ndseq_result){0});
    bool is_race = t->result->verdict == UW_RACE;
    if (!is_race && (!is_proved || (m->is_star && !m->candidate->declines_shortcut)))
        return;
    uint64_t work_so_far = old->parallel.survey.work + old->sequential.survey.work;
    uint64_t most_work = UW_GLANCE + (is_proved ? 0 : WORK_FACTOR * work_so_far);
    uw_waypoint run;
    uw_open_readings(r, &t->scratch, m->parallel, m->sequential, t->options.ignore_assertions,
                     m->diagnostics);
    uw_verdict verdict = uw_compare_outcomes(r, most_work < m->work_left ? most_work : m->work_left, &run);
    if (verdict != UW_OK && (verdict != UW_INCOMPLETE || !is_proved || t->stop))
        return;
    if (m->is_star)
        uw_finish_sequential(r, most_work);
    if (m->is_star && !m->candidate->declines_shortcut && allows_too_much(r, old))
        return;
    if (!r->parallel.survey.has_endless_atomic && (verdict != UW_OK || r->parallel.outcomes.runs.count) &&
        (r->sequential.error == UW_OK || old->sequential.error != UW_OK))
        m->checked = is_proved ? UW_NDSEQ_STATIC : UW_NDSEQ_EXHAUSTIVE;
}

static const char *edited(uw_arena *arena, const char *text, const candidate *c, uint32_t from, uint32_t to) {
    return uw_format(arena, "%.*s%s%.*s%s%.*s", (int)(c->start - from), text + from, c->before,
                     (int)(c->end - c->start), text + c->start, c->after, (int)(to - c->end), text + c->end);
}

static bool try_candidate(mender *m, const candidate *c) {
    uw_ndseq_task *t = m->t;
    const char *text = edited(uw_fresh_scratch(t), m->source->text, c, 0, m->source->size);
    m->candidate = c;
    m->checked = UW_NDSEQ_AUTO;
    m->readings =
        (uw_readings){t->observation, t->readings.memory, .keep_going = uw_ndseq_keep_going, .context = t};
    m->diagnostics = uw_diagnostics_new();
    m->parallel =
        m->diagnostics
            ? uw_model_load_text(m->source->path, text, strlen(text),
                                 &(uw_load_options){.language = t->model->inputs.language}, m->diagnostics)
            : NULL;
    m->sequential = m->parallel ? uw_load_sequential(m->parallel, m->diagnostics) : NULL;
    bool was_left = m->sequential && !uw_arena_try(&t->scratch, verify, m);
    t->lacked_memory |= !m->diagnostics || uw_diagnostics_out_of_memory(m->diagnostics) ||
                        (was_left && !m->diagnostics->errors) ||
                        m->readings.parallel.survey.limit == UW_LIMIT_MEMORY ||
                        m->readings.sequential.survey.limit == UW_LIMIT_MEMORY;
    uint64_t work = m->source->size + m->readings.parallel.survey.work + m->readings.sequential.survey.work;
    m->work_left -= work < m->work_left ? work : m->work_left;
    uw_free_readings(&m->readings);
    uw_model_free(m->parallel);
    uw_model_free(m->sequential);
    uw_diagnostics_free(m->diagnostics);
    return m->checked != UW_NDSEQ_AUTO;
}

static uw_mend describe(const mender *m, const candidate *c) {
    uw_arena *arena = m->t->arena;
    const char *text = m->source->text;
    uw_position at = {.source = m->source, .offset = c->shown_from, .size = c->end - c->shown_from};
    return (uw_mend){.is_star = m->is_star,
                     .place = uw_position_place(arena, at),
                     .last_line = uw_position_line((uw_position){.source = m->source, .offset = c->end - 1}),
                     .old_text = uw_copy(arena, text + at.offset, at.size),
                     .new_text = edited(arena, text, c, c->shown_from, c->end),
                     .program = edited(arena, text, c, 0, m->source->size),
                     .checked = m->checked};
}

static const candidate *first_that_works(mender *m, candidate_list candidates) {
    if (candidates.count)
        qsort(candidates.items, candidates.count, sizeof *candidates.items, compare_candidates);
    m->work_left = UW_PATIENCE / 4;
    for (uint32_t i = 0; i < candidates.count && i < MOST_TRIES && m->work_left && uw_ndseq_keep_going(m->t);
         i++)
        if (try_candidate(m, &candidates.items[i]))
            return &candidates.items[i];
    return NULL;
}

void uw_find_mends(uw_ndseq_task *t) {
    const uw_model *model = t->model;
    mender m = {.t = t,
                .source = model->inputs.sources.items[0],
                .changes = UW_NEW_ARRAY(t->arena, bool, model->variables.count)};
    UW_EACH (edge, model->edges) {
        const uw_node *node = (*edge)->node;
        if ((node->kind == UW_NODE_ACTION || node->kind == UW_NODE_DECLARATION) && node->action.target)
            m.changes[uw_place_variable(node->action.target)->id] = true;
        if ((*edge)->part == UW_PART_TAKE)
            m.changes[node->action.value->variable->id] = true;
    }
    find_candidates(&m, model->initial.items[0]->body, false, false);
    uw_mend *mends = UW_NEW_ARRAY(t->arena, uw_mend, 2);
    t->result->mends = mends;
    for (int stars = 0; stars < 2; stars++) {
        m.is_star = stars;
        const candidate *found = first_that_works(&m, stars ? m.stars : m.atomics);
        if (found)
            mends[t->result->mend_count++] = describe(&m, found);
    }
}
