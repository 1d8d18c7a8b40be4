#include "history/values.h"
#include "model/evaluator.h"
#include "property/determinism.h"

enum { COMPARISONS_BETWEEN_POLLS = 4096 };

/* An entry or an exit for the plain names, and one for the primed. */
typedef struct {
    const int64_t *sides[2];
} two_states;

typedef struct {
    const int64_t *items;
    size_t count;
} values;

/* ---- Predicates ---- */

static values values_of(const two_states *s, const uw_expr *name, bool primed) {
    const int64_t *at = s->sides[primed];
    while (at[0] != name->variable->id)
        at += 2 + at[1];
    return (values){at + 2, (size_t)at[1]};
}

static bool read_part(uw_evaluator *e, const uw_expr *part, int64_t *value) {
    const two_states *s = e->context;
    const uw_expr *name = part->kind == UW_EXPR_VARIABLE ? part : part->left;
    values held = values_of(s, name, name->primed);
    int64_t index = 0;
    switch (part->kind) {
    case UW_EXPR_LENGTH: *value = (int64_t)held.count; return true;
    case UW_EXPR_INDEX:
    case UW_EXPR_VARIABLE:
        if ((part != name && !uw_compute(e, part->right, &index)) || (uint64_t)index >= held.count)
            return false;
        *value = held.items[index];
        return true;
    default: { /* Whole arrays or queues are compared. */
        values other = values_of(s, part->right, part->right->primed);
        bool are_equal = held.count == other.count &&
                         memcmp(held.items, other.items, held.count * sizeof *held.items) == 0;
        *value = are_equal == (part->kind == UW_EXPR_EQUAL);
        return true;
    }
    }
}

/* If it has no value, it is false, and `failed` is the part to blame. */
static bool holds(two_states s, const uw_expr *predicate, const uw_expr **failed) {
    uw_evaluator e = {.arithmetic = UW_CHECK_64, .read = read_part, .context = &s};
    int64_t value = 0;
    bool has_value = uw_compute(&e, predicate, &value);
    *failed = e.failed;
    return has_value && value;
}

/* ---- Comparing ---- */

static const int64_t *words_of(const uw_byte_set *set, size_t index) {
    return (const int64_t *)(const void *)(set->bytes.items + set->members.items[index].start);
}

/* A stored entry starts with the id of its block's variable. */
static two_states states_of(const uw_block_judge *j, const size_t pairs[2], bool at_entry) {
    two_states s = {0};
    for (size_t side = 0; side < 2; side++) {
        const uw_block_pair *pair = &j->pairs.items[pairs[side]];
        s.sides[side] = at_entry ? words_of(&j->entries, pair->entry) + 1 : words_of(&j->exits, pair->exit);
    }
    return s;
}

static uw_verdict find(uw_block_judge *j, const uw_node *block, const size_t pairs[2], const uw_expr *failed,
                       bool is_in_assume) {
    j->finding = (uw_block_finding){.verdict = failed ? UW_RUNTIME : UW_NONDETERMINISTIC,
                                    .failed = failed ? failed : block->action.value,
                                    .is_in_assume = is_in_assume};
    UW_EACH (property, j->model->properties)
        if (property->block == block)
            j->finding.block = property;
    for (size_t side = 0; side < 2; side++) {
        j->finding.pairs[side] = pairs[side];
        j->finding.tags[side] = j->pairs.items[pairs[side]].tag;
        j->finding.steps[side] = j->pairs.items[pairs[side]].steps;
    }
    return j->finding.verdict;
}

static bool may_go_on(uw_block_judge *j) {
    j->is_interrupted =
        ++j->comparisons % COMPARISONS_BETWEEN_POLLS == 0 && j->keep_going && !j->keep_going(j->context);
    return !j->is_interrupted;
}

/* The newest pair, on one side, with each pair that has some entry on the other. */
static uw_verdict compare(uw_block_judge *j, const uw_node *block, size_t entry, size_t new_side) {
    size_t pairs[2];
    size_t *old = &pairs[1 - new_side];
    pairs[new_side] = j->pairs.count - 1;
    *old = j->latest.items[entry];
    const uw_expr *failed = NULL;
    bool applies = !block->condition || holds(states_of(j, pairs, true), block->condition, &failed);
    if (failed)
        return find(j, block, pairs, failed, true);
    j->has_compared |= applies;
    for (; applies && *old != SIZE_MAX; *old = j->pairs.items[*old].next) {
        if (!holds(states_of(j, pairs, false), block->action.value, &failed))
            return find(j, block, pairs, failed, false);
        if (!may_go_on(j))
            return UW_INCOMPLETE;
    }
    return may_go_on(j) ? UW_OK : UW_INCOMPLETE;
}

static uw_verdict compare_newest(uw_block_judge *j, const uw_node *block) {
    size_t own = j->pairs.items[j->pairs.count - 1].entry;
    size_t end = block->condition ? j->entries.members.count : own + 1;
    uw_verdict verdict = UW_OK;
    for (size_t entry = block->condition ? 0 : own; entry < end && verdict == UW_OK; entry++) {
        if (*words_of(&j->entries, entry) != block->variable->id)
            continue;
        verdict = compare(j, block, entry, 1);
        if (verdict == UW_OK)
            verdict = compare(j, block, entry, 0);
    }
    return verdict;
}

