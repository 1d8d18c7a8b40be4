#include "history/derived.h"

#include <inttypes.h>
#include <string.h>

#include "base/names.h"

typedef struct {
    uw_arena *arena;
    bool inverted, generates;
    uw_derivation *derivation;
    uw_map takes_steps, identifiers; /* by original node */
    uw_names used;
    uint32_t counts[UW_NODE_DETERMINISTIC + 1];
} deriver;

static uint64_t key_of(const uw_node *node) {
    return (uintptr_t)node;
}

/* ---- Construct identifiers ---- */

static const char *letter_of(const uw_node *node) {
    switch (node->kind) {
    case UW_NODE_IF: return "i";
    case UW_NODE_WHILE: return "w";
    case UW_NODE_SCOPE: return "b";
    case UW_NODE_PROCEDURE: return "p";
    case UW_NODE_CALL: return "c";
    default: return NULL;
    }
}

static void note_identifiers(deriver *d, const uw_node *node) {
    if (node->kind == UW_NODE_REMOVAL)
        return;
    if (node->identifier) /* Its version aside */
        uw_names_set(d->arena, &d->used, uw_copy(d->arena, node->identifier, strcspn(node->identifier, ".")),
                     d);
    UW_EACH (child, node->children)
        note_identifiers(d, *child);
}

static void generate_identifiers(deriver *d, const uw_node *node) {
    if (node->kind == UW_NODE_REMOVAL)
        return;
    const char *identifier = node->identifier;
    while (!identifier && letter_of(node)) {
        const char *name = uw_format(d->arena, "%s%" PRIu32, letter_of(node), ++d->counts[node->kind]);
        identifier = uw_names_get(&d->used, name) ? NULL : uw_format(d->arena, "%s.0", name);
    }
    if (identifier)
        uw_map_at(d->arena, &d->identifiers, key_of(node))->pointer = (void *)identifier;
    UW_EACH (child, node->children)
        generate_identifiers(d, *child);
}

/* ---- Trees ---- */

static uw_derived *copy(deriver *d, const uw_node *node, const uw_derived *parent) {
    uw_derived *made = UW_NEW(d->arena, uw_derived);
    *made = (uw_derived){.node = *node, .original = node, .parent = parent};
    made->node.children = (uw_node_list){0};
    made->node.identifier = uw_map_get(&d->identifiers, key_of(node)).pointer;
    if (parent && parent->node.kind != UW_NODE_PROCEDURE)
        made->loop = parent->node.kind == UW_NODE_WHILE ? parent : parent->loop;
    return made;
}

static uw_node *finish(deriver *d, uw_derived *made) {
    made->has_stack |= uw_map_get(&d->takes_steps, key_of(made->original)).is_used;
    uw_map_at(d->arena, &d->derivation->by_original, key_of(made->original))->pointer = made;
    if (made->has_stack)
        UW_PUSH(d->arena, d->derivation->all, made);
    return &made->node;
}

static uw_derived *derive(deriver *d, const uw_node *node, const uw_derived *parent);

static void add_child(deriver *d, uw_derived *parent, const uw_node *child) {
    UW_PUSH(d->arena, parent->node.children, finish(d, derive(d, child, parent)));
}

/* What must stay at the front for the text to load: an `else`, and declarations. */
static bool stays_first(const uw_node *node) {
    return node->kind == UW_NODE_ELSE || node->kind == UW_NODE_DECLARATION || node->kind == UW_NODE_EXCLUSIVE;
}

static void derive_sequence(deriver *d, uw_derived *made) {
    uw_node_list children = made->original->children;
    bool reorders = d->inverted || d->generates;
    for (uint32_t i = 0; i < children.count; i++)
        if (!reorders || stays_first(children.items[i]))
            add_child(d, made, children.items[i]);
    for (uint32_t i = 0; reorders && i < children.count; i++) {
        const uw_node *child = children.items[d->inverted ? children.count - 1 - i : i];
        if (stays_first(child))
            continue;
        /* As an option's guard, a choice would bring its `else` among the other options; and no block may
         * open with a label. */
        if (!d->generates && !made->node.children.count && children.count > 1 &&
            (child->children.count || child->labels.count))
            add_child(d, made, uw_node_new(d->arena, UW_NODE_SKIP, child->at));
        add_child(d, made, child);
    }
}

