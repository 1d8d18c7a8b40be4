#include <assert.h>

#include "machine/compiler.h"

/* Asks for a value in whichever register is handy. */
enum { ANYWHERE = UW_ZERO };

static uw_register compile(uw_compiler *c, const uw_expr *expr, uw_register wanted);

static bool is_constant(const uw_compiler *c, const uw_expr *expr, int64_t *value) {
    return !expr->varies && uw_fold(expr, c->model->arithmetic, false, value);
}

static bool is_forgotten(const uw_compiler *c, const uw_expr *place) {
    return c->options.forgotten && c->options.forgotten[uw_place_variable(place)->id];
}

static bool is_queue_item(const uw_expr *expr) {
    return expr->kind == UW_EXPR_INDEX && expr->left->type->kind == UW_TYPE_QUEUE;
}

/* Whether it is a place of that size, which an instruction can read directly. */
static bool is_plain_place(const uw_compiler *c, const uw_expr *expr, uint32_t size) {
    return uw_expr_is_place(expr) && expr->type->size == size && !is_forgotten(c, expr) &&
           !is_queue_item(expr);
}

static bool may_fail_itself(const uw_expr *expr, void *model) {
    uw_arithmetic arithmetic = ((const uw_model *)model)->arithmetic;
    int64_t value = 0;
    switch (expr->kind) {
    case UW_EXPR_INDEX:
        return !uw_fold(expr->right, arithmetic, false, &value) || value < 0 ||
               value >= expr->left->type->length;
    case UW_EXPR_DIVIDE:
    case UW_EXPR_REMAINDER:
        return !uw_fold(expr->right, arithmetic, false, &value) || value == 0 || value == -1;
    case UW_EXPR_NEGATE:
    case UW_EXPR_ADD:
    case UW_EXPR_SUBTRACT:
    case UW_EXPR_MULTIPLY: return arithmetic == UW_CHECK_64;
    case UW_EXPR_ENABLED:
    case UW_EXPR_SPAWN: return true;
    default: return expr->kind >= UW_EXPR_LENGTH && expr->kind <= UW_EXPR_POLL;
    }
}

bool uw_can_fail(const uw_model *model, const uw_expr *expr) {
    return uw_expr_find(expr, may_fail_itself, (void *)model) != NULL;
}

int32_t uw_queue_index(const uw_compiler *c, const uw_expr *queue) {
    int32_t index = 0;
    while (c->layout->queues.items[index] != queue->variable)
        index++;
    return index;
}

/* ---- Places ---- */

static uw_register frame_holding(uw_compiler *c, const uw_variable *variable) {
    if (!variable->owner)
        return UW_ZERO;
    int32_t levels = 0;
    for (const uw_unit *unit = c->unit; unit != variable->owner; unit = unit->outer)
        levels++;
    if (levels == 0)
        return UW_FRAME;
    uw_register frame = uw_new_registers(c, 1);
    uw_emit(c, (uw_instruction){.op = UW_OP_OUTER, .a = frame, .x = levels});
    return frame;
}

/* `frame` holds the place's variable, or is ANYWHERE for the one that this code sees. */
static uw_address address_in(uw_compiler *c, const uw_expr *place, uw_register frame) {
    if (place->kind == UW_EXPR_VARIABLE)
        return (uw_address){frame == ANYWHERE ? frame_holding(c, place->variable) : frame,
                            (int32_t)c->layout->offsets[place->variable->id]};
    uw_address at = address_in(c, place->left, frame);
    int64_t index = 0;
    if (place->kind == UW_EXPR_FIELD) {
        at.offset += (int32_t)place->variable->offset;
    } else if (!may_fail_itself(place, (void *)c->model) && is_constant(c, place->right, &index)) {
        at.offset += (int32_t)(index * place->type->size);
    } else if (place->right->kind == UW_EXPR_PID && at.base == UW_ZERO && place->type->size == 1 &&
               c->pid_bound && c->pid_bound <= place->left->type->length) {
        at.base = UW_PID;
    } else {
        uw_instruction select = {.op = UW_OP_INDEX,
                                 .a = uw_new_registers(c, 1),
                                 .b = at.base,
                                 .y = (int32_t)place->left->type->length,
                                 .z = (int32_t)place->type->size};
        if (is_plain_place(c, place->right, 1)) {
            uw_address byte = uw_compile_address(c, place->right);
            select.op = UW_OP_INDEX_8;
            select.c = byte.base;
            select.x = byte.offset;
        } else {
            select.c = uw_compile_value(c, place->right);
        }
        uw_emit_for(c, place, select);
        c->next_register = select.a + 1U;
        at.base = select.a;
    }
    return at;
}

