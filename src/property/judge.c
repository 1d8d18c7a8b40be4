/* The claim is run over the trail's states in every way that it can. That is a small product of its own, in
 * which a true lasso has an accepting component. A formula must also be false by its definition. */
#include "property/judge.h"

#include "history/story.h"
#include "machine/runtime.h"
#include "model/properties.h"
#include "property/components.h"
#include "property/lasso.h"

#define NOWHERE UINT32_MAX

enum { MOST_THREADS_NAMED = 6, NODES_BETWEEN_LOOKS = 1024 };

typedef struct {
    uw_arena *arena;
    const uw_model *model;
    const uw_run_options *options;
    uw_trail_claim said;
    uw_diagnostics *diagnostics;

    uw_claim *claim;
    uw_budget budget;
    uw_machine machine;
    uw_claim_reader reader;
    uw_course course;
    uint32_t length, loop; /* stops that count; and the one that follows the last, or NOWHERE */
    uw_byte_set nodes;     /* what the claim remembers, then a stop's number */
    uw_links links;
    bool is_alive_at_end; /* the claim can move at the last stop */
    uw_judgement judgement;
} judge;

const char *uw_threads_text(uw_arena *arena, uw_threads threads) {
    uw_text text = {.arena = arena};
    uint32_t named = threads.count <= MOST_THREADS_NAMED ? threads.count : MOST_THREADS_NAMED - 1;
    bool are_processes = threads.items[0].role != NULL;
    uw_text_add(&text, are_processes ? "process" : "thread");
    uw_text_add(&text, threads.count == 1 ? " " : are_processes ? "es " : "s ");
    for (uint32_t i = 0; i < named; i++) {
        uw_text_add(&text, i == 0 ? "" : i + 1 == threads.count ? " and " : ", ");
        uw_text_add(&text, threads.items[i].thread);
        if (are_processes)
            uw_text_add(&text, uw_format(arena, " (%s)", threads.items[i].role));
    }
    if (named < threads.count)
        uw_text_add(&text, uw_format(arena, " and %u more", (unsigned)(threads.count - named)));
    return uw_text_string(&text);
}

/* ---- Following the trail ---- */

static void follow(judge *j) {
    const uw_run_options *options = j->options;
    uw_machine_free(&j->machine);
    if (!uw_machine_init(&j->machine, j->claim->program, &j->budget))
        uw_arena_escape(j->arena);
    j->machine.observer = (uw_observer){.keep_going = options->keep_going, .context = options->context};
    j->course = (uw_course){
        .arena = j->arena,
        .machine = &j->machine,
        .scheduler = {.diagnostics = j->diagnostics, .schedule.schedule = options->trail->schedule},
        .most_steps = options->limit_steps ? options->steps : UINT64_MAX,
        .most_transitions = UINT64_MAX,
        .cycle_start = j->said.has_cycle ? j->said.cycle_start : UINT64_MAX};
    uw_follow_course(&j->course);
}

/* Sets `length` and `loop`. Returns what is wrong with the trail's cycle, or NULL. */
static const char *find_loop(judge *j) {
    const uw_course *c = &j->course;
    uint32_t last = c->stops.count - 1;
    j->length = c->stops.count;
    j->loop = c->has_stopped && j->claim->stutters ? last : NOWHERE;
    if (!j->said.has_cycle)
        return NULL;
    if (j->said.cycle_start == c->steps.count)
        return c->has_stopped ? NULL : "it has no steps, but the system has not stopped";
    uint32_t start = 0;
    while (start < last && c->stops.items[start].step != j->said.cycle_start)
        start++;
    if (start == last || c->stops.items[last].step != c->steps.count ||
        !uw_is_same_stop(&c->stops.items[start], &c->stops.items[last]))
        return "it does not come back to the state that it starts from";
    j->length = last;
    j->loop = start;
    if (j->said.fair && c->starved.count)
        return uw_format(j->arena, "it is not fair to %s", uw_threads_text(j->arena, c->starved));
    return NULL;
}

static void load_stop(judge *j, uint32_t stop) {
    if (!uw_load(&j->machine, j->course.stops.items[stop].state, j->course.stops.items[stop].size))
        uw_arena_escape(j->arena);
}

