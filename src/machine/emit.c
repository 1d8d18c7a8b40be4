#include <assert.h>

#include "machine/compiler.h"

enum { UNPLACED = INT32_MAX };

static void append(uw_compiler *c, const uw_expr *expr, uw_instruction instruction) {
    uw_site site = c->site;
    site.expr = expr;
    if (c->code.count == INT32_MAX / sizeof instruction) /* A jump could not span more. */
        uw_arena_escape(c->arena);
    UW_PUSH(c->arena, c->code, instruction);
    UW_PUSH(c->arena, c->sites, site);
}

/* ---- What goes before an instruction, so that no form of access is missed ---- */

static bool is_among(uw_instruction instruction, uw_operation first, uw_operation last) {
    return instruction.op >= first && instruction.op <= last;
}

/* The size of each item that it writes; 0 if it writes none. */
static uint16_t size_written(uw_instruction i) {
    if (is_among(i, UW_OP_STORE_8, UW_OP_STORE_64))
        return (uint16_t)(1U << (i.op - UW_OP_STORE_8));
    return i.op == UW_OP_FILL ? i.a : i.op == UW_OP_ADD_TO_64 ? 8 : is_among(i, UW_OP_COPY_8, UW_OP_ADD_TO_8);
}

static void touch(uw_compiler *c, uw_touch_kind kind, uw_register base, int32_t offset) {
    append(c, NULL, (uw_instruction){.op = UW_OP_TOUCH, .a = (uint16_t)kind, .b = base, .x = offset});
}

static void announce_reads(uw_compiler *c, uw_instruction i) {
    if (is_among(i, UW_OP_LOAD_8, UW_OP_LOAD_64) || is_among(i, UW_OP_ADD_TO_8, UW_OP_ADD_TO_64) ||
        is_among(i, UW_OP_IF_8_EQ, UW_OP_IF_64_LE) || i.op == UW_OP_TEST_8)
        touch(c, UW_TOUCH_READ, i.b, i.x);
    else if (i.op == UW_OP_COPY_8 || i.op == UW_OP_INDEX_8)
        touch(c, UW_TOUCH_READ, i.c, i.op == UW_OP_COPY_8 ? i.z : i.x);
    else if (is_among(i, UW_OP_LENGTH, UW_OP_IF_BUFFERED) || i.op == UW_OP_FIND)
        touch(c, UW_TOUCH_CHANNEL, i.b, 0);
    else if (i.op == UW_OP_THREAD_COUNT || i.op == UW_OP_FRAME_OF)
        touch(c, UW_TOUCH_PROCESSES, UW_ZERO, 0);
    else if (i.op == UW_OP_ENABLED || i.op == UW_OP_TIMED_OUT || i.op == UW_OP_OFFER_HANDSHAKE)
        touch(c, i.op == UW_OP_OFFER_HANDSHAKE ? UW_TOUCH_RECEIVERS : UW_TOUCH_ALL, UW_ZERO, 0);
}

static void prepare(uw_compiler *c, uw_instruction i) {
    uint16_t size = size_written(i);
    int32_t count = i.op == UW_OP_FILL ? i.z : 1;
    if (c->options.footprints)
        announce_reads(c, i);
    if (size && c->options.footprints && (c->site.edge || c->saving))
        append(c, NULL,
               (uw_instruction){
                   .op = UW_OP_TOUCH, .a = UW_TOUCH_WRITE, .b = i.b, .x = i.x, .y = size, .z = count});
    if (size && c->options.saves && c->saving)
        append(c, NULL,
               (uw_instruction){.op = c->saving == UW_SAVES_RECORDS ? UW_OP_SAVE_WRITE : UW_OP_SAVE_VALUE,
                                .a = size,
                                .b = i.b,
                                .x = i.x,
                                .z = size * count});
}

/* ---- Emitting ---- */

void uw_emit_for(uw_compiler *c, const uw_expr *expr, uw_instruction instruction) {
    prepare(c, instruction);
    append(c, expr, instruction);
}

void uw_emit(uw_compiler *c, uw_instruction instruction) {
    uw_emit_for(c, NULL, instruction);
}

void uw_emit_jump(uw_compiler *c, uw_instruction instruction, uw_target to) {
    instruction.y = to;
    uw_emit(c, instruction);
    UW_PUSH(c->arena, c->jumps, c->code.count - 1);
}

void uw_emit_goto(uw_compiler *c, uw_target to) {
    uw_emit_jump(c, (uw_instruction){.op = UW_OP_JUMP}, to);
}

void uw_emit_fault(uw_compiler *c, const uw_expr *expr, uw_fault_kind kind, uw_register about) {
    uw_emit_for(c, expr, (uw_instruction){.op = UW_OP_FAULT, .b = about, .x = (int32_t)kind});
}

uw_target uw_new_target(uw_compiler *c) {
    UW_PUSH(c->arena, c->targets, UNPLACED);
    return (uw_target)c->targets.count;
}

void uw_place_target(uw_compiler *c, uw_target target) {
    c->targets.items[target - 1] = c->code.count;
}

bool uw_is_placed(const uw_compiler *c, uw_target target) {
    return c->targets.items[target - 1] != UNPLACED;
}

void uw_link(uw_compiler *c) {
    UW_EACH (at, c->jumps) {
        uw_instruction *jump = &c->code.items[*at];
        assert(uw_is_placed(c, jump->y));
        jump->y = ((int32_t)c->targets.items[jump->y - 1] - (int32_t)*at) * (int32_t)sizeof *jump;
    }
    UW_EACH (site, c->sites)
        if (site->offer)
            site->resume = c->targets.items[site->resume - 1];
}

uw_register uw_new_registers(uw_compiler *c, uint32_t count) {
    uint32_t first = c->next_register;
    c->next_register += count;
    if (c->next_register > UINT16_MAX) { /* It takes polls nested in polls, with thousands of fields. */
        if (c->diagnostics)
            uw_error(c->diagnostics, c->site.edge ? c->site.edge->node->at : (uw_position){0},
                     "this statement needs more than %d values at once", UINT16_MAX);
        uw_arena_escape(c->arena);
    }
    if (c->next_register > c->register_count)
        c->register_count = c->next_register;
    return (uw_register)first;
}

uw_register uw_constant(uw_compiler *c, int64_t value) {
    if (value == 0)
        return UW_ZERO;
    for (uint32_t i = UW_FIRST_CONSTANT; c->constants && i < UW_FIRST_TEMPORARY; i++) {
        if (i == c->constant_end)
            c->constants[c->constant_end++] = value;
        if (c->constants[i] == value)
            return (uw_register)i;
    }
    uw_register loaded = uw_new_registers(c, 1);
    uw_emit(c, (uw_instruction){
                   .op = UW_OP_CONSTANT, .a = loaded, .x = (int32_t)value, .z = (int32_t)(value >> 32)});
    return loaded;
}