uw_address uw_compile_address(uw_compiler *c, const uw_expr *place) {
    return address_in(c, place, ANYWHERE);
}

static uint16_t sized(uw_operation for_one_byte, uint32_t size) {
    return (uint16_t)(for_one_byte + (unsigned)__builtin_ctz(size));
}

static void load(uw_compiler *c, uw_register into, uw_address at, uint32_t size) {
    uw_emit(c, (uw_instruction){.op = sized(UW_OP_LOAD_8, size), .a = into, .b = at.base, .x = at.offset});
}

static uw_address mirror_of(const uw_expr *place, uw_address at) {
    return (uw_address){at.base, at.offset + (int32_t)uw_place_variable(place)->type->size};
}

static void load_place(uw_compiler *c, const uw_expr *place, uw_register into) {
    uw_address at = uw_compile_address(c, place);
    if (is_forgotten(c, place) && uw_place_variable(place) != c->unchecked) {
        uw_target known = uw_new_target(c);
        uw_emit_jump(c, (uw_instruction){.op = UW_OP_IF_8_NE, .b = at.base, .x = mirror_of(place, at).offset},
                     known);
        uw_emit_fault(c, place, UW_FAULT_FORGOTTEN, uw_constant(c, uw_place_variable(place)->id));
        uw_place_target(c, known);
    }
    load(c, into, at, place->type->size);
}

void uw_compile_fill(uw_compiler *c, uw_address at, const uw_type *type, uint32_t count, uw_register value) {
    if (type->bits < type->size * 8 && value != UW_ZERO) {
        int64_t mask = (INT64_C(1) << type->bits) - 1;
        if (value >= UW_FIRST_CONSTANT && value < UW_FIRST_TEMPORARY) {
            value = uw_constant(c, c->constants[value] & mask);
        } else {
            uw_register cut = uw_new_registers(c, 1);
            uw_emit(c,
                    (uw_instruction){.op = UW_OP_BIT_AND, .a = cut, .b = value, .c = uw_constant(c, mask)});
            value = cut;
        }
    }
    uw_emit(c, (uw_instruction){.op = count == 1 ? sized(UW_OP_STORE_8, type->size) : UW_OP_FILL,
                                .a = (uint16_t)type->size,
                                .b = at.base,
                                .c = value,
                                .x = at.offset,
                                .z = (int32_t)count});
}

/* Leaves the offset of the process that `expr` names in the register, or jumps. */
static uw_register find_process(uw_compiler *c, const uw_expr *expr, uw_target absent) {
    uw_register pid = expr->left ? uw_compile_value(c, expr->left) : UW_ZERO;
    uw_register frame = uw_new_registers(c, 1);
    uw_emit_jump(c,
                 (uw_instruction){.op = UW_OP_FRAME_OF,
                                  .a = frame,
                                  .b = pid,
                                  .x = expr->unit ? (int32_t)expr->unit->id : -1,
                                  .z = !expr->left},
                 absent);
    return frame;
}

static void store_priority(uw_compiler *c, const uw_expr *priority, uw_register value) {
    uw_target wrong = uw_new_target(c);
    uw_target done = uw_new_target(c);
    uw_emit_jump(c, (uw_instruction){.op = UW_OP_IF_LE, .b = value}, wrong);
    uw_emit_jump(c, (uw_instruction){.op = UW_OP_IF_GT, .b = value, .c = uw_constant(c, UINT8_MAX)}, wrong);
    uw_register frame = find_process(c, priority, done);
    uw_emit(c,
            (uw_instruction){.op = UW_OP_STORE_8, .b = frame, .c = value, .x = (int32_t)c->layout->pc_size});
    uw_emit_goto(c, done);
    uw_place_target(c, wrong);
    uw_emit_fault(c, priority, UW_FAULT_PRIORITY, value);
    uw_place_target(c, done);
}

