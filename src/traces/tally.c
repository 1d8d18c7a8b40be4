/* Counts and lists, group by group. A run of the whole is a run of each group, one after another. */
#include "traces/blocks.h"
#include "traces/methods.h"
#include "traces/reach.h"

enum { MOST_REMEMBERED = 64 << 10, WORD_SUFFIXES = 24 };

typedef enum { CLASSES, DEADLOCKS, ENDS, KINDS } kind;

typedef UW_BUFFER(char) characters;

/* A group's schedules are wanted again for each schedule of the groups before it. */
typedef struct {
    characters schedules; /* each ends with a zero byte */
    enum { UNKNOWN, KNOWN, TOO_MANY } status;
} memory;

typedef struct {
    bool has[KINDS];
    bool later_deadlock; /* some group after it has one */
    memory memories[KINDS];
} group_facts;

typedef struct {
    uw_pool *pool;
    const uw_division *division;
    group_facts *facts;
    characters schedule;
    uw_verdict verdict;
    void (*take)(uw_task *task, const uw_trace *trace);
    uint64_t wanted;
    mpz_ptr listed;
} tally;

/* ---- Asking one group ---- */

typedef struct {
    uw_task *task;
    kind kind;
    uw_course_visitor visitor;
} question;

static bool ask_variant(void *context, const uw_strands *variant) {
    static bool (*const each[])(uw_task *, const uw_strands *,
                                uw_course_visitor) = {uw_each_class, uw_each_deadlock, uw_each_end};
    const question *q = context;
    return each[q->kind](q->task, variant, q->visitor);
}

static bool each_course(const tally *t, uint32_t group, kind k, uw_course_visitor visitor) {
    uw_task *task = t->pool->task;
    return uw_each_variant(task, t->division, &t->division->groups.items[group], task->options->turns,
                           ask_variant, &(question){task, k, visitor});
}

static bool stop_at_once(void *context, const uw_strands *variant, const uw_course *course) {
    (void)context, (void)variant, (void)course;
    return false;
}

static bool count_one(void *context, const uw_strands *variant, const uw_course *course) {
    (void)variant, (void)course;
    mpz_add_ui(context, context, 1);
    return true;
}

/* ---- Schedules. Every word is followed by a blank. This is the inner loop of a listing. ---- */

typedef struct {
    tally *t;
    const uw_strand *strand;
    uint32_t move, repeats;
} speller;

static char *put_number(char *at, char mark, uint32_t number) {
    *at = mark;
    for (uint32_t rest = number; rest; rest /= 10)
        at++;
    for (char *digit = at; number; number /= 10)
        *digit-- = (char)('0' + number % 10);
    return at + 1;
}

static void end_word(speller *s) {
    characters *text = &s->t->schedule;
    if (!s->repeats)
        return;
    UW_ROOM(s->t->pool, *text, text->count + s->strand->name_size + WORD_SUFFIXES);
    char *at = memcpy(text->items + text->count, s->strand->thread->name, s->strand->name_size);
    at += s->strand->name_size;
    at = s->move ? put_number(at, ':', s->move) : at;
    at = s->repeats > 1 ? put_number(at, '*', s->repeats) : at;
    *at++ = ' ';
    text->count = (size_t)(at - text->items);
    s->repeats = 0;
}

static void spell_moves(speller *s, const uw_strands *v, uint32_t strand, uint32_t first, uint32_t end) {
    const uw_strand *mover = &v->strands.items[strand];
    for (uint32_t i = first; i < end; i++, s->repeats++) {
        if (s->repeats && (s->strand->thread != mover->thread || s->move != v->moves.items[i]))
            end_word(s);
        s->strand = mover;
        s->move = v->moves.items[i];
    }
}

static void spell(tally *t, const uw_strands *v, const uw_course *course) {
    const uw_op *ops = v->ops.items;
    speller s = {.t = t};
    for (size_t i = 0; i < course->count; i++) {
        uw_op_span stretch = course->stretches[i];
        spell_moves(&s, v, stretch.strand, ops[stretch.first].first_move, ops[stretch.end].first_move);
    }
    for (uint32_t strand = 0; course->stuck && strand < v->strands.count; strand++) {
        uint32_t op = course->stuck[strand];
        if (op != UW_NONE) /* It may yet have to commit to the branch in which it waits. */
            spell_moves(&s, v, strand, ops[op].first_move, ops[op + 1].first_move - !ops[op].follows_choice);
    }
    end_word(&s);
}

/* ---- Listing ---- */

typedef struct {
    tally *t;
    uint32_t group;
    bool needs_deadlock; /* in a later group */
    memory *memory;
} prefix;

static bool list_from(tally *t, uint32_t group, bool needs_deadlock);

static void append(tally *t, characters *text, const char *bytes, size_t size) {
    UW_ROOM(t->pool, *text, text->count + size + 1);
    uw_buffer_append(text->items, &text->count, bytes, size, 1);
    text->items[text->count] = '\0';
}

static bool extend(void *context, const uw_strands *variant, const uw_course *course) {
    const prefix *p = context;
    tally *t = p->t;
    size_t start = t->schedule.count;
    spell(t, variant, course);
    if (p->memory->status == UNKNOWN) {
        append(t, &p->memory->schedules, t->schedule.items + start, t->schedule.count - start);
        p->memory->status = ++p->memory->schedules.count > MOST_REMEMBERED ? TOO_MANY : UNKNOWN;
    }
    bool goes_on = list_from(t, p->group + 1, p->needs_deadlock);
    t->schedule.count = start;
    return goes_on;
}

