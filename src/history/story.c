#include "history/story.h"

#include <inttypes.h>

#include "history/inspect.h"
#include "history/values.h"

enum { MOST_EFFECTS = 24, MOST_OPERANDS = 16, LONGEST_PRINT = 80 };

/* ---- Statements ---- */

static uw_statement statement_at(uw_arena *arena, uw_position at, const char *text) {
    uw_diagnostic_list notes = {0};
    uw_add_origin_notes(arena, &notes, at);
    return (uw_statement){.text = text,
                          .place = uw_position_place(arena, uw_position_shown(at)),
                          .notes = notes.items,
                          .note_count = notes.count};
}

uw_statement uw_describe_edge(uw_arena *arena, const uw_model *model, const uw_edge *edge) {
    uw_statement statement = statement_at(arena, edge->node->at, edge->text);
    statement.role = model->named_by_pid ? edge->unit->name : NULL;
    return statement;
}

static const char *thread_name(const uw_story *story, uint32_t frame) {
    return uw_thread_name(story->arena, story->machine, frame);
}

static uw_statement describe(const uw_story *story, const uw_edge *edge, const char *thread) {
    uw_statement statement = uw_describe_edge(story->arena, story->machine->program->model, edge);
    statement.thread = thread;
    return statement;
}

/* ---- Steps ---- */

static void add_effect(uw_story *story, const char *effect) {
    if (story->effects.count <= MOST_EFFECTS)
        UW_PUSH(story->arena, story->effects, story->effects.count < MOST_EFFECTS ? effect : "...");
}

/* One copy of each name, however many locks a long run takes. */
static const char *lasting_name(uw_story *story) {
    char *name = uw_names_get(&story->holder_names, story->thread);
    if (!name) {
        name = uw_copy(story->arena, story->thread, strlen(story->thread));
        uw_names_set(story->arena, &story->holder_names, name, name);
    }
    return name;
}

void uw_story_note_hold(uw_story *story, uint32_t offset, bool acquired) {
    if (acquired) {
        UW_PUSH(story->arena, story->holds, (uw_lock_hold){offset, lasting_name(story)});
        return;
    }
    /* Any thread may unlock; it gives up its own hold if it has one. */
    uw_lock_hold *released = NULL;
    UW_EACH (hold, story->holds)
        if (hold->offset == offset && (!released || strcmp(hold->thread, story->thread) == 0))
            released = hold;
    if (released)
        *released = story->holds.items[--story->holds.count];
}

void uw_story_set_holders(uw_story *story, uint32_t offset, int64_t count) {
    uint32_t kept = 0;
    UW_EACH (hold, story->holds)
        if (hold->offset != offset || count-- > 0)
            story->holds.items[kept++] = *hold;
    story->holds.count = kept;
    for (int64_t i = 0; i < count && i < UW_MOST_ITEMS_SHOWN; i++)
        UW_PUSH(story->arena, story->holds, (uw_lock_hold){offset, "you"});
}

static void writing(void *context, const uw_site *site, uint32_t offset, int64_t value) {
    uw_story *story = context;
    const uw_expr *place = site->expr;
    if (!site->edge && place->type->role == UW_ROLE_LOCK)
        uw_story_set_holders(story, offset, value);
    /* An edit is told by its maker, and a loop clears its variable as it ends. */
    if (!site->edge || (site->edge->silent && site->edge->otherwise))
        return;
    const uw_machine *m = story->machine;
    const uw_type *type = uw_element_type(place->type);
    int64_t before = uw_read_sized(m->state.items + offset, type->size);
    if (type->role == UW_ROLE_LOCK)
        uw_story_note_hold(story, offset, value > before);
    if (!story->is_shown || type->role == UW_ROLE_LOCK || story->changes.count > 8 * MOST_EFFECTS)
        return;
    const uw_variable *variable = uw_place_variable(place);
    uint32_t within = uw_locate(m, offset).within;
    uw_change change = {uw_part_name(story->arena, variable, within, place->type), before,
                        uw_truncate(type, value), NULL,
                        site->edge->silent || uw_edge_action(site->edge)->kind == UW_DO_CHOOSE};
    if (site->edge->silent)
        change.name = uw_format(story->arena, "next %s", change.name);
    change.text = uw_scalar_text(story->arena, m, type, change.after);
    UW_EACH (earlier, story->changes) {
        if (strcmp(earlier->name, change.name) == 0) {
            change.before = earlier->before;
            *earlier = change;
            return;
        }
    }
    UW_PUSH(story->arena, story->changes, change);
}