void uw_compile_store(uw_compiler *c, const uw_expr *place, uw_register value) {
    if (place->kind == UW_EXPR_PRIORITY) {
        store_priority(c, place, value);
        return;
    }
    uint32_t registers = c->next_register;
    const uw_variable *variable = uw_place_variable(place);
    uw_address at = uw_compile_address(c, place);
    c->assigned[variable->id] |= c->site.edge != NULL;
    if (c->options.notes && c->site.edge && !variable->internal)
        uw_emit_for(c, place, (uw_instruction){.op = UW_OP_NOTE, .b = at.base, .c = value, .x = at.offset});
    uw_compile_fill(c, at, uw_element_type(place->type), place->type->leaves, value);
    if (is_forgotten(c, place) && variable != c->unchecked)
        uw_emit(c, (uw_instruction){.op = UW_OP_FILL,
                                    .a = 1,
                                    .b = at.base,
                                    .c = uw_constant(c, 1),
                                    .x = mirror_of(place, at).offset,
                                    .z = (int32_t)place->type->size});
    c->next_register = registers;
}

static bool same_variable(const uw_expr *a, const uw_expr *b) {
    return a->kind == UW_EXPR_VARIABLE && b->kind == UW_EXPR_VARIABLE && a->variable == b->variable;
}

/* The commonest assignments are single instructions. */
static bool compile_short_assignment(uw_compiler *c, const uw_expr *place, const uw_expr *value) {
    if (c->options.notes || !uw_expr_is_place(place) || place->type->kind != UW_TYPE_SCALAR ||
        is_forgotten(c, place))
        return false;
    bool is_byte = place->type->bits == 8;
    bool subtracts = value->kind == UW_EXPR_SUBTRACT;
    int64_t amount = 0;
    uw_instruction update = {0};
    if (is_byte && is_plain_place(c, value, 1)) {
        uw_address from = uw_compile_address(c, value);
        update = (uw_instruction){.op = UW_OP_COPY_8, .c = from.base, .z = from.offset};
    } else if ((is_byte || place->type->bits == 64) && (subtracts || value->kind == UW_EXPR_ADD) &&
               (value->left == place || same_variable(value->left, place)) &&
               is_constant(c, value->right, &amount) && amount != INT64_MIN) {
        update = (uw_instruction){.op = is_byte ? UW_OP_ADD_TO_8 : UW_OP_ADD_TO_64,
                                  .c = uw_constant(c, subtracts ? -amount : amount)};
    } else {
        return false;
    }
    uw_address at = uw_compile_address(c, place);
    update.b = at.base;
    update.x = at.offset;
    uw_emit_for(c, value, update);
    c->assigned[uw_place_variable(place)->id] = true;
    return true;
}

static bool is_that_variable(const uw_expr *expr, void *place) {
    return same_variable(expr, place);
}

void uw_compile_assignment(uw_compiler *c, const uw_expr *place, const uw_expr *value) {
    if (compile_short_assignment(c, place, value))
        return;
    /* A forgotten counter may count on from nonsense, as long as nothing else looks at the result. */
    if (place->kind == UW_EXPR_VARIABLE && uw_expr_find(value, is_that_variable, (void *)place) &&
        !uw_can_fail(c->model, value))
        c->unchecked = place->variable;
    uw_compile_store(c, place, uw_compile_value(c, value));
    c->unchecked = NULL;
}

/* ---- Conditions ---- */

