#include "machine/compiler.h"

bool uw_is_always_open(const uw_edge *edge) {
    const uw_action *action = uw_edge_action(edge);
    switch (action->kind) {
    case UW_DO_SEQUENCE:
        UW_EACH (option, action->body->options)
            if (!uw_is_always_open(option->edge) && !option->edge->otherwise)
                return false;
        return true;
    case UW_DO_NOTHING:
    case UW_DO_ASSIGN:
    case UW_DO_EVALUATE:
    case UW_DO_ASSERT:
    case UW_DO_PRINT:
    case UW_DO_RELEASE:
    case UW_DO_APPEND: return !edge->guard;
    default: return false;
    }
}

bool uw_receives(const uw_edge *edge) {
    const uw_action *action = uw_edge_action(edge);
    if (action->kind == UW_DO_SEQUENCE)
        UW_EACH (option, action->body->options)
            if (uw_receives(option->edge))
                return true;
    return action->kind == UW_DO_RECEIVE;
}

/* ---- Guards ---- */

static uw_instruction find_message(uw_compiler *c, const uw_action *receive, uw_target otherwise) {
    uw_instruction find = {.op = UW_OP_FIND,
                           .z = (receive->anywhere ? UW_FIND_ANYWHERE : 0) |
                                (receive->keep ? UW_FIND_KEEP : 0)};
    return uw_compile_match(c, find, receive->target, receive->arguments, otherwise);
}

static void test_open(uw_compiler *c, const uw_edge *edge, bool as_receiver, uw_target closed);

static void test_any_open(uw_compiler *c, const uw_point *point, bool as_receiver, uw_target closed) {
    const uw_edge *outer = c->site.edge;
    uw_target open = uw_new_target(c);
    for (uint32_t i = 0; i < point->options.count; i++) {
        const uw_edge *edge = c->site.edge = point->options.items[i].edge;
        bool is_last = i + 1 == point->options.count;
        uw_target next = is_last ? closed : uw_new_target(c);
        if (as_receiver && !uw_receives(edge))
            uw_emit_goto(c, next);
        test_open(c, edge, as_receiver, next);
        if (!is_last) {
            uw_emit_goto(c, open);
            uw_place_target(c, next);
        }
    }
    uw_place_target(c, open);
    c->site.edge = outer;
}

static void test_open(uw_compiler *c, const uw_edge *edge, bool as_receiver, uw_target closed) {
    const uw_action *action = uw_edge_action(edge);
    c->next_register = UW_FIRST_TEMPORARY;
    if (edge->guard)
        uw_compile_branch(c, edge->guard, false, closed);
    if (action->kind == UW_DO_SEND) {
        uw_emit_jump(c, (uw_instruction){.op = UW_OP_IF_FULL, .b = uw_compile_value(c, action->target)},
                     closed);
    } else if (action->kind == UW_DO_RECEIVE) {
        find_message(c, action, closed);
    } else if (action->kind == UW_DO_SEQUENCE) {
        test_any_open(c, action->body, as_receiver, closed);
    } else if (action->kind == UW_DO_ACQUIRE) {
        uw_register holders = uw_compile_value(c, action->target);
        uw_register capacity = uw_constant(c, uw_place_variable(action->target)->capacity);
        uw_emit_jump(c, (uw_instruction){.op = UW_OP_IF_GE, .b = holders, .c = capacity}, closed);
    } else if (action->kind == UW_DO_START || action->kind == UW_DO_START_EACH) {
        uw_emit(c, (uw_instruction){.op = UW_OP_CHECK_START, .x = (int32_t)action->unit->id});
    }
}

void uw_compile_open_test(uw_compiler *c, const uw_edge *edge, uw_target closed) {
    c->site = (uw_site){.edge = edge};
    test_open(c, edge, false, closed);
    c->site = (uw_site){0};
}

/* Whether a channel has a buffer is known only when it is used. Falls through if it has. */
static void offer_handshakes(uw_compiler *c, const uw_edge *edge, uw_target done) {
    const uw_action *send = uw_edge_action(edge);
    uw_target buffered = uw_new_target(c);
    uw_register channel = uw_compile_value(c, send->target);
    uw_emit_jump(c, (uw_instruction){.op = UW_OP_IF_BUFFERED, .b = channel}, buffered);
    uw_emit(c, (uw_instruction){.op = UW_OP_OFFER_HANDSHAKE,
                                .b = channel,
                                .c = uw_compile_values(c, send->arguments),
                                .x = (int32_t)edge->id,
                                .z = (int32_t)send->arguments.count});
    uw_emit_goto(c, done);
    uw_place_target(c, buffered);
}

