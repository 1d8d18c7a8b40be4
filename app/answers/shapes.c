#include "answers/shapes.h"

#include <string.h>

/* ---- Geometry ---- */

static void print_box(const uw_geometry *g, const uw_box *box) {
    bool is_first = true;
    for (uint32_t j = 0; j < g->axis_count; j++) {
        if (box->low[j] == 0 && box->high[j] == g->axes[j].step_count)
            continue;
        printf("%st%u ", is_first ? "" : ", ", j + 1);
        if (box->low[j] == box->high[j])
            printf("= %u", box->low[j]);
        else
            printf("in %u..%u", box->low[j], box->high[j]);
        is_first = false;
    }
    puts(is_first ? "everywhere" : "");
}

static void print_heading(const char *name, size_t count) {
    put_styled(stdout, BOLD, name);
    printf(count ? " (%zu):\n" : ": none\n", count);
}

static void print_region(const uw_geometry *g, const char *name, const uw_region *region) {
    print_heading(name, region->count);
    for (size_t i = 0; i < region->count; i++) {
        fputs("  ", stdout);
        if (region == &g->forbidden) {
            printf("%zu. ", i + 1);
            put_text(stdout, region->items[i].resource ? region->items[i].resource : "(fork or join)");
            fputs(": ", stdout);
        }
        print_box(g, &region->items[i]);
    }
}

static char *row_text(const uw_geometry *g, uint64_t row, char text[65]) {
    for (uint32_t j = 0; j < g->axis_count; j++)
        text[j] = row >> j & 1 ? '1' : '0';
    text[g->axis_count] = '\0';
    return text;
}

static void print_matrix(const uw_geometry *g, const uw_matrices *matrices, size_t index) {
    char text[65];
    fputs("  [", stdout);
    for (size_t row = 0; row < g->forbidden.count; row++)
        printf("%s%s", row ? " " : "", row_text(g, matrices->rows[index * g->forbidden.count + row], text));
    putchar(']');
}

void print_geometry(const uw_geometry *g, bool with_matrices) {
    if (*g->branches)
        printf("With %s:\n", g->branches);
    put_styled(stdout, BOLD, "Axes");
    puts(" (a coordinate is the number of steps taken):");
    for (uint32_t j = 0; j < g->axis_count; j++) {
        printf("  t%u: thread %s, ", j + 1, g->axes[j].thread);
        for (uint32_t i = 0; i < g->axes[j].step_count; i++) {
            fputs(i ? "." : "", stdout);
            put_text(stdout, g->axes[j].steps[i]);
        }
        putchar('\n');
    }
    print_region(g, "Forbidden boxes", &g->forbidden);
    print_region(g, "Deadlocks", &g->deadlocks);
    print_region(g, "Doomed", &g->doomed);
    print_region(g, "Unreachable", &g->unreachable);
    if (with_matrices) {
        print_heading("Minimal dead matrices, with a row for each box and a digit for each axis",
                      g->dead.count);
        for (size_t i = 0; i < g->dead.count; i++) {
            print_matrix(g, &g->dead, i);
            putchar('\n');
        }
        print_heading("Maximal alive matrices", g->alive.count);
        for (size_t i = 0; i < g->alive.count; i++) {
            print_matrix(g, &g->alive, i);
            printf("  component %u\n", g->class_of[i] + 1);
        }
        put_count(stdout, g->class_count, "connected component");
        putchar('\n');
    }
    putchar('\n');
}

static json_t *json_position(const uw_geometry *g, const uint32_t *position) {
    json_t *coordinates = json_array();
    for (uint32_t j = 0; j < g->axis_count; j++)
        json_array_append_new(coordinates, json_count(position[j]));
    return coordinates;
}

static json_t *json_region(const uw_geometry *g, const uw_region *region) {
    json_t *boxes = json_array();
    for (size_t i = 0; i < region->count; i++) {
        const uw_box *box = &region->items[i];
        json_t *item = region == &g->deadlocks ? json_position(g, box->low)
                                               : json_pack("{s:o, s:o}", "low", json_position(g, box->low),
                                                           "high", json_position(g, box->high));
        if (region == &g->forbidden)
            json_object_set_new(item, "resource", json_text(box->resource));
        json_array_append_new(boxes, item);
    }
    return boxes;
}