/* Inverted, a declaration stands for the removal's step, and the other way round. */
static void derive_scope(deriver *d, uw_derived *made) {
    uw_node *const *parts = made->original->children.items;
    uint32_t count = parts[0]->children.count;
    uw_derived *declarations = copy(d, parts[0], made);
    uw_derived *removals = copy(d, parts[2], made);
    for (uint32_t i = 0; i < count; i++) {
        uw_derived *declaration = derive(d, parts[0]->children.items[i], declarations);
        if (d->inverted)
            declaration->original = parts[2]->children.items[count - 1 - i];
        UW_PUSH(d->arena, declarations->node.children, finish(d, declaration));
    }
    UW_PUSH(d->arena, made->node.children, &declarations->node);
    add_child(d, made, parts[1]);
    for (uint32_t i = 0; i < count; i++) {
        const uw_node *declaration = declarations->node.children.items[count - 1 - i];
        uw_derived *removal = copy(d, parts[2]->children.items[i], removals);
        removal->node.implied = false;
        removal->node.identifier = declaration->identifier;
        removal->node.action.value = declaration->action.value;
        if (d->inverted)
            removal->original = parts[0]->children.items[count - 1 - i];
        UW_PUSH(d->arena, removals->node.children, finish(d, removal));
    }
    UW_PUSH(d->arena, made->node.children, &removals->node);
}

/* Only its braces are the user's. The steps of the rest go on the stack of the whole. */
static uw_node *derive_shorthand(deriver *d, const uw_node *part, const uw_node *braces, uw_derived *whole) {
    uw_derived *made = copy(d, part, whole);
    whole->has_stack |= uw_map_get(&d->takes_steps, key_of(part)).is_used;
    uw_map_at(d->arena, &d->derivation->by_original, key_of(part))->pointer = whole;
    UW_EACH (child, part->children)
        UW_PUSH(d->arena, made->node.children,
                *child == braces ? finish(d, derive(d, braces, whole))
                                 : derive_shorthand(d, *child, braces, whole));
    return &made->node;
}

static uw_derived *derive(deriver *d, const uw_node *node, const uw_derived *parent) {
    uw_derived *made = copy(d, node, parent);
    if (node->kind == UW_NODE_SEQUENCE)
        derive_sequence(d, made);
    else if (node->kind == UW_NODE_SCOPE)
        derive_scope(d, made);
    else if (node->kind == UW_NODE_SHORTHAND)
        made->node.children = derive_shorthand(d, node, uw_shorthand_body(node), made)->children;
    else
        UW_EACH (child, node->children)
            add_child(d, made, *child);
    return made;
}

uw_derivation uw_derive(uw_arena *arena, const uw_model *model, bool inverted) {
    uw_derivation derivation = {.bodies = UW_NEW_ARRAY(arena, uw_node *, model->units.count)};
    deriver d = {.arena = arena, .generates = !model->named_by_pid, .derivation = &derivation};
    UW_EACH (edge, model->edges)
        if (!(*edge)->silent && !(*edge)->inner && (*edge)->unit->kind < UW_UNIT_CLAIM)
            uw_map_at(arena, &d.takes_steps, key_of((*edge)->node));
    UW_EACH (unit, model->units) {
        if ((*unit)->outer)
            continue;
        note_identifiers(&d, (*unit)->body);
        generate_identifiers(&d, (*unit)->body);
        d.inverted = inverted && (*unit)->kind == UW_UNIT_PROCESS;
        derivation.bodies[(*unit)->id] = finish(&d, derive(&d, (*unit)->body, NULL));
    }
    return derivation;
}

uw_derived *uw_derived_for(uw_arena *arena, uw_derivation *derivation, const uw_node *original) {
    uw_entry *entry = uw_map_at(arena, &derivation->by_original, key_of(original));
    if (!entry->pointer) {
        uw_derived *made = entry->pointer = UW_NEW(arena, uw_derived);
        *made = (uw_derived){.node = *original, .original = original, .has_stack = true};
        UW_PUSH(arena, derivation->all, made);
    }
    return entry->pointer;
}

void uw_add_id(uw_arena *arena, uw_ids *ids, uint64_t id) {
    if (!ids->count || ids->items[ids->count - 1] != id)
        UW_PUSH(arena, *ids, id);
}

const char *uw_ids_text(uw_arena *arena, uw_ids ids) {
    uw_text text = {.arena = arena};
    uw_text_add(&text, "[");
    UW_EACH (id, ids) {
        uw_text_add(&text, id > ids.items ? "," : "");
        uw_text_number(&text, (int64_t)*id);
    }
    uw_text_add(&text, "]");
    return uw_text_string(&text);
}
