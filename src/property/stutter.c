/* Whether a claim ignores stuttering.
 *
 * A formula does if it has no X. A never claim does exactly when, for each letter a, the words a and aa can
 * replace each other in every context: in x a y z z z ..., and in x ay ay ay ... (Arnold's congruence). There
 * are finitely many contexts, since a word matters only by what it does to the claim's states. The letters
 * are the values of the claim's conditions, taken as independent: true, false, or a failure, which ends the
 * claim. A claim that is too large is not shown to. */
#include "property/stutter.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "machine/compiler.h"
#include "property/claim.h"

enum {
    MOST_STATES = 32,
    MOST_ATOMS = 10,
    MOST_LETTERS = 64,
    MOST_EFFECTS = 2048,
    MOST_SETS = 2048,
    LONGEST_MOVE = 8
};

typedef uint32_t state_set;

typedef enum { IS_FALSE, IS_TRUE, FAILS } truth;

/* What a word does: where it can take each state, and where by way of an accepting one. */
typedef struct {
    state_set to[MOST_STATES], accepting[MOST_STATES];
} effect;

typedef UW_LIST(state_set) set_list;

typedef struct {
    uw_arena *arena;
    const uw_model *model;
    const uw_unit *claim;
    uint32_t states;                /* its points, then one that accepts whatever follows */
    UW_LIST(const uw_expr *) atoms; /* by bit of a letter; one that can fail has a second, for that */
    bool gives_up;
    UW_LIST(effect) effects; /* those of the letters come first */
    UW_LIST(uint64_t) hashes;
    set_list starts; /* where some word leads from the first state */
} tester;

static truth read_atom(tester *t, const uw_expr *expr, uint32_t letter) {
    uint32_t bits = uw_can_fail(t->model, expr) ? 2 : 1;
    uint32_t atom = 0;
    while (atom < t->atoms.count && !uw_expr_equal(t->atoms.items[atom], expr))
        atom++;
    t->gives_up |= atom + bits > MOST_ATOMS;
    while (!t->gives_up && t->atoms.count < atom + bits)
        UW_PUSH(t->arena, t->atoms, expr);
    return bits == 2 && letter >> atom & 2 ? FAILS : letter >> atom & 1 ? IS_TRUE : IS_FALSE;
}

static truth truth_of(tester *t, const uw_expr *expr, uint32_t letter) {
    int64_t value = 0;
    if (uw_fold(expr, t->model->arithmetic, false, &value))
        return value ? IS_TRUE : IS_FALSE;
    if (expr->kind != UW_EXPR_NOT && expr->kind != UW_EXPR_AND && expr->kind != UW_EXPR_OR)
        return read_atom(t, expr, letter);
    truth left = truth_of(t, expr->left, letter);
    if (expr->kind == UW_EXPR_NOT)
        return left == FAILS ? FAILS : left == IS_TRUE ? IS_FALSE : IS_TRUE;
    return left == (expr->kind == UW_EXPR_AND ? IS_TRUE : IS_FALSE) ? truth_of(t, expr->right, letter) : left;
}

static state_set state_of(const tester *t, const uw_point *point) {
    uint32_t state =
        point && !uw_ends_claim(point) ? point->id - t->claim->points.items[0]->id : t->states - 1;
    assert(state < 8 * sizeof(state_set));
    return (state_set)1 << state;
}

