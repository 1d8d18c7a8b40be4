#include "history/annotate.h"

#include <stdlib.h>

#include "front/print.h"
#include "history/copies.h"

/* A program can read the same both ways, so an inverted one says that it is. Inverting it again drops this.
 */
static const char inverted_title[] = "// Inverted: the highest identifier goes first.\n";

typedef struct {
    uw_annotation annotation; /* first, so that the caller's pointer leads back to the rest */
    uw_arena arena;
} owned_annotation;

typedef struct {
    const uw_trail *trail;
    uw_machine *machine;
    uint64_t steps;
    const uw_annotate_options *options;
    uw_rewinder rewinder;
    uw_annotation *annotation;
    uw_derivation derivation;
} annotator;

static const uw_node *body_of(void *context, const uw_unit *unit) {
    return ((const annotator *)context)->derivation.bodies[unit->id];
}

static void add_path(uw_text *path, const uw_derived *statement) {
    if (!statement)
        return;
    add_path(path, statement->parent);
    if (statement->node.kind == UW_NODE_SCOPE) {
        uw_text_add(path, " ");
        uw_text_add(path, statement->node.identifier);
    }
}

/* Promela has no stacks in its grammar, so there they are comments. */
static const char *stack_after(void *context, const uw_node *node) {
    const annotator *a = context;
    uw_arena *arena = a->rewinder.arena;
    const uw_derived *statement = (const uw_derived *)node;
    if (!statement->has_stack)
        return NULL;
    const char *ids = uw_ids_text(arena, statement->ids);
    const char *threads = statement->threads ? uw_format(arena, " /* <- %s */", statement->threads) : "";
    if (a->rewinder.model->named_by_pid)
        return uw_format(arena, " /* %s */%s", ids, threads);
    if (!a->options->paths)
        return uw_format(arena, " %s%s", ids, threads);
    uw_text path = {.arena = arena};
    add_path(&path, statement->parent);
    return uw_format(arena, " /*%s */ %s%s", path.size ? path.bytes : " \u03bb", ids, threads);
}

static void mark_position(annotator *a, const uw_edge *edge, uint32_t frame) {
    uw_arena *arena = a->rewinder.arena;
    uw_derived *statement = uw_derived_for(arena, &a->derivation, edge->node);
    const char *name = uw_thread_name(arena, a->machine, frame);
    statement->threads = statement->threads ? uw_format(arena, "%s, %s", statement->threads, name) : name;
}

/* The last state's frames are the past's first activations, in order. */
static void mark_positions(annotator *a, const uw_past *past) {
    const uw_machine *m = a->machine;
    const uw_edge **last = UW_NEW_ARRAY(a->rewinder.arena, const uw_edge *, m->frames.count);
    UW_EACH (event, past->events) {
        uint32_t life = event->activation;
        while (life >= m->frames.count && life != UW_NOBODY && past->activations.items[life].is_call)
            life = past->activations.items[life].parent;
        if (life < m->frames.count)
            last[uw_thread_frame(m, life)] = m->program->model->edges.items[event->edge];
    }
    for (uint32_t frame = 0; frame < m->frames.count; frame++) {
        if (uw_thread_frame(m, frame) != frame)
            continue;
        const uw_edge *edge =
            a->options->inverted ? last[frame] : uw_next_edge(m, uw_innermost_frame(m, frame));
        if (edge && uw_subtree_end(m, uw_innermost_frame(m, frame)) == uw_innermost_frame(m, frame) + 1)
            mark_position(a, edge, frame);
    }
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const uw_saved_stack *)a)->name, ((const uw_saved_stack *)b)->name);
}

static uw_saved_stack newest_first(uw_arena *arena, const char *name, uw_saved_list list) {
    uw_saved_entry *entries = UW_NEW_ARRAY(arena, uw_saved_entry, list.count);
    for (uint32_t i = 0; i < list.count; i++)
        entries[i] = list.items[list.count - 1 - i];
    return (uw_saved_stack){name, false, entries, list.count};
}

