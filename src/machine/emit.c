#include <assert.h>

#include "machine/compiler.h"

enum { UNPLACED = INT32_MAX };

void uw_emit_for(uw_compiler *c, const uw_expr *expr, uw_instruction instruction) {
    uw_site site = c->site;
    site.expr = expr;
    if (c->code.count == INT32_MAX / sizeof instruction) /* A jump could not span more. */
        uw_arena_escape(c->arena);
    UW_PUSH(c->arena, c->code, instruction);
    UW_PUSH(c->arena, c->sites, site);
}

void uw_emit(uw_compiler *c, uw_instruction instruction) {
    uw_emit_for(c, NULL, instruction);
}

void uw_emit_jump(uw_compiler *c, uw_instruction instruction, uw_target to) {
    instruction.y = to;
    UW_PUSH(c->arena, c->jumps, c->code.count);
    uw_emit(c, instruction);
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
    if (c->next_register >
        UINT16_MAX) /* Only polls nested in polls, each with thousands of fields, come here. */
        uw_arena_escape(c->arena);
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