uw_instruction uw_compile_match(uw_compiler *c, uw_instruction match, const uw_expr *channel,
                                uw_expr_list fields, uw_target otherwise) {
    match.a = uw_new_registers(c, 1);
    match.b = uw_compile_value(c, channel);
    UW_LIST(uw_instruction) tests = {0};
    for (uint32_t i = 0; i < fields.count; i++) {
        const uw_expr *field = fields.items[i];
        if (field->kind != UW_EXPR_MATCH)
            continue;
        if (uw_can_fail(c->model, field->left)) /* With no message, it must not be evaluated. */
            uw_emit_jump(c, match, otherwise);
        UW_PUSH(c->arena, tests,
                (uw_instruction){.op = UW_OP_FIELD, .c = uw_compile_value(c, field->left), .x = (int32_t)i});
    }
    match.x = (int32_t)tests.count;
    uw_emit_jump(c, match, otherwise);
    UW_EACH (test, tests)
        uw_emit(c, *test);
    return match;
}

/* The bytes that stand in a relation to a constant form one range, if it may wrap round. It must not be
 * empty. */
static void test_byte_range(uw_compiler *c, uw_instruction test, unsigned relation, int32_t bound,
                            uw_target to) {
    const int32_t first[] = {bound, bound + 1, 0, bound, bound + 1, 0};
    const int32_t last[] = {bound, bound + UINT8_MAX, bound - 1, UINT8_MAX, UINT8_MAX, bound};
    test.op = UW_OP_TEST_8;
    test.a = (uint16_t)first[relation];
    test.z = last[relation] - first[relation];
    uw_emit_jump(c, test, to);
}

static void compare(uw_compiler *c, uw_expr_kind kind, const uw_expr *left, const uw_expr *right, bool when,
                    uw_target to) {
    static const unsigned mirrored[] = {0, 1, 4, 5, 2, 3};
    unsigned relation = (unsigned)(kind - UW_EXPR_EQUAL) ^ !when;
    int64_t ignored = 0;
    if (right && is_plain_place(c, right, 1) &&
        (left->kind == UW_EXPR_PID || is_constant(c, left, &ignored))) {
        compare(c, (uw_expr_kind)(UW_EXPR_EQUAL + mirrored[relation]), right, left, true, to);
        return;
    }
    uw_instruction test = {.op = UW_OP_IF_EQ};
    if (is_plain_place(c, left, 1) || is_plain_place(c, left, 8)) {
        uw_address at = uw_compile_address(c, left);
        test = (uw_instruction){
            .op = left->type->size == 1 ? UW_OP_IF_8_EQ : UW_OP_IF_64_EQ, .b = at.base, .x = at.offset};
    } else {
        test.b = uw_compile_value(c, left);
    }
    int64_t bound = 0;
    if (test.op == UW_OP_IF_8_EQ && (!right || is_constant(c, right, &bound)) && bound >= 0 &&
        bound < UINT8_MAX && (bound > 0 || relation != UW_EXPR_LESS - UW_EXPR_EQUAL)) {
        test_byte_range(c, test, relation, (int32_t)bound, to);
        return;
    }
    test.op = (uint16_t)(test.op + relation);
    test.c = right ? uw_compile_value(c, right) : UW_ZERO;
    uw_emit_jump(c, test, to);
}

static uw_register measure(uw_compiler *c, const uw_expr *expr, uw_register into) {
    if (expr->left->type->kind == UW_TYPE_QUEUE)
        load(c, into, uw_compile_address(c, expr->left), expr->left->type->size);
    else
        uw_emit(c, (uw_instruction){.op = expr->kind >= UW_EXPR_FULL ? UW_OP_IS_FULL : UW_OP_LENGTH,
                                    .a = into,
                                    .b = uw_compile_value(c, expr->left)});
    return into;
}