/* ---- Running the claim ---- */

/* The claim is at `stop`, and remembers what the machine's state says. */
static uint32_t node_for(judge *j, uint8_t *key, uint32_t stop) {
    uint32_t size = j->claim->memory_size;
    memcpy(key, j->machine.state.items + j->claim->memory_offset, size);
    uw_write_u32(key + size, stop);
    if (uw_byte_set_add(&j->budget, &j->nodes, key, size + sizeof stop) == UW_SET_FULL)
        uw_arena_escape(j->arena);
    return (uint32_t)j->nodes.last;
}

/* The statement of a never claim, or else the expression; with the values that the expression reads. */
static const uw_statement *describe_failure(judge *j, const uw_edge *written, const uw_expr *blamed) {
    uw_story story = {.arena = j->arena, .machine = &j->machine};
    uw_site site = {.expr = uw_plain_copy(j->arena, blamed, NULL)};
    j->machine.fault = (uw_fault){.frame = UW_NOBODY, .site = &site};
    const uw_statement *of_expression = uw_story_failure(&story);
    j->machine.fault = (uw_fault){0};
    if (!written)
        return of_expression;
    uw_statement *statement = UW_NEW(j->arena, uw_statement);
    *statement = uw_describe_edge(j->arena, j->model, written);
    statement->operands = of_expression ? of_expression->operands : NULL;
    statement->operand_count = of_expression ? of_expression->operand_count : 0;
    return statement;
}

static void describe_violation(judge *j, uw_verdict verdict) {
    const uw_claim *claim = j->claim;
    const uw_arc *arc = j->reader.culprit;
    const uw_edge *written = arc ? arc->edge : NULL;
    bool is_assertion = written && uw_edge_action(written)->kind == UW_DO_ASSERT;
    const uw_expr *blamed = verdict != UW_CLAIM ? j->reader.failed
                            : !written          ? claim->formula
                            : is_assertion      ? claim->automaton.atoms.items[arc->effect]
                            : arc->guard.count  ? claim->automaton.atoms.items[arc->guard.items[0].atom]
                                                : NULL;

    const char *name = claim->title;
    j->judgement.verdict = verdict;
    if (verdict != UW_CLAIM && j->machine.fault.kind == UW_FAULT_INDEX)
        j->judgement.message = uw_format(j->arena, "%s cannot be evaluated: index %lld is outside its array",
                                         name, (long long)j->machine.fault.value);
    else if (verdict != UW_CLAIM)
        j->judgement.message = uw_format(j->arena, "%s cannot be evaluated: %s", name,
                                         uw_fault_message(j->arena, j->model, &j->machine.fault));
    else if (claim->formula)
        j->judgement.message = uw_format(j->arena, "%s is false on every run that begins like this", name);
    else
        j->judgement.message =
            is_assertion ? "an assertion of the never claim fails" : "the never claim reaches its end";
    j->judgement.failure = describe_failure(j, written, blamed);
}

/* What cannot be evaluated counts as false: the claim got by without it. */
static void evaluate_along(void *context, const uw_expr *expr, bool *truths) {
    judge *j = context;
    uw_routine test = uw_compile_test(j->arena, j->claim, uw_plain_copy(j->arena, expr, NULL));
    for (uint32_t stop = 0; stop < j->length; stop++) {
        int64_t value = 0;
        load_stop(j, stop);
        truths[stop] = uw_run_query(&j->machine, test.code, test.registers, 0, &value) && value;
        if (j->machine.fault.kind == UW_FAULT_MEMORY)
            uw_arena_escape(j->arena);
    }
}

static bool is_accepted(judge *j) {
    uw_components components = uw_find_components(j->arena, (uint32_t)j->nodes.members.count, j->links);
    bool accepted = false;
    for (uint32_t i = 0; i < components.count; i++)
        accepted |= components.accepts[i];
    uw_lasso lasso = {j->length, j->loop, evaluate_along, j};
    return accepted && !(j->claim->formula && uw_holds_on_lasso(j->arena, j->claim->formula, &lasso));
}

/* Returns false if it was interrupted. A claim that counts may have no end of states, so it looks for a cycle
 * as it goes. */
