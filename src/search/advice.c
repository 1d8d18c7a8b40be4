/* What a newcomer would want to be told about an answer. None of it changes a verdict, and each extra search
 * is given up after a time in proportion to the answer's own. */
#include "base/host.h"
#include "search/checker.h"

/* In seconds, and as multiples of the answer's time. To prove a stronger formula takes a whole search; the
 * cycles that a parked process hides are found soon, if at all. */
static const double least_patience = 1, patience_for_proof = 1.5, patience_for_cycle = 0.05;
static const double least_patience_for_fairness = 3, patience_for_fairness = 3;

enum { LONGEST_QUOTE = 60 };

/* ---- Starving ---- */

static void advise_on_starving(uw_checker *c, const uw_answered_claim *answered,
                               uw_property_result *property) {
    uw_ask(c, (uw_question){answered->claim, true,
                            least_patience_for_fairness + patience_for_fairness * answered->seconds});
    property->if_fair = c->search.verdict;
    property->advice = uw_format(
        c->arena, "The cycle starves %s. %s", answered->starved,
        property->if_fair == UW_OK ? "With --fair, which rules that out, the property holds."
        : property->if_fair == UW_INCOMPLETE
            ? "--fair rules that out; a short search did not settle whether the property then holds."
            : "But --fair does not make the property hold: add it to see a fair run that fails.");
}

/* ---- Vacuity, after Beer, Ben-David, Eisner and Rodeh: would it hold with `false` as a consequence? ---- */

typedef struct {
    uw_checker *checker;
    const uw_claim *claim;
    uw_expr *root; /* a copy of the formula, which is changed and put back */
    double deadline;
    uw_diagnostics ignored;
    uw_claim *stronger;
    bool has_other_demands, is_vacuous;
} doubter;

static uw_expr *copy_logic(uw_arena *arena, const uw_expr *formula) {
    if (!formula || !uw_takes_formulas(formula))
        return (uw_expr *)formula;
    uw_expr *copy = UW_NEW(arena, uw_expr);
    *copy = *formula;
    copy->left = copy_logic(arena, formula->left);
    copy->right = copy_logic(arena, formula->right);
    return copy;
}

static void make_stronger_claim(void *context) {
    doubter *d = context;
    uw_property *property = UW_NEW(d->checker->arena, uw_property);
    *property = *d->claim->property;
    property->formula = d->root;
    d->stronger = uw_make_claim(d->checker->arena, d->checker->model, property, &d->ignored);
}

static bool holds_without_consequence(doubter *d, uw_expr *implication) {
    uw_checker *c = d->checker;
    uw_expr *consequence = implication->right;
    double patience = d->deadline - uw_clock();
    implication->right = uw_expr_constant(c->arena, consequence->at, 0);
    bool is_made = patience > 0 && uw_arena_try(c->arena, make_stronger_claim, d);
    uw_arena_free(&d->ignored.arena);
    d->ignored = (uw_diagnostics){0};
    if (is_made)
        uw_ask(c, (uw_question){d->stronger, c->options->fair, patience});
    implication->right = consequence;
    return is_made && c->search.verdict == UW_OK;
}

/* Where the formula asks a part to hold. */
typedef enum { AT_FIRST, THROUGHOUT, SOMEWHERE } scope;

static const char *why_vacuous(const uw_expr *premise, bool must_hold, scope asked) {
    if (asked == SOMEWHERE)
        return "alone decides it, so what follows could as well be 'false'";
    if (asked == THROUGHOUT)
        return must_hold ? "never holds where it would matter" : "always holds where it would matter";
    if (uw_is_temporal(premise))
        return must_hold ? "holds on no run" : "holds on every run";
    return must_hold ? "is false in the first state; to ask about every state, put [] in front"
                     : "is true in the first state; to ask about every state, put [] in front";
}

static void warn_of_vacuity(doubter *d, const uw_expr *implication, scope asked) {
    const uw_expr *premise = implication->left;
    bool must_hold = implication->kind == UW_EXPR_IMPLIES || premise->kind == UW_EXPR_NOT;
    premise = implication->kind == UW_EXPR_OR && must_hold ? premise->left : premise;
    uw_arena *arena = d->checker->arena;
    uw_position at = uw_position_shown(premise->at);
    uw_warning(d->checker->diagnostics, premise->at, "%s%s holds only vacuously: '%s' %s",
               d->has_other_demands ? "a part of " : "", d->claim->title,
               uw_shorten(arena, uw_copy(arena, at.source->text + at.offset, at.size), LONGEST_QUOTE),
               why_vacuous(premise, must_hold, asked));
    d->is_vacuous = true;
}

