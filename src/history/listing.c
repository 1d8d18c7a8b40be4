#include "history/listing.h"

#include "history/inspect.h"
#include "history/story.h"
#include "history/values.h"

typedef struct {
    uw_arena *arena;
    const uw_machine *m;
    const uw_text *before; /* NULL to list all */
    UW_LIST(uw_listed) items;
} lister;

/* Processes come and go only at a state's end, so all that stays keeps its offset. */
static bool is_wanted(const lister *l, uint32_t offset, size_t size) {
    return !l->before || offset + size > l->before->size ||
           memcmp(l->before->bytes + offset, l->m->state.items + offset, size) != 0;
}

static void list_variable(lister *l, const uw_variable *variable, uint32_t frame) {
    uint32_t offset = uw_variable_offset(l->m, variable, frame);
    if (variable->internal || variable->channel || !is_wanted(l, offset, variable->type->size))
        return;
    for (uint32_t within = 0; within < variable->type->size;) {
        const uw_type *type = uw_scalar_at(variable->type, within);
        int64_t value = uw_read_sized(l->m->state.items + offset + within, type->size);
        if (is_wanted(l, offset + within, type->size))
            UW_PUSH(l->arena, l->items,
                    (uw_listed){uw_part_name(l->arena, variable, within, NULL),
                                uw_scalar_text(l->arena, l->m, type, value), 0});
        within += type->size;
    }
}

/* Those that `frame` has made; with UW_NOBODY, the global ones. A rendezvous holds nothing. */
static void list_channels(lister *l, uint32_t frame) {
    for (uint32_t number = 1; number <= l->m->channel_count; number++) {
        const uw_channel *channel = &l->m->channels[number];
        size_t size = UW_CHANNEL_HEADER + (size_t)channel->type->capacity * channel->type->message_size;
        if (!channel->type->capacity || uw_frame_at(l->m, channel->offset) != frame ||
            !is_wanted(l, channel->offset, size))
            continue;
        uw_text messages = {.arena = l->arena};
        for (uint32_t slot = 0; slot < uw_channel_length(l->m, channel); slot++)
            uw_text_add(&messages, uw_format(l->arena, "[%s]", uw_slot_text(l->arena, l->m, number, slot)));
        UW_PUSH(l->arena, l->items,
                (uw_listed){uw_part_name(l->arena, channel->variable, channel->within, NULL),
                            uw_text_string(&messages), number});
    }
}

static const uw_listed *list_data(lister l, uw_variable_list variables, uint32_t frame, size_t *count) {
    list_channels(&l, frame);
    UW_EACH (variable, variables)
        list_variable(&l, *variable, frame == UW_NOBODY ? 0 : frame);
    *count = l.items.count;
    return l.items.items;
}

static uw_listed_process describe_process(uw_arena *arena, const uw_machine *m, uint32_t frame) {
    const uw_model *model = m->program->model;
    const uw_point *point = uw_stand_of(m, frame)->point;
    const uw_edge *next = uw_next_edge(m, frame);
    uint32_t priority_at = m->frames.items[frame].offset + m->program->layout.pc_size;
    uw_listed_process process = {
        .next =
            next ? uw_describe_edge(arena, model, next)
                 : (uw_statement){.role = point->unit->name, .text = "", .place.file = uw_model_path(model)},
        .priority = model->has_priorities ? m->state.items[priority_at] : 1,
        .is_at_end = point->marks & UW_MARK_END};
    process.next.thread = uw_thread_name(arena, m, frame);
    return process;
}

uw_listing uw_list_state(uw_arena *arena, const uw_machine *m, uw_list_detail detail, const uw_text *before) {
    if (detail == UW_LIST_NOTHING || !m->program->model->named_by_pid)
        return (uw_listing){0};
    lister l = {.arena = arena, .m = m, .before = detail == UW_LIST_CHANGES ? before : NULL};
    uw_listed_process *processes = UW_NEW_ARRAY(arena, uw_listed_process, m->frames.count);
    uw_listing listing = {.processes = processes, .process_count = m->frames.count};
    if (detail != UW_LIST_PROCESSES)
        listing.globals = list_data(l, m->program->model->globals, UW_NOBODY, &listing.global_count);
    for (uint32_t frame = 0; frame < m->frames.count; frame++) {
        processes[frame] = describe_process(arena, m, frame);
        if (detail != UW_LIST_PROCESSES)
            processes[frame].locals =
                list_data(l, uw_unit_of(m, frame)->variables, frame, &processes[frame].local_count);
    }
    return listing;
}