static void list_store(annotator *a, const uw_past *past, const uw_control_flow *flow) {
    uw_arena *arena = a->rewinder.arena;
    UW_LIST(uw_saved_stack) stacks = {0};
    UW_EACH (stack, past->values) {
        const char *name = uw_copy(arena, (*stack)->name, strlen((*stack)->name));
        UW_PUSH(arena, stacks,
                (uw_saved_stack){name, true, (*stack)->entries.items, (*stack)->entries.count});
    }
    if (stacks.count)
        qsort(stacks.items, stacks.count, sizeof *stacks.items, by_name);
    UW_PUSH(arena, stacks, newest_first(arena, "B", flow->branches));
    UW_PUSH(arena, stacks, newest_first(arena, "W", flow->loops));
    UW_PUSH(arena, stacks, newest_first(arena, "WI", flow->loop_ids));
    UW_PUSH(arena, stacks, newest_first(arena, "Pr", flow->call_ids));
    a->annotation->store = stacks.items;
    a->annotation->store_count = stacks.count;
}

static void list_stacks(annotator *a) {
    uw_arena *arena = a->rewinder.arena;
    uw_identifier_stack *stacks = UW_NEW_ARRAY(arena, uw_identifier_stack, a->derivation.all.count);
    a->annotation->stacks = stacks;
    a->annotation->stack_count = a->derivation.all.count;
    UW_EACH (statement, a->derivation.all)
        *stacks++ =
            (uw_identifier_stack){uw_position_place(arena, uw_position_shown((*statement)->original->at)),
                                  (*statement)->ids.items, (*statement)->ids.count};
}

static void annotate(void *context) {
    annotator *a = context;
    uw_arena *arena = a->rewinder.arena;
    const uw_model *model = a->rewinder.model;
    if (model->skeleton) {
        uw_file_error(a->rewinder.diagnostics, uw_model_path(model),
                      "only Promela and .par programs have an annotated form, and a store to show");
        return;
    }
    bool has_run = a->trail || a->machine;
    uw_past past = {0};
    if (has_run) {
        uw_rewinder_prepare(&a->rewinder, true);
        past = uw_read_past(&a->rewinder, a->trail, a->machine, a->steps, a->options->store);
    }
    a->derivation = uw_derive(arena, model, a->options->inverted);
    UW_EACH (event, past.events)
        uw_add_id(arena, &uw_derived_for(arena, &a->derivation, model->edges.items[event->edge]->node)->ids,
                  event->id);
    list_stacks(a);
    if (a->machine && a->options->positions)
        mark_positions(a, &past);
    uw_text program = {.arena = arena};
    if (a->options->inverted != uw_starts_with(model->inputs.sources.items[0]->text, "// Inverted:"))
        uw_text_add(&program, inverted_title);
    uw_print_hooks hooks = {.body = body_of, .after = stack_after, .context = a};
    (model->named_by_pid ? uw_print_promela : uw_print_par)(&program, model, &hooks);
    if (a->options->store || a->options->copies) {
        uw_control_flow flow = has_run ? uw_follow_control(arena, model, &a->derivation, &past)
                                       : uw_first_copies(arena, &a->derivation);
        if (a->options->copies)
            uw_print_copies(&program, model, &a->derivation, &flow);
        if (a->options->store)
            list_store(a, &past, &flow);
    }
    a->annotation->program = uw_text_string(&program);
}

static uw_annotation *attempt(annotator a, const uw_model *model, uw_diagnostics *diagnostics) {
    owned_annotation *owned = calloc(1, sizeof *owned);
    if (!owned) {
        uw_out_of_memory(diagnostics);
        return NULL;
    }
    a.annotation = &owned->annotation;
    a.rewinder = (uw_rewinder){.arena = &owned->arena, .model = model, .diagnostics = diagnostics};
    bool made = uw_attempt(&owned->arena, diagnostics, annotate, &a);
    uw_rewinder_free(&a.rewinder);
    if (made)
        return &owned->annotation;
    uw_annotation_free(&owned->annotation);
    return NULL;
}

uw_annotation *uw_annotate(const uw_model *model, const uw_trail *trail, const uw_annotate_options *options,
                           uw_diagnostics *diagnostics) {
    return attempt((annotator){.trail = trail, .options = options}, model, diagnostics);
}

uw_annotation *uw_annotate_machine(uw_machine *machine, uint64_t steps, const uw_annotate_options *options,
                                   uw_diagnostics *diagnostics) {
    return attempt((annotator){.machine = machine, .steps = steps, .options = options},
                   machine->program->model, diagnostics);
}

void uw_annotation_free(uw_annotation *annotation) {
    if (annotation)
        uw_arena_free(&((owned_annotation *)annotation)->arena);
    free(annotation);
}
