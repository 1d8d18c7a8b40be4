#include "model/aliases.h"

#include <string.h>

typedef struct {
    uw_arena *arena;
    const uw_model *model;
    const uw_instances *instances;
    uw_aliases aliases;
    uint64_t ***fields;           /* by site, then by field; NULL unless its type is a channel */
    uint64_t *spawned;            /* the sites of processes that a step may start */
    bool numbers_come_back;       /* one process's channel may be made after another's has gone */
    uint64_t *scratch, *channels; /* the value, and the channel, under study */
    bool changed;
} solver;

static bool is_channel(const uw_expr *expr) {
    return expr->type && uw_has_role(uw_element_type(expr->type), UW_ROLE_CHANNEL);
}

static bool is_zero(const uw_expr *expr) {
    return expr->kind == UW_EXPR_CONSTANT && expr->value == 0;
}

static uint64_t *new_set(const solver *s) {
    return UW_NEW_ARRAY(s->arena, uint64_t, s->aliases.words);
}

static void insert(uint64_t *set, uint32_t site) {
    set[site / 64] |= (uint64_t)1 << site % 64;
}

/* The first member from `site` on, or UINT32_MAX. */
static uint32_t next_member(const uw_aliases *aliases, const uint64_t *set, uint32_t site) {
    for (; site < aliases->sites.count; site = (site / 64 + 1) * 64)
        if (set[site / 64] >> site % 64)
            return site + (uint32_t)__builtin_ctzll(set[site / 64] >> site % 64);
    return UINT32_MAX;
}

#define EACH_MEMBER(site, aliases, set)                                    \
    for (uint32_t site = next_member(aliases, set, 0); site != UINT32_MAX; \
         site = next_member(aliases, set, site + 1))

/* Adds what `expr` may hold. False if it may be a number other than 0. */
static bool gather(const uw_aliases *aliases, const uw_expr *expr, uint64_t *set) {
    if (expr->kind == UW_EXPR_CONDITIONAL)
        return gather(aliases, expr->right, set) && gather(aliases, expr->third, set);
    if (!is_channel(expr))
        return is_zero(expr);
    uw_id_range range =
        uw_regions_of(aliases->regions, expr->kind == UW_EXPR_REMOTE ? expr->right : expr, NULL);
    for (uint32_t region = range.first; region < range.end; region++)
        for (uint32_t i = 0; i < aliases->words; i++)
            set[i] |= aliases->held[region][i];
    return true;
}

static void include(solver *s, uint64_t *set, const uint64_t *more) {
    for (uint32_t i = 0; i < s->aliases.words; i++) {
        s->changed |= (more[i] & ~set[i]) != 0;
        set[i] |= more[i];
    }
}

/* `set` has come within reach of processes that may be older than its channels' own. */
static void let_escape(solver *s, uint64_t *set) {
    bool goes_stale = false;
    EACH_MEMBER (id, &s->aliases, set) {
        uw_channel_site *site = &s->aliases.sites.items[id];
        const uw_unit *owner = site->region->variable->owner;
        site->escapes = owner != NULL;
        site->reused = owner && s->numbers_come_back && s->instances[owner->id].can_end;
        goes_stale |= site->reused;
    }
    if (goes_stale)
        include(s, set, s->spawned);
}

static void store(solver *s, uw_id_range regions, const uint64_t *set) {
    for (uint32_t region = regions.first; region < regions.end; region++) {
        include(s, s->aliases.held[region], set);
        if (!s->aliases.regions->all.items[region].variable->owner)
            let_escape(s, s->aliases.held[region]);
    }
}

static const uint64_t *value_of(solver *s, const uw_expr *expr) {
    memset(s->scratch, 0, s->aliases.words * sizeof *s->scratch);
    s->aliases.numeric |= !gather(&s->aliases, expr, s->scratch);
    return s->scratch;
}

/* ---- Expressions ---- */

static void examine(solver *s, const uw_expr *expr, bool may_be_channel);

static void assign(solver *s, const uw_expr *target, const uw_expr *value) {
    examine(s, value, is_channel(target));
    if (is_channel(target))
        store(s, uw_regions_of(s->aliases.regions, target, NULL), value_of(s, value));
}

static bool may_give_channel(const uw_expr *expr) {
    return expr->kind == UW_EXPR_CONDITIONAL ? may_give_channel(expr->right) || may_give_channel(expr->third)
                                             : is_channel(expr);
}