/* Only a part that the formula wants to be true is made stronger by a false consequence. */
static void doubt_implications(doubter *d, uw_expr *part, bool is_wanted, scope asked) {
    if (!part || !uw_takes_formulas(part) || part->kind == UW_EXPR_EQUIVALENT)
        return;
    uw_expr_kind kind = part->kind;
    bool implies = kind == UW_EXPR_IMPLIES ||
                   (kind == UW_EXPR_OR && uw_is_temporal(part->right) && !uw_is_temporal(part->left));
    if (is_wanted && implies && holds_without_consequence(d, part)) {
        warn_of_vacuity(d, part, asked);
        return;
    }
    d->has_other_demands |= kind == UW_EXPR_AND;
    if (kind == UW_EXPR_ALWAYS && asked == AT_FIRST)
        asked = THROUGHOUT;
    else if (kind != UW_EXPR_ALWAYS && kind != UW_EXPR_AND && !implies)
        asked = SOMEWHERE;
    bool negates = kind == UW_EXPR_NOT || kind == UW_EXPR_IMPLIES;
    doubt_implications(d, part->left, is_wanted != negates, negates ? SOMEWHERE : asked);
    doubt_implications(d, part->right, is_wanted, asked);
}

/* Returns whether it holds vacuously. */
static bool doubt_formula(uw_checker *c, const uw_claim *claim, double seconds) {
    if (!claim->automaton.states.items[0].arcs.count) {
        uw_warning(c->diagnostics, claim->formula->at, "%s holds only vacuously: it is true of every model",
                   claim->title);
        return true;
    }
    if (!uw_is_temporal(claim->formula)) {
        uw_warning(c->diagnostics, claim->formula->at,
                   "%s speaks only of the first state; to ask about every state, put [] in front",
                   claim->title);
        return false;
    }
    doubter d = {.checker = c,
                 .claim = claim,
                 .root = copy_logic(c->arena, claim->formula),
                 .deadline = uw_clock() + least_patience + patience_for_proof * seconds};
    doubt_implications(&d, d.root, true, AT_FIRST);
    return d.is_vacuous;
}

/* ---- Parked processes ---- */

/* Would there be a cycle if only a step from a progress label counted? Then its states all have a process
 * standing at one, and not moving from it. */
static void doubt_progress(uw_checker *c, const uw_claim *claim, double seconds) {
    uw_claim *by_step = UW_NEW(c->arena, uw_claim);
    *by_step = *claim;
    by_step->progress_by_step = true;
    uw_ask(c, (uw_question){by_step, c->options->fair, least_patience / 4 + patience_for_cycle * seconds});
    if (c->search.verdict != UW_CYCLE)
        return;
    uw_parked parked = uw_find_parked(c->arena, by_step, &c->search.path, c->diagnostics);
    if (parked.point)
        uw_warning(c->diagnostics,
                   parked.point->options.count ? parked.point->options.items[0].edge->node->at
                                               : claim->property->at,
                   "process %u (%s) can stay parked at this progress label while the others go round without "
                   "progress; standing at the label counts as progress, so that cycle is not reported",
                   (unsigned)parked.pid, parked.point->unit->name);
}

void uw_advise(uw_checker *c, const uw_answered_claim *answered, uw_property_result *property) {
    const uw_claim *claim = answered->claim;
    c->property = property;
    if (answered->starved)
        advise_on_starving(c, answered, property);
    if (property->verdict != UW_OK)
        return;
    if (claim->formula) {
        property->is_vacuous = doubt_formula(c, claim, answered->seconds);
    } else if (claim->property->kind == UW_PROPERTY_PROGRESS) {
        doubt_progress(c, claim, answered->seconds);
    } else if (claim->property->kind == UW_PROPERTY_NEVER && answered->transitions == 1) {
        property->is_vacuous = true;
        uw_warning(c->diagnostics, claim->property->at,
                   "the claim blocks in the first state, so it follows no run, and holds only vacuously");
    }
}
