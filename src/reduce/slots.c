#include "reduce/slots.h"

#include "model/evaluator.h"

_Static_assert((int)UW_REMOVAL_BIT == (int)UW_TAKES, "the process table has the first slot");

enum { POSITIONS_BIT = 3 /* after those of the process table */ };

/* ---- Working out indices and channels ---- */

static bool locate(const uw_conflict_plan *plan, const uw_knowledge *k, const uw_expr *place,
                   size_t *offset) {
    int64_t index = 0;
    if (place->kind == UW_EXPR_VARIABLE) {
        *offset = plan->program->layout.offsets[place->variable->id];
        return true;
    }
    if (!locate(plan, k, place->left, offset))
        return false;
    if (place->kind == UW_EXPR_FIELD) {
        *offset += place->variable->offset;
        return true;
    }
    if (!uw_work_out(plan, k, place->right, &index) || index < 0 || index >= place->left->type->length)
        return false;
    *offset += (size_t)index * place->type->size;
    return true;
}

static bool read_place(const uw_conflict_plan *plan, const uw_knowledge *k, const uw_expr *place,
                       int64_t *value) {
    const uw_variable *variable = uw_place_variable(place);
    size_t offset = 0;
    if (variable->owner) {
        uint8_t number = plan->selector_numbers[variable->id];
        bool is_known = variable->owner == k->unit && number && k->known >> (number - 1) & 1;
        *value = is_known ? k->values[number - 1] : 0;
        return is_known;
    }
    if (!k->globals || plan->study->variables[variable->id].is_written || variable->hidden ||
        variable->type->kind == UW_TYPE_QUEUE || !locate(plan, k, place, &offset))
        return false;
    *value = uw_read_sized(k->globals + offset, place->type->size);
    return true;
}

typedef struct {
    const uw_conflict_plan *plan;
    const uw_knowledge *knowledge;
} outlook;

static bool read_part(uw_evaluator *e, const uw_expr *part, int64_t *value) {
    const outlook *o = e->context;
    if (uw_expr_is_place(part))
        return part->type->kind == UW_TYPE_SCALAR && read_place(o->plan, o->knowledge, part, value);
    *value = o->knowledge->pid;
    return part->kind == UW_EXPR_PID && o->knowledge->has_pid;
}

bool uw_work_out(const uw_conflict_plan *plan, const uw_knowledge *k, const uw_expr *expr, int64_t *value) {
    uw_evaluator e = {plan->study->model->arithmetic, read_part, &(outlook){plan, k}, NULL};
    return uw_compute(&e, expr, value);
}

const uw_expr *uw_outer_indexing(const uw_expr *place) {
    const uw_expr *outer = NULL;
    for (; place->kind != UW_EXPR_VARIABLE; place = place->left)
        outer = place->kind == UW_EXPR_INDEX ? place : outer;
    return outer && outer->left->type->kind == UW_TYPE_ARRAY ? outer : NULL;
}

uint32_t uw_channel_number(const uw_conflict_plan *plan, const uw_knowledge *k, const uw_usage *use) {
    const uw_layout *layout = &plan->program->layout;
    int64_t number = 0;
    int64_t most = layout->has_local_channels ? UW_MAX_CHANNELS : layout->globals.channels.count;
    return uw_work_out(plan, k, use->expr, &number) && number > 0 && number <= most ? (uint32_t)number : 0;
}

/* ---- Bits ---- */

static void add_ways(uw_use_set *set, uint32_t first, unsigned ways) {
    for (; ways; ways &= ways - 1) {
        uint32_t bit = first + (uint32_t)__builtin_ctz(ways);
        if (bit >= UW_USE_WORDS * 64)
            bit = UW_FIRST_CHANNEL_BIT + bit % (UW_USE_WORDS * 64 - UW_FIRST_CHANNEL_BIT);
        set->words[bit / 64] |= UINT64_C(1) << bit % 64;
    }
}

void uw_add_channels(uw_use_set *set, uint64_t slots, unsigned ways) {
    for (; slots; slots &= slots - 1)
        add_ways(set, UW_FIRST_CHANNEL_BIT + (uint32_t)__builtin_ctzll(slots) * UW_BITS_PER_CHANNEL, ways);
}

uint64_t uw_slot_of_channel(const uw_conflict_plan *plan, uint32_t number) {
    return UINT64_C(1) << (number <= plan->program->layout.globals.channels.count
                               ? (number - 1) % plan->global_channel_slots
                               : plan->global_channel_slots + number % UW_LOCAL_CHANNEL_SLOTS);
}

static void add_variable(const uw_conflict_plan *plan, const uw_knowledge *k, const uw_usage *use,
                         unsigned ways, uw_use_set *set) {
    const uw_expr *indexing = uw_outer_indexing(use->expr);
    int64_t index = 0;
    bool is_known = indexing && uw_work_out(plan, k, indexing->right, &index) && index >= 0;
    for (uint32_t cell = use->cells.first; cell < use->cells.end; cell++) {
        uw_slots slots = plan->slots[cell];
        if (cell > use->cells.first && slots.first == plan->slots[cell - 1].first &&
            plan->slots[cell - 1].width)
            continue;
        for (uint32_t i = 0; i < slots.width; i++)
            if (!is_known || i == index % slots.width)
                add_ways(set, slots.first + i * UW_BITS_PER_VARIABLE, ways);
    }
}

void uw_add_use(const uw_conflict_plan *plan, const uw_knowledge *k, const uw_usage *use, unsigned ways,
                uw_use_set *set) {
    if (use->subject == UW_OF_VARIABLE) {
        add_variable(plan, k, use, ways, set);
    } else if (use->subject == UW_OF_CHANNEL) {
        uint32_t number = uw_channel_number(plan, k, use);
        uw_add_channels(set, number ? uw_slot_of_channel(plan, number) : use->channels, ways);
    } else {
        add_ways(set, use->subject == UW_OF_POSITIONS ? POSITIONS_BIT : 0, ways);
    }
}

void uw_add_deeds(const uw_conflict_plan *plan, const uw_knowledge *knowledge, uw_usages uses,
                  uw_use_set *deeds) {
    UW_EACH (use, uses)
        uw_add_use(plan, knowledge, use, use->does, deeds);
}