void uw_compile_offer(uw_compiler *c, const uw_edge *edge, bool as_receiver, bool last, uw_target effect) {
    const uw_action *action = uw_edge_action(edge);
    uw_target done = uw_new_target(c);
    c->site = (uw_site){.edge = edge, .offer = edge, .resume = (uint32_t)done};
    c->next_register = UW_FIRST_TEMPORARY;
    if (edge->otherwise)
        uw_emit_jump(c, (uw_instruction){.op = UW_OP_IF_OFFERED}, done);
    if (action->kind == UW_DO_SEND && c->model->has_rendezvous)
        offer_handshakes(c, edge, done);
    test_open(c, edge, as_receiver, done);
    uw_instruction offer = {.op = UW_OP_OFFER, .x = (int32_t)edge->id};
    if (action->kind == UW_DO_CHOOSE) {
        offer.op = UW_OP_OFFER_RANGE;
        offer.b = uw_compile_value(c, action->value);
        offer.c = uw_compile_value(c, action->limit);
    } else if (action->kind == UW_DO_TAKE && action->anywhere) {
        offer.op = UW_OP_OFFER_ITEMS;
        offer.z = uw_queue_index(c, action->value);
    } else if (action->kind == UW_DO_WAKE) {
        offer.op = UW_OP_OFFER_CHILDREN;
    } else if (last) {
        offer.op = UW_OP_OFFER_LAST;
    }
    if (offer.op == UW_OP_OFFER_LAST)
        uw_emit_jump(c, offer, effect);
    else
        uw_emit(c, offer);
    uw_place_target(c, done);
    c->site = (uw_site){0};
}

/* ---- Effects ---- */

static void compile_assertion(uw_compiler *c, const uw_expr *condition) {
    uw_target holds = uw_new_target(c);
    uw_compile_branch(c, condition, true, holds);
    if (!c->options.ignore_assertions)
        uw_emit_fault(c, condition, UW_FAULT_ASSERTION, UW_ZERO);
    uw_place_target(c, holds);
}

static void evaluate_for_errors(uw_compiler *c, const uw_expr *expr) {
    if (uw_can_fail(c->model, expr))
        uw_compile_value(c, expr);
}

static bool is_dropped(const uw_compiler *c, size_t operand) {
    const uw_savings *savings = c->options.savings;
    return savings && operand < 64 && savings->of_edge[c->site.edge->id].dropped >> operand & 1;
}

static void drop_store(uw_compiler *c, const uw_expr *place) {
    if (uw_can_fail(c->model, place))
        uw_compile_address(c, place);
}

static void compile_assignment(uw_compiler *c, const uw_action *assignment) {
    if (is_dropped(c, (size_t)(assignment - c->site.edge->actions.items))) {
        evaluate_for_errors(c, assignment->value);
        drop_store(c, assignment->target);
    } else {
        uw_compile_assignment(c, assignment->target, assignment->value);
    }
}

static void compile_print(uw_compiler *c, const uw_action *print) {
    if (c->options.prints) {
        uw_emit(c, (uw_instruction){.op = UW_OP_PRINT,
                                    .c = uw_compile_values(c, print->arguments),
                                    .z = (int32_t)c->site.edge->id});
        return;
    }
    UW_EACH (argument, print->arguments)
        evaluate_for_errors(c, *argument);
}

static void compile_send(uw_compiler *c, const uw_action *send) {
    uw_register channel = uw_compile_value(c, send->target);
    uw_register fields = uw_compile_values(c, send->arguments);
    for (uint32_t i = 0; i < send->arguments.count; i++)
        if (is_dropped(c, i))
            uw_emit(c, (uw_instruction){.op = UW_OP_MOVE, .a = (uw_register)(fields + i)});
    uw_emit(c, (uw_instruction){.op = UW_OP_SEND,
                                .b = channel,
                                .c = fields,
                                .x = (int32_t)send->arguments.count,
                                .z = (send->sorted ? UW_SEND_SORTED : 0) |
                                     (c->site.edge->inner ? UW_SEND_INNER : 0)});
}