void uw_story_print(void *context, const uw_action *print, const int64_t *values) {
    uw_story *story = context;
    if (!story->is_shown)
        return;
    uw_text text = {.arena = story->arena};
    uw_format_print(&text, story->machine->program->model, print, values);
    while (text.size && text.bytes[text.size - 1] == '\n')
        text.bytes[--text.size] = '\0';
    add_effect(story, uw_format(story->arena, "prints \"%s\"",
                                uw_shorten(story->arena, uw_text_string(&text), LONGEST_PRINT)));
}

static void passed(void *context, const uw_message *message) {
    uw_story *story = context;
    if (!story->is_shown)
        return;
    uw_listed listed = {uw_channel_name(story->arena, story->machine, message->channel),
                        uw_message_text(story->arena, story->machine, message), message->channel};
    UW_PUSH(story->arena, story->transfers, (uw_transfer){listed, message->is_send});
    if (message->is_send || !story->is_rendezvous)
        add_effect(story, uw_format(story->arena, message->is_send ? "sends %s to %s" : "takes %s from %s",
                                    listed.value, listed.name));
}

static void queued(void *context, const uw_variable *queue) {
    uw_story *story = context;
    if (story->is_shown)
        add_effect(story, uw_format(story->arena, "%s = %s", queue->name,
                                    uw_queue_text(story->arena, story->machine, queue)));
}

static void started(void *context, uint32_t frame) {
    uw_story *story = context;
    const uw_machine *m = story->machine;
    const uw_unit *unit = uw_unit_of(m, frame);
    if (!story->is_shown || uw_stand_of(m, frame)->point == unit->dormant ||
        (unit->kind == UW_UNIT_PROCEDURE && !unit->parameters.count))
        return;
    uw_text text = {.arena = story->arena};
    UW_EACH (parameter, unit->parameters) {
        const uw_variable *variable = (*parameter)->variable;
        if ((*parameter)->kind != UW_EXPR_VARIABLE)
            continue;
        int64_t value =
            uw_read_sized(m->state.items + uw_variable_offset(m, variable, frame), variable->type->size);
        uw_text_add(&text, uw_format(story->arena, "%s%s = %s", text.size ? ", " : "", variable->name,
                                     uw_scalar_text(story->arena, m, variable->type, value)));
    }
    const char *arguments = uw_text_string(&text);
    if (unit->kind != UW_UNIT_PROCEDURE)
        arguments = uw_format(story->arena, text.size ? "starts %s (%s)" : "starts %s%s",
                              thread_name(story, frame), arguments);
    else if (unit->is_iteration)
        arguments = uw_format(story->arena, "takes %s", arguments);
    add_effect(story, arguments);
}

void uw_story_listen(uw_story *story) {
    story->machine->observer = (uw_observer){.printed = uw_story_print,
                                             .writing = writing,
                                             .passed = passed,
                                             .queued = queued,
                                             .started = started,
                                             .context = story};
}

void uw_story_begin_step(uw_story *story, const uw_move *move, const char *thread, uint64_t number,
                         bool is_shown) {
    uw_edge *const *edges = story->machine->program->model->edges.items;
    story->thread = thread;
    story->is_shown = is_shown;
    story->is_rendezvous = move->partner != UW_NOBODY;
    if (!is_shown)
        return;
    uw_step step = {.number = number,
                    .statement =
                        describe(story, edges[move->edge], uw_copy(story->arena, thread, strlen(thread)))};
    if (move->fault) /* It has no result to be named after. */
        step.statement.text = edges[move->edge]->node->text;
    if (story->is_rendezvous) {
        uw_statement *partner = UW_NEW(story->arena, uw_statement);
        *partner = describe(story, edges[move->partner_edge], thread_name(story, move->partner));
        step.partner = partner;
    }
    UW_PUSH(story->arena, story->steps, step);
    story->effects = (uw_string_list){0};
    story->changes.count = story->transfers.count = 0;
}

void uw_story_end_step(uw_story *story) {
    if (!story->is_shown)
        return;
    UW_EACH (change, story->changes)
        if (change->before != change->after || change->was_chosen)
            add_effect(story, uw_format(story->arena, "%s = %s", change->name, change->text));
    uw_step *step = &story->steps.items[story->steps.count - 1];
    step->effects = story->effects.items;
    step->effect_count = story->effects.count;
    story->is_shown = false;
}