static void pass_field(solver *s, uint64_t *field, const uw_expr *argument, bool sends) {
    const uw_expr *value = argument->kind == UW_EXPR_MATCH ? argument->left : argument;
    if (value->kind == UW_EXPR_DISCARD)
        return;
    if (!field) {
        s->aliases.numeric |= may_give_channel(value);
        return;
    }
    const uint64_t *set = value_of(s, value);
    if (sends) {
        include(s, field, set);
        let_escape(s, field);
    } else if (value == argument && is_channel(value)) {
        store(s, uw_regions_of(s->aliases.regions, value, NULL), field);
    }
}

static void pass_message(solver *s, const uw_expr *channel, uw_expr_list arguments, bool sends, bool sorts) {
    examine(s, channel, true);
    UW_EACH (argument, arguments)
        examine(s, *argument, !sorts);
    memcpy(s->channels, value_of(s, channel), s->aliases.words * sizeof *s->channels);
    EACH_MEMBER (site, &s->aliases, s->channels)
        for (uint32_t i = 0; i < arguments.count && i < s->aliases.sites.items[site].fields; i++)
            pass_field(s, s->fields[site][i], arguments.items[i], sends);
}

/* Follows the channels that an expression passes on, and notices any that it treats as a number. */
static void examine(solver *s, const uw_expr *expr, bool may_be_channel) {
    if (!expr)
        return;
    s->aliases.numeric |= is_channel(expr) && !may_be_channel;
    bool operands_may_be = expr->kind == UW_EXPR_NOT || expr->kind == UW_EXPR_AND ||
                           expr->kind == UW_EXPR_OR || expr->kind >= UW_EXPR_LENGTH;
    switch (expr->kind) {
    case UW_EXPR_FIELD:
    case UW_EXPR_INDEX:
        examine(s, expr->left, true);
        examine(s, expr->right, false);
        return;
    case UW_EXPR_POLL: pass_message(s, expr->left, expr->arguments, false, false); return;
    case UW_EXPR_SPAWN:
        for (uint32_t i = 0; i < expr->arguments.count; i++)
            assign(s, expr->unit->parameters.items[i], expr->arguments.items[i]);
        return;
    case UW_EXPR_CONDITIONAL:
        examine(s, expr->left, true);
        examine(s, expr->right, may_be_channel);
        examine(s, expr->third, may_be_channel);
        return;
    case UW_EXPR_REMOTE:
        examine(s, expr->left, false);
        examine(s, expr->right, true);
        if (is_channel(expr)) {
            uw_id_range range = uw_regions_of(s->aliases.regions, expr->right, NULL);
            for (uint32_t region = range.first; region < range.end; region++)
                let_escape(s, s->aliases.held[region]);
        }
        return;
    case UW_EXPR_EQUAL:
    case UW_EXPR_NOT_EQUAL:
        operands_may_be = (is_channel(expr->left) || is_zero(expr->left)) &&
                          (is_channel(expr->right) || is_zero(expr->right));
        break;
    case UW_EXPR_PRIORITY:
    case UW_EXPR_ENABLED:
    case UW_EXPR_PC_VALUE:
    case UW_EXPR_AT_POINT: operands_may_be = false; break;
    default: break;
    }
    examine(s, expr->left, operands_may_be);
    examine(s, expr->right, operands_may_be);
}

static void examine_edge(solver *s, const uw_edge *edge) {
    const uw_action *action = uw_edge_action(edge);
    examine(s, edge->guard, true);
    if (action->kind == UW_DO_SEND || action->kind == UW_DO_RECEIVE) {
        pass_message(s, action->target, action->arguments, action->kind == UW_DO_SEND, action->sorted);
    } else if (action->kind == UW_DO_ASSIGN) {
        examine(s, action->target, true);
        assign(s, action->target, action->value);
    } else {
        examine(s, action->value, true);
        UW_EACH (argument, action->arguments)
            examine(s, *argument, true);
    }
}

