#include "history/past.h"

#include "history/values.h"

typedef struct {
    uw_rewinder *rewinder;
    uw_arena *arena;
    uw_machine *machine;
    uw_past past;
    UW_LIST(uint32_t) frames; /* each one's activation */
    uw_names stacks;
    bool is_undoing, with_values;
    uint64_t id;
} reader;

/* ---- Values ---- */

static void push_value(reader *r, const char *name, const char *part, const char *value) {
    uw_value_stack *stack = uw_names_get(&r->stacks, name);
    if (!stack) {
        stack = UW_NEW(r->arena, uw_value_stack);
        stack->name = name;
        uw_names_set(r->arena, &r->stacks, name, stack);
        UW_PUSH(r->arena, r->past.values, stack);
    }
    UW_PUSH(
        r->arena, stack->entries,
        (uw_saved_entry){r->id, strcmp(name, part) ? uw_format(r->arena, "%s = %s", part, value) : value});
}

/* `value` is NULL if the state holds it. Returns the size of the scalar there. */
static uint32_t push_scalar(reader *r, uint32_t offset, const int64_t *value) {
    const uw_machine *m = r->machine;
    uw_location at = uw_locate(m, offset);
    if (!at.variable)
        return 1;
    const uw_type *type = uw_scalar_at(at.variable->type, at.within);
    if (!at.variable->internal && type->role != UW_ROLE_LOCK)
        push_value(r, at.variable->name, uw_part_name(r->arena, at.variable, at.within, NULL),
                   uw_scalar_text(r->arena, m, type,
                                  value ? uw_truncate(type, *value)
                                        : uw_read_sized(m->state.items + offset, type->size)));
    return type->size;
}

static void push_scalars(reader *r, uint32_t offset, uint32_t size) {
    for (uint32_t end = offset + size; offset < end;)
        offset += push_scalar(r, offset, NULL);
}

static void restoring(void *context, const uw_site *site, uint32_t offset, int64_t value) {
    if (!site->edge->overwrites_zero)
        push_scalar(context, offset, &value);
}

/* A block's variables have removals of their own; these go with their frame. */
static void push_final_values(reader *r, uint32_t frame) {
    const uw_machine *m = r->machine;
    const uw_unit *unit = uw_unit_of(m, frame);
    uint32_t count = unit->kind == UW_UNIT_PROCESS && m->program->model->named_by_pid
                         ? unit->variables.count
                         : unit->parameters.count;
    for (uint32_t i = 0; i < count; i++)
        push_scalars(r, uw_variable_offset(m, unit->variables.items[i], frame),
                     unit->variables.items[i]->type->size);
}

static void push_taken(reader *r, const uw_touch_event *event) {
    const uw_machine *m = r->machine;
    if (event->kind == UW_TOUCH_RECEIVE) {
        const char *name = uw_channel_name(r->arena, m, event->where);
        push_value(r, name, name,
                   uw_format(r->arena, "[%s]", uw_slot_text(r->arena, m, event->where, event->detail)));
        return;
    }
    const char *name = m->program->layout.queues.items[event->where]->name;
    const uint8_t *item =
        m->state.items + uw_queue_offset(m, event->where) + (size_t)event->detail * UW_QUEUE_ITEM;
    push_value(r, name, name, uw_scalar_text(r->arena, m, NULL, uw_read_i64(item)));
}

/* ---- Frames and edges ---- */

static void add_frame(reader *r, uint32_t frame) {
    const uw_machine *m = r->machine;
    const uw_unit *unit = uw_unit_of(m, frame);
    uw_activation life = {.parent = UW_NOBODY, .is_call = uw_is_call(unit)};
    if (unit->kind != UW_UNIT_PROCESS) {
        const uw_edge *waiting = uw_next_edge(m, m->frames.items[frame].parent);
        life.parent = r->frames.items[m->frames.items[frame].parent];
        life.start = waiting ? waiting->node : NULL;
    }
    UW_PUSH(r->arena, r->frames, 0);
    memmove(r->frames.items + frame + 1, r->frames.items + frame,
            (r->frames.count - 1 - frame) * sizeof(uint32_t));
    r->frames.items[frame] = r->past.activations.count;
    UW_PUSH(r->arena, r->past.activations, life);
}

static void add_event(reader *r, const uw_touch_event *event) {
    uw_event added = {r->id, event->detail, r->frames.items[event->where]};
    if (r->is_undoing && !r->rewinder->model->edges.items[added.edge]->silent)
        UW_PUSH(r->arena, r->past.events, added);
}

static void touched(void *context, const uw_touch_event *event) {
    reader *r = context;
    bool wants_values = r->is_undoing && r->with_values;
    if (event->kind == UW_TOUCH_BEGIN) {
        add_frame(r, event->where);
        if (wants_values)
            push_final_values(r, event->where);
    } else if (event->kind == UW_TOUCH_END) {
        uint32_t *gone = r->frames.items + event->where;
        memmove(gone, gone + 1, (--r->frames.count - event->where) * sizeof *gone);
    } else if (event->kind == UW_TOUCH_EDGE || event->kind == UW_TOUCH_FAILURE) {
        add_event(r, event);
    } else if (wants_values && event->kind == UW_TOUCH_RESTORE) {
        push_scalars(r, event->where, event->detail);
    } else if (wants_values) {
        push_taken(r, event);
    }
}

uw_past uw_read_past(uw_rewinder *rewinder, const uw_trail *trail, uw_machine *machine, uint64_t steps,
                     bool with_values) {
    uw_machine *m = &rewinder->machine;
    reader r = {.rewinder = rewinder, .arena = rewinder->arena, .machine = m, .with_values = with_values};
    m->listener = (uw_listener){touched, &r};
    m->observer = (uw_observer){.writing = with_values ? restoring : NULL, .context = &r};
    if (trail)
        uw_rewinder_load(rewinder, trail);
    else
        uw_rewinder_copy(rewinder, machine, steps);
    r.is_undoing = true;
    do {
        r.id = rewinder->steps - (rewinder->steps > 0);
        uw_rewind(rewinder, 1);
    } while (rewinder->steps);
    m->listener = (uw_listener){0};
    m->observer = (uw_observer){0};
    for (uint32_t i = 0; i < r.past.events.count / 2; i++) {
        uw_event *events = r.past.events.items;
        uw_event early = events[r.past.events.count - 1 - i];
        events[r.past.events.count - 1 - i] = events[i];
        events[i] = early;
    }
    return r.past;
}