static void compile_receive(uw_compiler *c, const uw_action *receive) {
    uw_instruction take = {.op = UW_OP_RECEIVE, .x = (int32_t)receive->arguments.count, .z = receive->keep};
    if (receive->anywhere) {
        uw_target surely = uw_new_target(c);
        uw_instruction found = find_message(c, receive, surely);
        uw_place_target(c, surely);
        take.a = found.a;
        take.b = found.b;
    } else {
        take.b = uw_compile_value(c, receive->target);
    }
    take.c = uw_new_registers(c, receive->arguments.count);
    uw_emit(c, take);
    for (uint32_t i = 0; i < receive->arguments.count; i++)
        if (is_dropped(c, i))
            drop_store(c, receive->arguments.items[i]);
        else if (uw_expr_is_place(receive->arguments.items[i]))
            uw_compile_store(c, receive->arguments.items[i], (uw_register)(take.c + i));
}

static void count_holder(uw_compiler *c, const uw_expr *lock, int64_t change) {
    uw_register holders = uw_compile_value(c, lock);
    if (change < 0) {
        uw_target held = uw_new_target(c);
        uw_emit_jump(c, (uw_instruction){.op = UW_OP_IF_NE, .b = holders}, held);
        uw_emit_fault(c, lock, UW_FAULT_FREE_LOCK, UW_ZERO);
        uw_place_target(c, held);
    }
    uw_emit(c, (uw_instruction){.op = UW_OP_ADD_32, .a = holders, .b = holders, .c = uw_constant(c, change)});
    uw_compile_store(c, lock, holders);
}

static void compile_take(uw_compiler *c, const uw_action *take) {
    uw_instruction item = {.op = UW_OP_ITEM,
                           .a = uw_new_registers(c, 1),
                           .b = take->anywhere ? UW_CHOICE : UW_ZERO,
                           .x = uw_queue_index(c, take->value)};
    if (take->target) {
        uw_emit(c, item);
        uw_compile_store(c, take->target, item.a);
    }
    item.op = UW_OP_DROP;
    uw_emit(c, item);
}

static void compile_action(uw_compiler *c, const uw_action *action) {
    c->next_register = UW_FIRST_TEMPORARY;
    switch (action->kind) {
    case UW_DO_ASSIGN: compile_assignment(c, action); break;
    case UW_DO_CHOOSE: uw_compile_store(c, action->target, UW_CHOICE); break;
    case UW_DO_EVALUATE: evaluate_for_errors(c, action->value); break;
    case UW_DO_ASSERT: compile_assertion(c, action->value); break;
    case UW_DO_PRINT: compile_print(c, action); break;
    case UW_DO_SEND: compile_send(c, action); break;
    case UW_DO_RECEIVE: compile_receive(c, action); break;
    case UW_DO_ACQUIRE: count_holder(c, action->target, 1); break;
    case UW_DO_RELEASE: count_holder(c, action->target, -1); break;
    case UW_DO_TAKE: compile_take(c, action); break;
    case UW_DO_WAKE: uw_emit(c, (uw_instruction){.op = UW_OP_WAKE}); break;
    case UW_DO_EXIT: uw_emit(c, (uw_instruction){.op = UW_OP_EXIT, .z = (int32_t)c->site.edge->id}); break;
    case UW_DO_APPEND:
        uw_emit(c, (uw_instruction){.op = UW_OP_APPEND,
                                    .c = uw_compile_value(c, action->value),
                                    .x = uw_queue_index(c, action->target)});
        break;
    case UW_DO_START:
        uw_emit(c, (uw_instruction){.op = UW_OP_START,
                                    .c = uw_compile_values(c, action->arguments),
                                    .x = (int32_t)action->unit->id});
        break;
    case UW_DO_START_EACH: {
        uw_register first = uw_compile_value(c, action->value);
        uw_emit(c, (uw_instruction){.op = UW_OP_START_EACH,
                                    .b = first,
                                    .c = uw_compile_value(c, action->limit),
                                    .x = (int32_t)action->unit->id,
                                    .z = action->dormant});
        break;
    }
    case UW_DO_NOTHING:
    case UW_DO_SEQUENCE: break;
    }
}