void uw_compile_branch(uw_compiler *c, const uw_expr *expr, bool when, uw_target to) {
    uint32_t registers = c->next_register;
    uw_target past = uw_new_target(c);
    int64_t value = 0;
    if (is_constant(c, expr, &value)) {
        if ((value != 0) == when)
            uw_emit_goto(c, to);
    } else if (expr->kind == UW_EXPR_NOT) {
        uw_compile_branch(c, expr->left, !when, to);
    } else if (expr->kind == UW_EXPR_AND || expr->kind == UW_EXPR_OR) {
        bool decisive = expr->kind == UW_EXPR_OR;
        uw_compile_branch(c, expr->left, decisive, decisive == when ? to : past);
        uw_compile_branch(c, expr->right, when, to);
    } else if (expr->kind >= UW_EXPR_EQUAL && expr->kind <= UW_EXPR_LESS_EQUAL) {
        compare(c, expr->kind, expr->left, expr->right, when, to);
    } else if (expr->kind >= UW_EXPR_EMPTY && expr->kind <= UW_EXPR_NOT_FULL) {
        bool true_if_zero = expr->kind == UW_EXPR_EMPTY || expr->kind == UW_EXPR_NOT_FULL;
        uw_register measured = measure(c, expr, uw_new_registers(c, 1));
        uw_emit_jump(
            c, (uw_instruction){.op = true_if_zero == when ? UW_OP_IF_EQ : UW_OP_IF_NE, .b = measured}, to);
    } else if (expr->kind == UW_EXPR_POLL) {
        uw_instruction find = {.op = UW_OP_FIND, .z = UW_FIND_POLL | (expr->anywhere ? UW_FIND_ANYWHERE : 0)};
        uw_compile_match(c, find, expr->left, expr->arguments, when ? past : to);
        if (when)
            uw_emit_goto(c, to);
    } else {
        compare(c, UW_EXPR_NOT_EQUAL, expr, NULL, when, to);
    }
    uw_place_target(c, past);
    c->next_register = registers;
}

/* ---- Values ---- */

static uw_register move(uw_compiler *c, uw_register from, uw_register wanted) {
    if (wanted == ANYWHERE)
        return from;
    uw_emit(c, (uw_instruction){.op = UW_OP_MOVE, .a = wanted, .b = from});
    return wanted;
}

static void compile_arithmetic(uw_compiler *c, const uw_expr *expr, uw_register into) {
    unsigned first = c->model->arithmetic == UW_WRAP_32 ? UW_OP_ADD_32 : UW_OP_ADD_64;
    uw_instruction operation = {.a = into, .b = uw_compile_value(c, expr->left)};
    if (expr->kind == UW_EXPR_NEGATE) {
        operation = (uw_instruction){.op = (uint16_t)(first + 1), .a = into, .c = operation.b};
    } else if (expr->kind == UW_EXPR_COMPLEMENT) {
        operation.op = UW_OP_BIT_XOR;
        operation.c = uw_constant(c, -1);
    } else {
        operation.op = (uint16_t)(expr->kind <= UW_EXPR_REMAINDER
                                      ? first + (expr->kind - UW_EXPR_ADD)
                                      : UW_OP_SHIFT_LEFT + (expr->kind - UW_EXPR_SHIFT_LEFT));
        operation.c = uw_compile_value(c, expr->right);
    }
    uw_emit_for(c, expr, operation);
}

/* A conditional expression, or any condition as 1 or 0. */
static void compile_choice(uw_compiler *c, const uw_expr *expr, uw_register into) {
    bool has_arms = expr->kind == UW_EXPR_CONDITIONAL;
    uw_target otherwise = uw_new_target(c);
    uw_target done = uw_new_target(c);
    uw_compile_branch(c, has_arms ? expr->left : expr, false, otherwise);
    if (has_arms)
        compile(c, expr->right, into);
    else
        move(c, uw_constant(c, 1), into);
    uw_emit_goto(c, done);
    uw_place_target(c, otherwise);
    if (has_arms)
        compile(c, expr->third, into);
    else
        move(c, UW_ZERO, into);
    uw_place_target(c, done);
}

/* Something of another process. It is 0 if there is no such process. */
static void compile_remote(uw_compiler *c, const uw_expr *expr, uw_register into) {
    uw_target done = uw_new_target(c);
    move(c, UW_ZERO, into);
    uw_register frame = find_process(c, expr, done);
    if (expr->kind == UW_EXPR_REMOTE) {
        load(c, into, address_in(c, expr->right, frame), expr->type->size);
    } else if (expr->kind == UW_EXPR_PRIORITY) {
        load(c, into, (uw_address){frame, (int32_t)c->layout->pc_size}, 1);
    } else {
        uw_register pc = expr->kind == UW_EXPR_PC_VALUE ? into : frame;
        load(c, pc, (uw_address){frame, 0}, 4);
        uw_emit(c, (uw_instruction){
                       .op = UW_OP_BIT_AND, .a = pc, .b = pc, .c = uw_constant(c, c->layout->pc_mask)});
    }
    if (expr->kind == UW_EXPR_AT_POINT) {
        uw_emit_jump(c,
                     (uw_instruction){
                         .op = UW_OP_IF_NE, .b = frame, .c = uw_constant(c, c->layout->pcs[expr->point->id])},
                     done);
        move(c, uw_constant(c, 1), into);
    }
    uw_place_target(c, done);
}