/* Passes go each way in turn, so that a long chain of copies takes two, however it is written. */
static void examine_model(solver *s, bool backwards) {
    const uw_regions *regions = s->aliases.regions;
    for (uint32_t id = 0; id < regions->all.count; id++) {
        const uw_variable_region *region = &regions->all.items[id];
        UW_EACH (value, uw_region_declarer(region)->initial) {
            examine(s, *value, s->aliases.held[id]);
            if (s->aliases.held[id])
                store(s, (uw_id_range){id, id + 1}, value_of(s, *value));
        }
    }
    for (uint32_t i = 0, count = s->model->edges.count; i < count; i++) {
        const uw_edge *edge = s->model->edges.items[backwards ? count - 1 - i : i];
        if (edge->unit->kind != UW_UNIT_MONITOR)
            examine_edge(s, edge);
    }
    UW_EACH (unit, s->model->units)
        examine(s, (*unit)->provided, true);
    UW_EACH (property, s->model->properties)
        examine(s, property->formula, true);
}

/* ---- Sites ---- */

static bool makes_channels(const uw_variable *part) {
    bool makes = part->channel != NULL;
    if (part->type->has_defaults && !part->is_parameter)
        UW_EACH (field, uw_element_type(part->type)->fields)
            makes = makes || makes_channels(*field);
    return makes;
}

static bool can_reuse_numbers(const solver *s) {
    unsigned makers = 0;
    bool one_is_spawned = false;
    UW_EACH (unit, s->model->units) {
        bool makes = false;
        UW_EACH (variable, (*unit)->variables)
            makes = makes || makes_channels(*variable);
        makers += makes ? s->instances[(*unit)->id].count : 0;
        one_is_spawned |= makes && (*unit)->is_spawned;
    }
    return one_is_spawned && makers >= UW_MANY;
}

static void find_sites(solver *s) {
    uw_aliases *aliases = &s->aliases;
    const uw_regions *regions = aliases->regions;
    UW_EACH (region, regions->all) {
        const uw_channel_type *type = uw_region_declarer(region)->channel;
        if (type && !region->variable->is_parameter)
            UW_PUSH(s->arena, aliases->sites,
                    (uw_channel_site){.region = region,
                                      .fields = type->fields.count,
                                      .may_be_rendezvous = !type->capacity});
    }
    aliases->words = aliases->sites.count / 64 + 1;
    aliases->held = UW_NEW_ARRAY(s->arena, uint64_t *, regions->all.count);
    for (uint32_t id = 0; id < regions->all.count; id++)
        if (is_channel(regions->all.items[id].example))
            aliases->held[id] = new_set(s);
    s->spawned = new_set(s);
    s->scratch = new_set(s);
    s->channels = new_set(s);
    s->fields = UW_NEW_ARRAY(s->arena, uint64_t **, aliases->sites.count);
    for (uint32_t id = 0; id < aliases->sites.count; id++) {
        const uw_variable_region *region = aliases->sites.items[id].region;
        const uw_channel_type *type = uw_region_declarer(region)->channel;
        insert(aliases->held[region - regions->all.items], id);
        if (region->variable->owner && region->variable->owner->is_spawned)
            insert(s->spawned, id);
        s->fields[id] = UW_NEW_ARRAY(s->arena, uint64_t *, type->fields.count);
        for (uint32_t i = 0; i < type->fields.count; i++)
            if (uw_has_role(type->fields.items[i].type, UW_ROLE_CHANNEL))
                s->fields[id][i] = new_set(s);
    }
}

uw_aliases uw_find_aliases(uw_arena *arena, const uw_model *model, const uw_regions *regions,
                           const uw_instances *instances) {
    solver s = {.arena = arena, .model = model, .instances = instances, .aliases.regions = regions};
    find_sites(&s);
    s.numbers_come_back = can_reuse_numbers(&s);
    s.changed = model->channel_types.count > 0;
    for (bool backwards = false; s.changed && !s.aliases.numeric; backwards = !backwards) {
        s.changed = false;
        examine_model(&s, backwards);
    }
    if (s.aliases.numeric) {
        uw_channel_site any = {.may_be_rendezvous = model->has_rendezvous};
        UW_EACH (type, model->channel_types)
            any.fields = (*type)->fields.count > any.fields ? (*type)->fields.count : any.fields;
        s.aliases.sites.count = 0;
        UW_PUSH(arena, s.aliases.sites, any);
    }
    return s.aliases;
}

uw_id_list uw_sites_of(uw_arena *arena, const uw_aliases *aliases, const uw_expr *channel) {
    uw_id_list sites = {0};
    uint64_t *set = UW_NEW_ARRAY(arena, uint64_t, aliases->words);
    if (aliases->numeric)
        insert(set, 0);
    else
        gather(aliases, channel, set);
    EACH_MEMBER (site, aliases, set)
        UW_PUSH(arena, sites, site);
    return sites;
}