void uw_compile_resets(uw_compiler *c, uw_resets resets) {
    UW_EACH (variable, resets) {
        uint32_t size = (*variable)->type->size;
        bool is_word = size <= sizeof(int64_t) && (size & (size - 1)) == 0;
        uw_type item = {.size = is_word ? size : 1};
        c->next_register = UW_FIRST_TEMPORARY;
        uw_address at = uw_compile_address(c, &(uw_expr){.kind = UW_EXPR_VARIABLE, .variable = *variable});
        uw_compile_fill(c, at, &item, size / item.size, UW_ZERO);
    }
}

static void end_step(uw_compiler *c, uw_instruction ending, uw_target next) {
    const uw_edge_savings *savings = c->options.savings ? &c->options.savings->of_edge[ending.z] : NULL;
    if (savings)
        uw_compile_resets(c, savings->resets);
    if (c->options.saves)
        uw_compile_way(c, c->model->edges.items[ending.z]);
    if (next && ending.op == UW_OP_MARK) {
        uw_emit(c, ending);
        ending = (uw_instruction){.op = savings && savings->may_repeat ? UW_OP_LOOP : UW_OP_JUMP};
    }
    if (next)
        uw_emit_jump(c, ending, next);
    else
        uw_emit(c, ending);
}

/* An option of a d_step's point that is still to be compiled, and the jump that leads to it. */
typedef struct {
    const uw_point *point;
    uint32_t option;
    uw_target start;
} alternative;

/* The graph of a d_step becomes straight code: each edge is followed by its target, where that is new. */
static void compile_sequence(uw_compiler *c, const uw_edge *whole, uw_instruction ending, uw_target next,
                             uw_target *placed) {
    const uw_point *body = uw_edge_action(whole)->body;
    bool may_be_handshake = c->model->has_rendezvous && uw_receives(whole);
    UW_LIST(alternative) waiting = {0};
    UW_PUSH(c->arena, waiting, (alternative){body, 0, uw_new_target(c)});
    while (waiting.count) {
        alternative at = waiting.items[--waiting.count];
        uw_place_target(c, at.start);
        if (at.option == at.point->options.count) {
            c->site.edge = at.point->options.items[0].edge;
            uw_emit_fault(c, NULL, UW_FAULT_INNER_BLOCK, UW_ZERO);
            continue;
        }
        const uw_edge *edge = c->site.edge = at.point->options.items[at.option].edge;
        bool is_only = at.point->options.count == 1;
        bool yields = at.point == body && may_be_handshake && !uw_receives(edge);
        /* The guard routine has tested the first statement already. */
        if (yields || !(uw_is_always_open(edge) || (at.point == body && is_only))) {
            uw_target closed = uw_new_target(c);
            if (yields)
                uw_emit_jump(c, (uw_instruction){.op = UW_OP_IF_HANDSHAKE}, closed);
            test_open(c, edge, false, closed);
            UW_PUSH(c->arena, waiting, (alternative){at.point, at.option + 1, closed});
        }
        if (!is_only)
            uw_emit(c, (uw_instruction){.op = UW_OP_MARK, .z = (int32_t)edge->id});
        UW_EACH (action, edge->actions)
            compile_action(c, action);
        if (!edge->target) {
            end_step(c, ending, next);
        } else if (placed[edge->target->id]) {
            uw_emit_jump(c, (uw_instruction){.op = UW_OP_LOOP}, placed[edge->target->id]);
        } else {
            placed[edge->target->id] = uw_new_target(c);
            UW_PUSH(c->arena, waiting, (alternative){edge->target, 0, placed[edge->target->id]});
        }
    }
}

void uw_compile_effect(uw_compiler *c, const uw_edge *edge, uw_instruction ending, uw_target next,
                       uw_target *inner_points) {
    bool has_inverse = c->options.saves && uw_has_inverse(c, edge);
    c->site = (uw_site){.edge = edge};
    c->saving = UW_SAVES_RECORDS;
    if (uw_edge_action(edge)->kind == UW_DO_SEQUENCE) {
        compile_sequence(c, edge, ending, next, inner_points);
    } else {
        UW_EACH (action, edge->actions) {
            if (has_inverse)
                c->saving = uw_action_saving(edge, action);
            compile_action(c, action);
        }
        if (edge->target)
            end_step(c, ending, next);
    }
    c->site = (uw_site){0};
    c->saving = UW_SAVES_NOTHING;
}