/* ---- Operands ---- */

typedef struct {
    uw_story *story;
    uint32_t frame;
    UW_LIST(uw_binding) found;
} operands;

static bool evaluate(const operands *o, const uw_expr *expr, int64_t *value) {
    return uw_evaluate(o->story->machine, o->story->arena, expr, o->frame, value);
}

/* With its indexes worked out, and its offset within its variable. NULL if an index has no value. */
static const char *place_name(const operands *o, const uw_expr *place, uint32_t *within) {
    if (place->kind == UW_EXPR_VARIABLE)
        return place->variable->name;
    const char *whole = place_name(o, place->left, within);
    int64_t index = 0;
    if (whole && place->kind == UW_EXPR_FIELD) {
        *within += place->variable->offset;
        return uw_format(o->story->arena, "%s.%s", whole, place->variable->name);
    }
    if (!whole || !evaluate(o, place->right, &index))
        return NULL;
    *within += (uint32_t)index * place->type->size;
    return uw_format(o->story->arena, "%s[%" PRId64 "]", whole, index);
}

static void add_operand(operands *o, const char *name, const char *value) {
    UW_EACH (earlier, o->found)
        if (strcmp(earlier->name, name) == 0)
            return;
    UW_PUSH(o->story->arena, o->found, (uw_binding){name, value});
}

const char *uw_story_holders(const uw_story *story, uint32_t offset) {
    uw_text text = {.arena = story->arena};
    UW_EACH (hold, story->holds) {
        if (hold->offset == offset) {
            uw_text_add(&text, text.size ? " and " : "held by ");
            uw_text_add(&text, hold->thread);
        }
    }
    return text.size ? uw_text_string(&text) : "free";
}

static void add_place(operands *o, const uw_expr *place) {
    uw_arena *arena = o->story->arena;
    const uw_machine *m = o->story->machine;
    const uw_variable *variable = uw_place_variable(place);
    if (variable->type->kind == UW_TYPE_QUEUE) {
        add_operand(o, variable->name, uw_queue_text(arena, m, variable));
        return;
    }
    uint32_t within = 0;
    int64_t value = 0;
    const char *name = place_name(o, place, &within);
    if (!name || variable->internal || !evaluate(o, place, &value))
        return;
    const char *text = uw_scalar_text(arena, m, place->type, value);
    if (place->type->role == UW_ROLE_LOCK) {
        text = uw_story_holders(o->story, uw_variable_offset(m, variable, o->frame) + within);
    } else if (place->type->role == UW_ROLE_CHANNEL && value >= 1 && value <= m->channel_count) {
        const char *content = uw_channel_text(arena, m, (uint32_t)value);
        text = strcmp(text, name) == 0 ? content : uw_format(arena, "%s, %s", text, content);
    }
    add_operand(o, name, text);
}

static void add_operands(operands *o, const uw_expr *expr);

static void add_indexes(operands *o, const uw_expr *place) {
    for (; place && uw_expr_is_place(place); place = place->left)
        add_operands(o, place->right);
}

static const char *system_name(const operands *o, const uw_expr *expr) {
    switch (expr->kind) {
    case UW_EXPR_PID: return "_pid";
    case UW_EXPR_THREAD_COUNT: return "_nr_pr";
    case UW_EXPR_LAST: return "_last";
    case UW_EXPR_AT_POINT:
    case UW_EXPR_REMOTE:
    case UW_EXPR_ENABLED:
    case UW_EXPR_PRIORITY:
        return uw_copy(o->story->arena, expr->at.source->text + expr->at.offset, expr->at.size);
    default: return NULL;
    }
}

static void add_operands(operands *o, const uw_expr *expr) {
    if (!expr || o->found.count >= MOST_OPERANDS)
        return;
    const char *name = system_name(o, expr);
    int64_t value = 0;
    if (uw_expr_is_place(expr)) {
        add_place(o, expr);
        add_indexes(o, expr);
    } else if (name) {
        if (evaluate(o, expr, &value))
            add_operand(o, name, uw_scalar_text(o->story->arena, o->story->machine, expr->type, value));
    } else {
        add_operands(o, expr->left);
        add_operands(o, expr->right);
        add_operands(o, expr->third);
        UW_EACH (argument, expr->arguments)
            if (expr->kind != UW_EXPR_POLL || (*argument)->kind == UW_EXPR_MATCH)
                add_operands(o, *argument);
    }
}