static json_t *json_matrices(const uw_geometry *g, const uw_matrices *matrices) {
    json_t *all = json_array();
    for (size_t i = 0; i < matrices->count; i++) {
        json_t *rows = json_array();
        char text[65];
        for (size_t row = 0; row < g->forbidden.count; row++)
            json_array_append_new(
                rows, json_string(row_text(g, matrices->rows[i * g->forbidden.count + row], text)));
        json_array_append_new(all, rows);
    }
    return all;
}

json_t *json_geometry(const uw_geometry *g, bool with_matrices) {
    json_t *axes = json_array();
    for (uint32_t j = 0; j < g->axis_count; j++) {
        json_t *steps = json_array();
        for (uint32_t i = 0; i < g->axes[j].step_count; i++)
            json_array_append_new(steps, json_text(g->axes[j].steps[i]));
        json_array_append_new(axes, json_pack("{s:s, s:o}", "thread", g->axes[j].thread, "steps", steps));
    }
    json_t *object =
        json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "branches", g->branches, "axes", axes, "forbidden",
                  json_region(g, &g->forbidden), "deadlocks", json_region(g, &g->deadlocks), "doomed",
                  json_region(g, &g->doomed), "unreachable", json_region(g, &g->unreachable));
    if (with_matrices) {
        json_t *component_of = json_array();
        for (size_t i = 0; i < g->alive.count; i++)
            json_array_append_new(component_of, json_count(g->class_of[i]));
        json_object_set_new(object, "dead", json_matrices(g, &g->dead));
        json_object_set_new(object, "alive", json_matrices(g, &g->alive));
        json_object_set_new(object, "component_of", component_of);
        json_object_set_new(object, "components", json_count(g->class_count));
    }
    return object;
}

/* ---- Automata ---- */

void print_automaton(const uw_class_automaton *automaton, size_t most_arrows) {
    put_styled(stdout, BOLD, "Automaton");
    fputs(" of ", stdout);
    put_count(stdout, automaton->state_count, "state");
    fputs(" and ", stdout);
    put_count(stdout, automaton->arrow_count, "arrow");
    puts(", starting in 0:");
    for (size_t a = 0; a < automaton->arrow_count && a < most_arrows; a++) {
        const uw_arrow *arrow = &automaton->arrows[a];
        uw_verdict ending = automaton->states[arrow->to];
        printf("  %u -> %u%s%s%s ", arrow->from, arrow->to, ending == UW_INCOMPLETE ? "" : " (",
               ending == UW_INCOMPLETE ? ""
               : ending == UW_OK       ? "end"
                                       : uw_verdict_name(ending),
               ending == UW_INCOMPLETE ? "" : ")");
        for (size_t i = 0; i < arrow->letter_count; i++) {
            const uw_letter *letter = arrow->letters[i];
            bool is_new = i == 0 || strcmp(letter->thread, arrow->letters[i - 1]->thread) != 0;
            fputs(is_new ? (i ? "  " : " ") : "; ", stdout);
            if (is_new) {
                put_styled(stdout, CYAN, letter->thread);
                fputs(": ", stdout);
            }
            put_styled(stdout, letter->deed >= UW_DOES_BRANCH ? FAINT : PLAIN, letter->text);
        }
        putchar('\n');
    }
    if (automaton->arrow_count > most_arrows)
        puts("  ... --automaton shows every arrow");
    putchar('\n');
}

json_t *json_automaton(const uw_class_automaton *automaton) {
    static const char *const deeds[] = {"step", "take", "give", "branch", "turn", "leave"};
    json_t *states = json_array();
    json_t *arrows = json_array();
    for (uint32_t i = 0; i < automaton->state_count; i++)
        json_array_append_new(
            states,
            json_text(automaton->states[i] == UW_INCOMPLETE ? NULL : uw_verdict_name(automaton->states[i])));
    for (size_t a = 0; a < automaton->arrow_count; a++) {
        const uw_arrow *arrow = &automaton->arrows[a];
        json_t *steps = json_array();
        for (size_t i = 0; i < arrow->letter_count; i++) {
            const uw_letter *letter = arrow->letters[i];
            json_array_append_new(steps,
                                  json_pack("{s:s, s:s, s:o, s:o, s:o}", "thread", letter->thread, "kind",
                                            deeds[letter->deed], "text", json_text(letter->text), "line",
                                            json_count(letter->line), "column", json_count(letter->column)));
        }
        json_array_append_new(arrows, json_pack("{s:o, s:o, s:o}", "from", json_count(arrow->from), "to",
                                                json_count(arrow->to), "steps", steps));
    }
    return json_pack("{s:o, s:o}", "states", states, "arrows", arrows);
}