/* One move of the claim, which may be an atomic sequence. */
static state_set move(tester *t, const uw_point *point, uint32_t letter, unsigned length) {
    state_set reached = 0;
    bool is_open = false;
    t->gives_up |= length == LONGEST_MOVE || (length && point->marks & UW_MARK_ACCEPT);
    UW_EACH (option, point->options) {
        const uw_edge *edge = option->edge;
        const uw_action *action = uw_edge_action(edge);
        t->gives_up |= option->tier || (action->kind != UW_DO_NOTHING && action->kind != UW_DO_ASSERT &&
                                        action->kind != UW_DO_PRINT);
        UW_EACH (printed, action->arguments)
            t->gives_up |= uw_can_fail(t->model, *printed);
        truth guard = edge->guard ? truth_of(t, edge->guard, letter) : IS_TRUE;
        if (guard == IS_FALSE || (edge->otherwise && is_open) || t->gives_up)
            continue;
        is_open = true;
        bool fails =
            guard == FAILS || (action->kind == UW_DO_ASSERT && truth_of(t, action->value, letter) != IS_TRUE);
        reached |= fails ? state_of(t, NULL)
                   : edge->keeps_control && !uw_ends_claim(edge->target)
                       ? move(t, edge->target, letter, length + 1)
                       : state_of(t, edge->target);
    }
    t->gives_up |= length && !is_open;
    return reached;
}

static state_set image(const state_set *relation, state_set from) {
    state_set to = 0;
    for (; from; from &= from - 1)
        to |= relation[__builtin_ctz(from)];
    return to;
}

static state_set preimage(const tester *t, const state_set *relation, state_set to) {
    state_set from = 0;
    for (uint32_t state = 0; state < t->states; state++)
        from |= (state_set)((relation[state] & to) != 0) << state;
    return from;
}

static effect then(const tester *t, const effect *first, const effect *second) {
    effect both = {0};
    for (uint32_t state = 0; state < t->states; state++) {
        both.to[state] = image(second->to, first->to[state]);
        both.accepting[state] =
            image(second->to, first->accepting[state]) | image(second->accepting, first->to[state]);
    }
    return both;
}

/* The states from which a word, repeated for ever, is accepted. */
static state_set accepts_repeated(const tester *t, const effect *word) {
    state_set reach[MOST_STATES] = {0};
    state_set on_cycles = 0;
    for (uint32_t state = 0; state < t->states; state++)
        reach[state] = word->to[state] | (state_set)1 << state;
    for (uint32_t middle = 0; middle < t->states; middle++)
        for (uint32_t state = 0; state < t->states; state++)
            reach[state] |= reach[state] >> middle & 1 ? reach[middle] : 0;
    for (uint32_t state = 0; state < t->states; state++)
        on_cycles |= image(reach, word->accepting[state]) & (state_set)1 << state;
    return preimage(t, reach, on_cycles);
}

static void add_effect(tester *t, effect e) {
    uint64_t hash = uw_hash(&e, sizeof e);
    for (uint32_t i = 0; i < t->effects.count; i++)
        if (t->hashes.items[i] == hash && memcmp(&t->effects.items[i], &e, sizeof e) == 0)
            return;
    UW_PUSH(t->arena, t->effects, e);
    UW_PUSH(t->arena, t->hashes, hash);
    t->gives_up |= t->effects.count > MOST_EFFECTS;
}

static void add_set(tester *t, set_list *sets, state_set set) {
    UW_EACH (known, *sets)
        if (*known == set)
            return;
    UW_PUSH(t->arena, *sets, set);
    t->gives_up |= sets->count > MOST_SETS;
}

static void find_letters(tester *t, bool all_accept) {
    for (uint32_t letter = 0; !t->gives_up && letter < 1U << t->atoms.count; letter++) {
        effect e = {0};
        for (uint32_t state = 0; state + 1 < t->states; state++) {
            const uw_point *point = t->claim->points.items[state];
            e.to[state] = move(t, point, letter, 0);
            e.accepting[state] = all_accept || point->marks & UW_MARK_ACCEPT ? e.to[state] : 0;
        }
        e.to[t->states - 1] = e.accepting[t->states - 1] = state_of(t, NULL);
        add_effect(t, e);
    }
    t->gives_up |= t->effects.count > MOST_LETTERS;
}