static void add_edge_operands(operands *o, const uw_edge *edge) {
    add_operands(o, edge->guard);
    UW_EACH (action, edge->actions) {
        bool overwrites =
            action->kind == UW_DO_ASSIGN || action->kind == UW_DO_CHOOSE || action->kind == UW_DO_TAKE;
        (overwrites ? add_indexes : add_operands)(o, action->target);
        add_operands(o, action->value);
        add_operands(o, action->limit);
        UW_EACH (argument, action->arguments)
            (action->kind == UW_DO_RECEIVE && uw_expr_is_place(*argument) ? add_indexes
                                                                          : add_operands)(o, *argument);
        if (action->body)
            UW_EACH (option, action->body->options)
                add_edge_operands(o, option->edge);
    }
}

static uw_statement with_operands(uw_statement statement, const operands *o) {
    statement.operands = o->found.items;
    statement.operand_count = o->found.count;
    return statement;
}

const uw_statement *uw_story_failure(uw_story *story) {
    const uw_machine *m = story->machine;
    const uw_site *site = m->fault.site;
    if (!site || (!site->edge && !site->expr))
        return NULL;
    operands o = {.story = story, .frame = m->fault.frame};
    uw_statement *statement = UW_NEW(story->arena, uw_statement);
    if (site->edge) {
        *statement = describe(story, site->edge, thread_name(story, o.frame));
        statement->text = site->edge->node->text;
        if (site->expr && m->fault.kind >= UW_FAULT_INDEX && m->fault.kind <= UW_FAULT_OVERFLOW)
            statement->place = uw_position_place(story->arena, uw_position_shown(site->expr->at));
        add_edge_operands(&o, site->edge);
    } else {
        uw_position at = uw_position_shown(site->expr->at);
        *statement = statement_at(story->arena, site->expr->at,
                                  uw_copy(story->arena, at.source->text + at.offset, at.size));
    }
    add_operands(&o, site->expr);
    *statement = with_operands(*statement, &o);
    return statement;
}

/* A parent only waits for its children. A dormant one speaks for it while it is to be woken. */
static const uw_point *waiting_point(const uw_machine *m, uint32_t frame) {
    const uw_point *point = uw_stand_of(m, frame)->point;
    if (point == point->unit->dormant) {
        const uw_point *parents = uw_stand_of(m, m->frames.items[frame].parent)->point;
        return uw_edge_action(parents->options.items[0].edge)->kind == UW_DO_WAKE ? point->unit->entry : NULL;
    }
    return (point->marks & UW_MARK_END) || uw_subtree_end(m, frame) > frame + 1 ? NULL : point;
}

const uw_statement *uw_story_waiting(uw_story *story, size_t *count) {
    const uw_machine *m = story->machine;
    UW_LIST(uw_statement) waiting = {0};
    for (uint32_t frame = 0; frame < m->frames.count; frame++) {
        const uw_point *point = waiting_point(m, frame);
        for (uint32_t i = 0; point && i < point->options.count; i++) {
            const uw_edge *edge = point->options.items[i].edge;
            operands o = {.story = story, .frame = frame};
            add_edge_operands(&o, edge);
            add_operands(&o, point->unit->provided);
            UW_PUSH(story->arena, waiting,
                    with_operands(describe(story, edge, thread_name(story, frame)), &o));
        }
    }
    const uw_point *monitor = uw_waiting_monitor(m);
    for (uint32_t i = 0; monitor && i < monitor->options.count; i++)
        UW_PUSH(story->arena, waiting, describe(story, monitor->options.items[i].edge, "monitor"));
    *count = waiting.count;
    return waiting.items;
}

void uw_story_conclude(uw_story *story, uw_run_result *result) {
    const uw_machine *m = story->machine;
    if (result->verdict == UW_DEADLOCK) {
        result->message = "deadlock: no thread can move, and not all are at a valid end";
        result->waiting = uw_story_waiting(story, &result->waiting_count);
    } else if (uw_verdict_is_violation(result->verdict)) {
        result->message = uw_fault_message(story->arena, m->program->model, &m->fault);
        result->failure = uw_story_failure(story);
    }
}