static bool run_claim(judge *j, bool seeks_cycle) {
    uw_machine *m = &j->machine;
    uint32_t size = j->claim->memory_size;
    uint8_t *key = UW_NEW_ARRAY(j->arena, uint8_t, size + sizeof(uint32_t));
    load_stop(j, 0);
    node_for(j, key, 0);
    for (uint32_t node = 0; node < j->nodes.members.count && (seeks_cycle || j->judgement.verdict == UW_OK);
         node++) {
        if (seeks_cycle && node >= NODES_BETWEEN_LOOKS && (node & (node - 1)) == 0 && is_accepted(j))
            break;
        const uint8_t *known = j->nodes.bytes.items + j->nodes.members.items[node].start;
        uint32_t stop = uw_read_u32(known + size);
        uint32_t next = stop + 1 < j->length ? stop + 1 : j->loop;
        load_stop(j, stop);
        memcpy(m->state.items + j->claim->memory_offset, known, size);
        uw_verdict verdict = uw_read_state(&j->reader);
        if (verdict == UW_INCOMPLETE || (node % NODES_BETWEEN_LOOKS == 0 && !uw_may_go_on(m)))
            return false;
        if (verdict != UW_OK && j->judgement.verdict == UW_OK)
            describe_violation(j, verdict);
        j->is_alive_at_end |= stop + 1 == j->length && j->reader.moves.count > 0;
        for (size_t i = 0; verdict == UW_OK && next != NOWHERE && i < j->reader.moves.count; i++) {
            const uw_claim_move *move = &j->reader.moves.items[i];
            uw_remember(&j->reader, move, m->state.items);
            uint32_t successor = node_for(j, key, next);
            if (move->is_watched)
                UW_PUSH(j->arena, j->links, (uw_link_between){node, successor, move->owed});
        }
    }
    return true;
}

static const char *cycle_message(judge *j) {
    const uw_property *property = j->claim->property;
    const uw_course *c = &j->course;
    unsigned long long start = j->said.cycle_start;
    load_stop(j, c->stops.count - 1);
    const char *how =
        start + 1 == c->steps.count ? uw_format(j->arena, "step %llu can repeat for ever", start)
        : !c->has_stopped
            ? uw_format(j->arena, "steps %llu to %u can repeat for ever", start, (unsigned)c->steps.count - 1)
        : uw_is_proper_end(&j->machine)
            ? "the system has stopped at a valid end, so its last state lasts for ever"
            : "the system has stopped in a deadlock, so its last state lasts for ever";
    const char *what = property->kind == UW_PROPERTY_LTL ? uw_format(j->arena, "%s is false", j->claim->title)
                       : property->kind == UW_PROPERTY_PROGRESS ? "no process stands at a progress label"
                       : property->kind == UW_PROPERTY_NEVER    ? "the never claim accepts"
                       : j->model->monitor ? "a process or the trace keeps being at an accept label"
                                           : "a process keeps being at an accept label";
    const char *starving = c->starved.count ? uw_format(j->arena, "; %s could move all along, but %s a turn",
                                                        uw_threads_text(j->arena, c->starved),
                                                        c->starved.count == 1 ? "never gets" : "never get")
                                            : "";
    return uw_format(j->arena, "%s, and then %s%s", how, what, starving);
}

/* Returns false if a hidden variable turns out to matter, and it must be tried again. */
static bool try_judging(judge *j) {
    follow(j);
    if (j->course.is_whole && j->course.stops.count) {
        const char *flaw = find_loop(j);
        bool seeks_cycle = j->said.has_cycle && !flaw && j->loop != NOWHERE;
        bool is_done = run_claim(j, seeks_cycle);
        if (is_done && seeks_cycle && is_accepted(j))
            j->judgement = (uw_judgement){UW_CYCLE, cycle_message(j), NULL, j->course.starved, false};
        else if (is_done && j->judgement.verdict == UW_OK && j->said.has_cycle)
            j->judgement = (uw_judgement){UW_OK, flaw ? flaw : "the property holds on it", NULL,
                                          j->course.starved, !flaw};
    }
    if (j->machine.fault.kind == UW_FAULT_MEMORY)
        uw_arena_escape(j->arena);
    if (j->machine.fault.kind == UW_FAULT_INTERRUPTED)
        j->judgement = (uw_judgement){.verdict = UW_INCOMPLETE};
    return j->machine.fault.kind != UW_FAULT_FORGOTTEN;
}