/* Whether no prefix can lead to one of the sets without leading to the other. */
static bool are_alike(const tester *t, state_set a, state_set b) {
    for (uint32_t i = 0; a != b && i < t->starts.count; i++)
        if (!(t->starts.items[i] & a) != !(t->starts.items[i] & b))
            return false;
    return true;
}

static bool may_repeat(const tester *t, const effect *once, set_list endings) {
    effect twice = then(t, once, once);
    UW_EACH (ending, endings)
        if (!are_alike(t, preimage(t, once->to, *ending), preimage(t, twice.to, *ending)))
            return false;
    UW_EACH (rest, t->effects) {
        effect shorter = then(t, once, rest);
        effect longer = then(t, &twice, rest);
        if (!are_alike(t, accepts_repeated(t, &shorter), accepts_repeated(t, &longer)))
            return false;
    }
    return true;
}

/* Adds the sets from which some word leads into one of them. */
static void close_backwards(tester *t, set_list *sets, uint32_t letters) {
    for (uint32_t i = 0; !t->gives_up && i < sets->count; i++)
        for (uint32_t letter = 0; letter < letters; letter++)
            add_set(t, sets, preimage(t, t->effects.items[letter].to, sets->items[i]));
}

/* A word that takes the claim to its end must still do so with a letter doubled, or a trail would stop short
 * once the hidden steps were put back. */
static bool may_stretch(const tester *t, const effect *once, set_list finishes) {
    UW_EACH (finish, finishes) {
        state_set shorter = preimage(t, once->to, *finish);
        state_set longer = preimage(t, once->to, shorter);
        if (!are_alike(t, longer, longer | shorter))
            return false;
    }
    return true;
}

static bool claim_ignores_stuttering(uw_arena *arena, const uw_model *model, const uw_unit *claim,
                                     bool all_accept) {
    tester t = {.arena = arena, .model = model, .claim = claim, .states = claim->points.count + 1};
    if (t.states > MOST_STATES || claim->variables.count)
        return false;
    find_letters(&t, all_accept);
    uint32_t letters = t.effects.count;
    set_list endings = {0}; /* for some endless word, the states from which it is accepted */
    add_set(&t, &t.starts, state_of(&t, claim->entry));
    for (uint32_t i = 0; !t.gives_up && i < t.effects.count; i++) {
        add_set(&t, &t.starts, image(t.effects.items[i].to, t.starts.items[0]));
        add_set(&t, &endings, accepts_repeated(&t, &t.effects.items[i]));
        for (uint32_t letter = 0; letter < letters; letter++)
            add_effect(&t, then(&t, &t.effects.items[i], &t.effects.items[letter]));
    }
    /* A step of the model that fails counts if the claim is still alive, in whichever state. */
    add_set(&t, &endings, (state_set)((UINT64_C(1) << t.states) - 1));
    set_list finishes = {0}; /* for some word, the states from which it leads to the end */
    add_set(&t, &finishes, state_of(&t, NULL));
    close_backwards(&t, &endings, letters);
    close_backwards(&t, &finishes, letters);
    for (uint32_t letter = 0; !t.gives_up && letter < letters; letter++)
        t.gives_up = !may_repeat(&t, &t.effects.items[letter], endings) ||
                     !may_stretch(&t, &t.effects.items[letter], finishes);
    return !t.gives_up;
}

bool uw_ignores_stuttering(uw_arena *arena, const uw_model *model, const uw_property *property) {
    if (!property->claim)
        return !uw_expr_contains(property->formula, UW_EXPR_NEXT);
    bool processes_accept = false; /* Then any run that the claim can follow for ever may count. */
    UW_EACH (point, model->points)
        processes_accept |= (*point)->marks & UW_MARK_ACCEPT && (*point)->unit->kind != UW_UNIT_CLAIM;
    return claim_ignores_stuttering(arena, model, property->claim, false) &&
           (!processes_accept || claim_ignores_stuttering(arena, model, property->claim, true));
}