static uw_set_result remember(uw_block_judge *j, uw_byte_set *set, const void *words, size_t count) {
    return uw_byte_set_add(j->budget, set, words, count * sizeof(int64_t));
}

static uw_verdict judge_execution(uw_block_judge *j, const int64_t *execution, uint64_t tag) {
    const uw_node *block = j->model->edges.items[execution[UW_EXECUTION_EDGE]]->node;
    const int64_t *entry = execution + UW_EXECUTION_HEADER;
    size_t entry_size = (size_t)execution[UW_ENTRY_SIZE];
    if (!UW_RESERVE(j->budget, j->key, entry_size + 1) ||
        !UW_RESERVE(j->budget, j->pairs, j->pairs.count + 1) ||
        !UW_RESERVE(j->budget, j->latest, j->latest.count + 1))
        return UW_INCOMPLETE;
    j->key.items[0] = block->variable->id;
    memcpy(j->key.items + 1, entry, entry_size * sizeof *entry);
    if (remember(j, &j->exits, entry + entry_size, (size_t)execution[UW_EXIT_SIZE]) == UW_SET_FULL ||
        remember(j, &j->entries, j->key.items, entry_size + 1) == UW_SET_FULL)
        return UW_INCOMPLETE;
    if (j->entries.last == j->latest.count)
        j->latest.items[j->latest.count++] = SIZE_MAX;
    uw_set_result result = remember(j, &j->known, (uint64_t[]){j->entries.last, j->exits.last}, 2);
    if (result != UW_SET_ADDED)
        return result == UW_SET_PRESENT ? UW_OK : UW_INCOMPLETE;
    size_t *latest = &j->latest.items[j->entries.last];
    j->pairs.items[j->pairs.count] = (uw_block_pair){j->entries.last, j->exits.last, *latest, tag,
                                                     (uint64_t)execution[UW_EXECUTION_STEPS]};
    *latest = j->pairs.count++;
    return compare_newest(j, block);
}

uw_verdict uw_judge_executions(uw_block_judge *j, const int64_t *executions, size_t size, uint64_t tag) {
    uw_verdict verdict = UW_OK;
    for (size_t at = 0; at < size && verdict == UW_OK;
         at += UW_EXECUTION_HEADER + (size_t)(executions[at + UW_ENTRY_SIZE] + executions[at + UW_EXIT_SIZE]))
        verdict = judge_execution(j, executions + at, tag);
    return verdict;
}

void uw_block_judge_free(uw_block_judge *j) {
    uw_byte_set_free(j->budget, &j->entries);
    uw_byte_set_free(j->budget, &j->exits);
    uw_byte_set_free(j->budget, &j->known);
    UW_RELEASE(j->budget, j->latest);
    UW_RELEASE(j->budget, j->pairs);
    UW_RELEASE(j->budget, j->key);
}

/* ---- Describing ---- */

typedef struct {
    uw_arena *arena;
    two_states states;
    const char *suffix;
    UW_LIST(uw_binding) operands;
} describer;

static void add_operand(describer *d, const char *name, const char *value) {
    name = uw_format(d->arena, "%s%s", name, d->suffix);
    UW_EACH (earlier, d->operands)
        if (strcmp(earlier->name, name) == 0)
            return;
    UW_PUSH(d->arena, d->operands, (uw_binding){name, value});
}

/* A long list is cut short, so the first difference is given too. */
static void add_difference(describer *d, const uw_expr *name) {
    values sides[] = {values_of(&d->states, name, false), values_of(&d->states, name, true)};
    size_t at = 0;
    while (at < sides[0].count && at < sides[1].count && sides[0].items[at] == sides[1].items[at])
        at++;
    if (at >= UW_MOST_ITEMS_SHOWN && at < sides[0].count && at < sides[1].count)
        add_operand(d, uw_format(d->arena, "%s%s[%zu]", name->name, name->primed ? "'" : "", at),
                    uw_format(d->arena, "%lld", (long long)sides[name->primed].items[at]));
}

static bool add_if_name(const uw_expr *part, void *context) {
    describer *d = context;
    if (part->kind != UW_EXPR_VARIABLE)
        return false;
    values held = values_of(&d->states, part, part->primed);
    uw_value value = uw_value_of_cells(d->arena, part->variable, held.items, held.count);
    add_operand(d, uw_format(d->arena, "%s%s", part->name, part->primed ? "'" : ""),
                uw_value_text(d->arena, &value));
    add_difference(d, part);
    return false;
}

const uw_statement *uw_describe_finding(uw_arena *arena, const uw_block_judge *j) {
    const uw_block_finding *f = &j->finding;
    const uw_node *block = f->block->block;
    describer d = {.arena = arena, .states = states_of(j, f->pairs, false), .suffix = ""};
    if (!f->is_in_assume)
        uw_expr_find(block->action.value, add_if_name, &d);
    d.states = states_of(j, f->pairs, true);
    d.suffix = " at entry";
    uw_expr_find(block->condition, add_if_name, &d);
    uw_position at = f->failed->at;
    uw_statement *statement = UW_NEW(arena, uw_statement);
    *statement = (uw_statement){.text = uw_copy(arena, at.source->text + at.offset, at.size),
                                .place = uw_position_place(arena, at),
                                .operands = d.operands.items,
                                .operand_count = d.operands.count};
    return statement;
}
