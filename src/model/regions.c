#include "model/regions.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ELEMENTS_APART = 16 };

typedef struct {
    uw_arena *arena;
    uw_arithmetic arithmetic;
    UW_LIST(uw_variable_region) met;
} finder;

/* The region of a place, if each constant index had one. `indices` counts the arrays on the way. */
static uw_variable_region describe(const uw_expr *place, uw_arithmetic arithmetic, unsigned *indices) {
    uw_variable_region region = {.example = place, .element = UW_OTHER_ELEMENTS};
    for (; place->kind != UW_EXPR_VARIABLE; place = place->left) {
        if (place->kind == UW_EXPR_FIELD) {
            region.offset += place->variable->offset;
            continue;
        }
        ++*indices;
        if (place->left->type->kind != UW_TYPE_ARRAY ||
            !uw_fold(place->right, arithmetic, false, &region.element) || region.element < 0)
            region.element = UW_OTHER_ELEMENTS;
    }
    region.variable = place->variable;
    return region;
}

static void note_places(void *context, const uw_expr *expr) {
    finder *f = context;
    if (!expr)
        return;
    if (uw_expr_is_place(expr)) {
        unsigned indices = 0;
        uw_variable_region region = describe(expr, f->arithmetic, &indices);
        UW_PUSH(f->arena, f->met, region);
        if (region.element != UW_OTHER_ELEMENTS) {
            region.element = UW_OTHER_ELEMENTS;
            UW_PUSH(f->arena, f->met, region);
        }
        for (; expr; expr = expr->left)
            note_places(f, expr->right);
        return;
    }
    note_places(f, expr->left);
    note_places(f, expr->right);
    note_places(f, expr->third);
    UW_EACH (argument, expr->arguments)
        note_places(f, *argument);
}

static int compare_regions(const void *one, const void *other) {
    const uw_variable_region *a = one;
    const uw_variable_region *b = other;
    if (a->variable != b->variable)
        return a->variable->id < b->variable->id ? -1 : 1;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->element > b->element) - (a->element < b->element);
}

static void note_all_places(finder *f, const uw_model *model) {
    UW_EACH (edge, model->edges)
        uw_each_edge_expr(*edge, note_places, f);
    UW_EACH (variable, model->variables)
        uw_each_initial_expr(*variable, note_places, f);
    UW_EACH (property, model->properties)
        note_places(f, property->formula);
    UW_EACH (unit, model->units) {
        note_places(f, (*unit)->provided);
        UW_EACH (parameter, (*unit)->parameters)
            note_places(f, *parameter);
    }
}

uw_regions uw_find_regions(uw_arena *arena, const uw_model *model) {
    finder f = {.arena = arena, .arithmetic = model->arithmetic};
    uw_regions regions = {.of_variable = UW_NEW_ARRAY(arena, uw_id_range, model->variables.count),
                          .arithmetic = model->arithmetic};
    note_all_places(&f, model);
    if (f.met.count)
        qsort(f.met.items, f.met.count, sizeof *f.met.items, compare_regions);
    unsigned apart = 0;
    UW_EACH (region, f.met) {
        if (region > f.met.items && compare_regions(region - 1, region) == 0)
            continue;
        apart = region->element == UW_OTHER_ELEMENTS ? 0 : apart + 1;
        if (apart > MOST_ELEMENTS_APART)
            continue;
        uw_id_range *range = &regions.of_variable[region->variable->id];
        range->first = range->end ? range->first : regions.all.count;
        UW_PUSH(arena, regions.all, *region);
        range->end = regions.all.count;
    }
    return regions;
}

uw_id_range uw_regions_of(const uw_regions *regions, const uw_expr *place, bool *fills) {
    unsigned indices = 0;
    bool ignored = false;
    fills = fills ? fills : &ignored;
    uw_variable_region wanted = describe(place, regions->arithmetic, &indices);
    uw_id_range range = regions->of_variable[wanted.variable->id];
    *fills = indices == 0 && place->type->kind != UW_TYPE_QUEUE;
    if (place->type->kind != UW_TYPE_SCALAR) {
        *fills &= place->kind == UW_EXPR_VARIABLE;
        return range;
    }
    const uw_variable_region *all = regions->all.items;
    for (uint32_t end = range.end; range.first < end;) {
        uint32_t middle = range.first + (end - range.first) / 2;
        if (all[middle].offset < wanted.offset)
            range.first = middle + 1;
        else
            end = middle;
    }
    uint32_t at = range.first;
    for (; at < range.end && all[at].offset == wanted.offset; at++) {
        if (wanted.element != UW_OTHER_ELEMENTS && all[at].element == wanted.element) {
            *fills = indices == 1;
            return (uw_id_range){at, at + 1};
        }
    }
    bool is_among_others = wanted.element != UW_OTHER_ELEMENTS && at > range.first;
    return (uw_id_range){range.first, is_among_others ? range.first + 1 : at};
}

const uw_variable *uw_region_declarer(const uw_variable_region *region) {
    const uw_expr *place = region->example;
    while (place->kind == UW_EXPR_INDEX)
        place = place->left;
    return place->variable;
}

static const char *spell(uw_arena *arena, const uw_expr *place, int64_t *element) {
    if (place->kind == UW_EXPR_VARIABLE)
        return place->variable->name;
    const char *outer = spell(arena, place->left, element);
    if (place->kind == UW_EXPR_FIELD)
        return uw_format(arena, "%s.%s", outer, place->variable->name);
    int64_t index = *element;
    *element = UW_OTHER_ELEMENTS;
    return index == UW_OTHER_ELEMENTS ? uw_format(arena, "%s[]", outer)
                                      : uw_format(arena, "%s[%" PRId64 "]", outer, index);
}

const char *uw_region_name(uw_arena *arena, const uw_variable_region *region) {
    int64_t element = region->element;
    return spell(arena, region->example, &element);
}