static void keep_variable(judge *j, int64_t variable) {
    size_t count = j->claim->model->variables.count;
    j->claim->forgotten = memcpy(UW_NEW_ARRAY(j->arena, bool, count), j->claim->forgotten, count);
    j->claim->forgotten[variable] = false;
    uw_compile_claim(j->arena, j->claim, false, j->diagnostics);
}

static void judge_trail(void *context) {
    judge *j = context;
    while (!j->claim->refusal && !try_judging(j)) {
        keep_variable(j, j->machine.fault.value);
        j->judgement = (uw_judgement){0};
        j->links.count = 0;
        uw_byte_set_clear(&j->nodes);
    }
}

const uw_claim *uw_prepare_judging(uw_arena *arena, const uw_model *model, const char *property,
                                   uw_diagnostics *diagnostics) {
    const uw_property *stated = uw_find_property(model, property);
    if (stated && stated->kind != UW_PROPERTY_DETERMINISTIC) {
        uw_claim *claim = uw_make_claim(arena, model, stated, diagnostics);
        if (!claim->refusal)
            uw_compile_claim(arena, claim, false, diagnostics);
        return claim;
    }
    uw_file_error(diagnostics, uw_model_path(model),
                  "the trail is about '%s', which this model does not state", property);
    uw_arena_escape(arena);
}

/* A step's failure counts only if the claim gets that far. */
static void judge_failure(void *context) {
    judge *j = context;
    follow(j);
    uw_verdict of_last_step =
        uw_fault_is_error(j->machine.fault.kind) ? uw_fault_verdict(j->machine.fault.kind) : UW_OK;
    if (j->course.stops.count && (j->course.is_whole || of_last_step != UW_OK)) {
        find_loop(j);
        run_claim(j, false);
    }
    if (j->machine.fault.kind == UW_FAULT_MEMORY)
        uw_arena_escape(j->arena);
    if (j->judgement.verdict == UW_OK && (j->is_alive_at_end || !j->course.stops.count))
        j->judgement.verdict = of_last_step;
}

/* `j` starts with its arena, model, options and diagnostics. */
static void hear(judge *j, const uw_claim *claim, void (*way)(void *context)) {
    uw_claim own = *claim;
    j->said = j->options->trail->claim;
    j->claim = &own;
    j->budget.limit = UINT64_MAX;
    j->machine.budget = &j->budget;
    j->reader = (uw_claim_reader){.claim = &own, .machine = &j->machine};
    bool judged = uw_arena_try(j->arena, way, j);
    uw_claim_reader_free(&j->reader);
    uw_machine_free(&j->machine);
    uw_byte_set_free(&j->budget, &j->nodes);
    j->reader.claim = j->claim = NULL;
    if (!judged)
        uw_arena_escape(j->arena);
}

uw_judgement uw_judge_by(uw_arena *arena, const uw_claim *claim, const uw_model *model,
                         const uw_run_options *options, uw_diagnostics *diagnostics) {
    judge j = {.arena = arena, .model = model, .options = options, .diagnostics = diagnostics};
    hear(&j, claim, judge_trail);
    return j.judgement;
}

bool uw_claim_meets_failure(uw_arena *arena, const uw_claim *claim, const uw_trail *trail,
                            uw_diagnostics *diagnostics) {
    uw_claim stepwise = *claim;
    uw_compile_claim(arena, &stepwise, false, diagnostics);
    judge j = {.arena = arena,
               .model = trail->model,
               .options = &(uw_run_options){.trail = trail},
               .diagnostics = diagnostics};
    hear(&j, &stepwise, judge_failure);
    return j.judgement.verdict != UW_OK;
}

uw_judgement uw_judge(uw_arena *arena, const uw_model *model, const uw_run_options *options,
                      uw_diagnostics *diagnostics) {
    const uw_claim *claim = uw_prepare_judging(arena, model, options->trail->claim.property, diagnostics);
    return uw_judge_by(arena, claim, model, options, diagnostics);
}