static bool list_kind(tally *t, uint32_t group, kind k, bool needs_deadlock) {
    memory *m = &t->facts[group].memories[k];
    if (!t->facts[group].has[k])
        return true;
    if (m->status != KNOWN) {
        m->schedules.count = 0;
        bool goes_on =
            each_course(t, group, k, (uw_course_visitor){extend, &(prefix){t, group, needs_deadlock, m}});
        m->status = goes_on && m->status == UNKNOWN ? KNOWN : m->status;
        return goes_on;
    }
    size_t start = t->schedule.count;
    for (size_t at = 0, size = 0; at < m->schedules.count; at += size + 1) {
        size = strlen(m->schedules.items + at);
        append(t, &t->schedule, m->schedules.items + at, size);
        if (!list_from(t, group + 1, needs_deadlock))
            return false;
        t->schedule.count = start;
    }
    return true;
}

static bool list_from(tally *t, uint32_t group, bool needs_deadlock) {
    if (group == t->division->groups.count) {
        size_t size = t->schedule.count - (t->schedule.count > 0);
        t->schedule.items[size] = '\0';
        t->take(t->pool->task,
                &(uw_trace){.schedule = t->schedule.items, .size = size, .verdict = t->verdict});
        t->schedule.items[size] = ' ';
        mpz_add_ui(t->listed, t->listed, 1);
        return --t->wanted > 0;
    }
    if (t->verdict == UW_OK)
        return list_kind(t, group, CLASSES, false);
    return list_kind(t, group, DEADLOCKS, false) &&
           ((needs_deadlock && !t->facts[group].later_deadlock) || list_kind(t, group, ENDS, needs_deadlock));
}

/* Returns whether there were fewer than `most`. */
static bool list(tally *t, uw_verdict verdict, uint64_t most,
                 void (*take)(uw_task *task, const uw_trace *trace)) {
    t->verdict = verdict;
    t->wanted = most;
    t->take = take;
    t->schedule.count = 0;
    UW_ROOM(t->pool, t->schedule, 1);
    mpz_set_ui(t->listed, 0);
    return most && take && list_from(t, 0, true);
}

static void note_deadlock(uw_task *task, const uw_trace *trace) {
    uw_task_note_violation(task, trace->verdict, trace->schedule);
}

/* ---- Counting ---- */

static void learn_facts(tally *t) {
    bool later_deadlock = false;
    for (uint32_t group = t->division->groups.count; group-- > 0;) {
        group_facts *facts = &t->facts[group];
        uw_course_visitor stop = {stop_at_once, NULL};
        facts->has[DEADLOCKS] = !each_course(t, group, DEADLOCKS, stop);
        facts->has[CLASSES] = facts->has[ENDS] = !facts->has[DEADLOCKS] || !each_course(t, group, ENDS, stop);
        facts->later_deadlock = later_deadlock;
        later_deadlock |= facts->has[DEADLOCKS];
    }
}

/* Each group stops somewhere, and that is a deadlock unless all stop at an end. */
static const char *count_deadlocks(const tally *t) {
    mpz_ptr stops = uw_pool_numbers(t->pool, 3);
    mpz_ptr ends = stops + 1;
    mpz_ptr count = stops + 2;
    mpz_set_ui(stops, 1);
    mpz_set_ui(ends, 1);
    for (uint32_t group = 0; group < t->division->groups.count; group++) {
        mpz_set_ui(count, 0);
        each_course(t, group, ENDS, (uw_course_visitor){count_one, count});
        mpz_mul(ends, ends, count);
        if (t->facts[group].has[DEADLOCKS])
            each_course(t, group, DEADLOCKS, (uw_course_visitor){count_one, count});
        mpz_mul(stops, stops, count);
    }
    mpz_sub(stops, stops, ends);
    return uw_decimal(t->pool->task->arena, stops);
}

static bool count_variant(void *context, const uw_strands *variant) {
    const tally *t = context;
    uw_count_classes(t->pool->task, variant, t->listed);
    return true;
}

static const char *count_classes(tally *t) {
    uw_task *task = t->pool->task;
    for (uint32_t group = 0; group < t->division->groups.count; group++)
        if (!t->facts[group].has[ENDS])
            return "0";
    task->doing = "listing classes";
    task->found = t->listed;
    if (list(t, UW_OK, task->options->most_listed, task->options->list ? uw_task_list : NULL))
        return uw_decimal(task->arena, t->listed);
    task->doing = "counting classes";
    mpz_ptr product = uw_pool_numbers(t->pool, 1);
    mpz_set_ui(product, 1);
    UW_EACH (group, t->division->groups) {
        mpz_set_ui(t->listed, 0);
        uw_each_variant(task, t->division, group, task->options->turns, count_variant, t);
        mpz_mul(product, product, t->listed);
    }
    return uw_decimal(task->arena, product);
}

void uw_tally_skeleton(uw_task *task, const uw_division *division) {
    uw_pool *pool = uw_pool_open(task);
    tally t = {.pool = pool,
               .division = division,
               .facts = UW_ARRAY(pool, group_facts, division->groups.count),
               .listed = uw_pool_numbers(pool, 1)};
    task->doing = "looking for deadlocks";
    learn_facts(&t);
    list(&t, UW_DEADLOCK, 1, note_deadlock);
    task->result->deadlocks = task->violation ? count_deadlocks(&t) : "0";
    task->result->classes = count_classes(&t);
    task->found = NULL;
    task->doing = "listing deadlocks";
    list(&t, UW_DEADLOCK, task->options->most_listed, task->options->list ? uw_task_list : NULL);
    uw_pool_close(pool);
}