static void compile_into(uw_compiler *c, const uw_expr *expr, uw_register into) {
    if (is_queue_item(expr)) {
        uw_emit(c, (uw_instruction){.op = UW_OP_ITEM,
                                    .a = into,
                                    .b = uw_compile_value(c, expr->right),
                                    .x = uw_queue_index(c, expr->left)});
        return;
    }
    switch (expr->kind) {
    case UW_EXPR_VARIABLE:
    case UW_EXPR_INDEX:
    case UW_EXPR_FIELD: load_place(c, expr, into); break;
    case UW_EXPR_LENGTH: measure(c, expr, into); break;
    case UW_EXPR_THREAD_COUNT: uw_emit(c, (uw_instruction){.op = UW_OP_THREAD_COUNT, .a = into}); break;
    case UW_EXPR_TIMEOUT:
        uw_emit(c, (uw_instruction){.op = c->unit || c->in_first_state ? UW_OP_TIMEOUT : UW_OP_TIMED_OUT,
                                    .a = into});
        break;
    case UW_EXPR_LAST: load(c, into, (uw_address){UW_ZERO, (int32_t)c->layout->last_offset}, 1); break;
    case UW_EXPR_NO_PROGRESS: uw_emit(c, (uw_instruction){.op = UW_OP_NO_PROGRESS, .a = into}); break;
    case UW_EXPR_ENABLED:
        uw_emit(c, (uw_instruction){.op = UW_OP_ENABLED, .a = into, .b = uw_compile_value(c, expr->left)});
        break;
    case UW_EXPR_PRIORITY:
    case UW_EXPR_PC_VALUE:
    case UW_EXPR_AT_POINT:
    case UW_EXPR_REMOTE: compile_remote(c, expr, into); break;
    case UW_EXPR_SPAWN:
        if (c->site.offer) /* A guard only asks what the pid would be. */
            uw_emit(c, (uw_instruction){.op = UW_OP_THREAD_COUNT, .a = into});
        else
            uw_emit(c, (uw_instruction){.op = UW_OP_SPAWN,
                                        .a = into,
                                        .c = uw_compile_values(c, expr->arguments),
                                        .x = (int32_t)expr->unit->id,
                                        .z = (int32_t)expr->value});
        break;
    default:
        assert(expr->kind >= UW_EXPR_NEGATE && expr->kind <= UW_EXPR_POLL);
        if (expr->kind <= UW_EXPR_BIT_XOR && expr->kind != UW_EXPR_NOT)
            compile_arithmetic(c, expr, into);
        else
            compile_choice(c, expr, into);
    }
}

static uw_register compile(uw_compiler *c, const uw_expr *expr, uw_register wanted) {
    int64_t value = 0;
    if (is_constant(c, expr, &value))
        return move(c, uw_constant(c, value), wanted);
    if (expr->kind == UW_EXPR_PID)
        return move(c, UW_PID, wanted);
    uw_register into = wanted == ANYWHERE ? uw_new_registers(c, 1) : wanted;
    uint32_t registers = c->next_register;
    compile_into(c, expr, into);
    c->next_register = registers;
    return into;
}

uw_register uw_compile_value(uw_compiler *c, const uw_expr *expr) {
    return compile(c, expr, ANYWHERE);
}

uw_register uw_compile_values(uw_compiler *c, uw_expr_list values) {
    uw_register first = uw_new_registers(c, values.count);
    for (uint32_t i = 0; i < values.count; i++) {
        compile(c, values.items[i], (uw_register)(first + i));
        c->next_register = first + values.count;
    }
    return first;
}
