/* Labels, and which one a name means: an inline's are there once for each call. */
#include "front/promela/parser.h"

uw_label *uw_parse_label(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *name = uw_take(c);
    const uw_spelling *spelling = uw_spell(p, name);
    uw_take(c);
    if (uw_find_variable(p, name->text))
        uw_complain(c, name->at, "'%s' is a variable, so it cannot be a label too", name->text);
    const uw_label *other = uw_names_get(&p->scope->labels, name->text);
    if (other)
        uw_complain(c, name->at, "the label '%s' is already on line %u", name->text,
                    (unsigned)uw_position_line(uw_position_shown(other->at)));
    uw_label *label = UW_NEW(c->arena, uw_label);
    *label = (uw_label){.name = name->text,
                        .at = name->at,
                        .spelling = spelling,
                        .unit = p->proctype->unit,
                        .id = p->labels.count};
    uw_label_list *namesakes = uw_names_get(&p->proctype->labels, name->text);
    if (!namesakes) {
        namesakes = UW_NEW(c->arena, uw_label_list);
        uw_names_set(c->arena, &p->proctype->labels, name->text, namesakes);
    }
    UW_PUSH(c->arena, *namesakes, label);
    uw_names_set(c->arena, &p->scope->labels, name->text, label);
    UW_PUSH(c->arena, p->labels, label);
    return label;
}

static bool is_within(const uw_label *label, const uw_inline_call *call) {
    return label && label->id >= call->first_label && label->id < call->end_label;
}

static uw_label *last_before(const uw_label_list *labels, uint32_t id) {
    uint32_t count = 0;
    for (uint32_t end = labels->count; count < end;) {
        uint32_t middle = count + (end - count) / 2;
        if (labels->items[middle]->id < id)
            count = middle + 1;
        else
            end = middle;
    }
    return count ? labels->items[count - 1] : NULL;
}

/* Complains if there is none. */
static const uw_label_list *labels_named(uw_parser *p, const uw_proctype *proctype, const char *name,
                                         uw_position at) {
    const uw_label_list *namesakes = uw_names_get(&proctype->labels, name);
    if (!namesakes) {
        uw_suggestion suggestion = {.wanted = name};
        uw_suggest_from(&suggestion, &proctype->labels);
        uw_complain(&p->cursor, at, "'%s' has no label '%s'%s", proctype->unit->name, name,
                    uw_suggestion_text(p->cursor.arena, &suggestion));
    }
    return namesakes;
}

static uw_label *nearest_around(const uw_scope *scope, const char *name) {
    uw_label *nearest = NULL;
    for (; scope && !nearest; scope = scope->outer)
        nearest = uw_names_get(&scope->labels, name);
    return nearest;
}

static uw_label *first_or_last(uw_parser *p, const uw_label_list *namesakes, bool wants_first,
                               uw_position at) {
    uw_label *label = namesakes->items[wants_first ? 0 : namesakes->count - 1];
    if (namesakes->count > 1)
        uw_warning(p->cursor.diagnostics, at, "'%s' has %u labels '%s', and this means only the %s",
                   label->unit->name, (unsigned)namesakes->count, label->name,
                   wants_first ? "first" : "last");
    return label;
}

uw_label *uw_find_destination(uw_parser *p, const uw_goto *jump) {
    const uw_label_list *namesakes = labels_named(p, p->proctype, jump->node->name, jump->name_at);
    if (!namesakes)
        return NULL;
    uw_label *nearest = nearest_around(jump->scope, jump->node->name);
    for (const uw_expansion *around = jump->name_at.call; around; around = around->use.call) {
        const uw_inline_call *call = (const uw_inline_call *)around;
        uw_label *last = last_before(namesakes, call->end_label);
        if (is_within(last, call))
            return is_within(nearest, call) ? nearest : last;
    }
    return nearest ? nearest : first_or_last(p, namesakes, false, jump->name_at);
}

uw_label *uw_find_remote_label(uw_parser *p, const uw_remote_label *remote) {
    const uw_expr *expr = remote->expr;
    const uw_label_list *namesakes = labels_named(p, remote->proctype, expr->name, expr->at);
    uw_label *nearest = nearest_around(remote->scope, expr->name);
    return nearest || !namesakes ? nearest : first_or_last(p, namesakes, true, expr->at);
}
