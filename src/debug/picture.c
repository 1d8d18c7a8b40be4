/* The end of the recording as a sequence chart in SVG: a column for each thread, and a row for each step. */
#include <inttypes.h>
#include <math.h>

#include "base/markup.h"
#include "debug/debugger.h"

enum {
    MARGIN = 24,
    GUTTER = 110, /* for the step's number and line */
    TOP = 112,
    ROW = 28,
    LONGEST_TEXT = 44,
    LONGEST_NOTE = 120,
    MOST_WIDE_LANES = 8, /* with more, lanes are narrow, and all texts stand to their right */
    MOST_BARS = 3,
    MOST_WAITS = 20
};

static const double character_width = 7.9;
static const char faint[] = "#5b6472", alarm[] = "#b91c1c", effect_ink[] = "#0b6a80", cycle_ink[] = "#6d28d9";
/* Okabe and Ito's. The first and the last are dark. */
static const char *const palette[] = {"#0072b2", "#e69f00", "#009e73", "#56b4e9",
                                      "#d55e00", "#cc79a7", "#222222"};

typedef struct {
    uw_text *text;
    const uw_run_result *ending;
    const uw_chart_row *rows;
    size_t count;
    uint64_t first;
    UW_LIST(uw_lane) lanes;
    uw_names by_thread;
    const char **bars; /* by lane and place: the lock */
    bool is_wide, ignores_assertions;
    double stride, right;
} painter;

/* ---- Places ---- */

static const uw_lane *lane_of(const painter *p, const char *thread) {
    return uw_names_get(&p->by_thread, thread);
}

static double x_of(const painter *p, const char *thread) {
    return MARGIN + GUTTER + (double)(lane_of(p, thread) - p->lanes.items) * p->stride;
}

static double y_of(const painter *p, uint64_t step) {
    return TOP + ((double)step - (double)p->first + 0.5) * ROW;
}

static const char *colour_of(const painter *p, const char *thread) {
    return palette[(size_t)(lane_of(p, thread) - p->lanes.items) % UW_COUNT(palette)];
}

static double width_of(const char *words) {
    return uw_drawn_width(words) * character_width;
}

static const char *title_of(const painter *p, const uw_lane *lane) {
    uw_arena *arena = p->text->arena;
    return lane->role ? uw_format(arena, "%s %s", lane->thread, uw_shorten(arena, lane->role, LONGEST_TEXT))
                      : lane->thread;
}

static void add_lane(painter *p, const char *thread, const char *role) {
    if (!thread || lane_of(p, thread))
        return;
    uw_names_set(p->text->arena, &p->by_thread, thread, p);
    UW_PUSH(p->text->arena, p->lanes, (uw_lane){thread, role});
}

static void plan(painter *p, const uw_outline *outline) {
    double widest = 0;
    for (const uw_chart_row *row = p->rows; row < p->rows + p->count; row++) {
        add_lane(p, row->step.statement.thread, row->step.statement.role);
        if (row->step.partner)
            add_lane(p, row->step.partner->thread, row->step.partner->role);
        widest = fmax(widest, width_of(uw_shorten(p->text->arena, row->step.statement.text, LONGEST_TEXT)));
    }
    for (size_t i = 0; outline->lane_count <= MOST_WIDE_LANES && i < outline->lane_count; i++)
        add_lane(p, outline->lanes[i].thread, outline->lanes[i].role);
    uw_sort_lanes(p->lanes.items, p->lanes.count);
    p->bars = UW_NEW_ARRAY(p->text->arena, const char *, (size_t)p->lanes.count *MOST_BARS);
    p->ignores_assertions = outline->ignores_assertions;
    p->is_wide = p->lanes.count <= MOST_WIDE_LANES;
    p->stride = p->is_wide ? widest + 44 : 28;
    UW_EACH (lane, p->lanes) {
        uw_names_set(p->text->arena, &p->by_thread, lane->thread, lane);
        p->stride = fmax(p->stride, width_of(p->is_wide ? title_of(p, lane) : lane->thread) + 24);
    }
    p->right = MARGIN + GUTTER + p->lanes.count * p->stride;
}

/* ---- Marks ---- */

/* Returns where they end. */
static double put_words(painter *p, double x, double y, const char *fill, const char *more,
                        const char *words) {
    uw_put(p->text, "<text x=\"%.1f\" y=\"%.1f\" fill=\"%s\" %s>", x, y + 4.5, fill, more);
    uw_put_xml(p->text, words);
    uw_text_add(p->text, "</text>\n");
    p->right = fmax(p->right, x + width_of(words));
    return x + width_of(words);
}

static double put_label(painter *p, double x, double y, const char *fill, const char *words) {
    uw_put(
        p->text,
        "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"16\" fill=\"white\" fill-opacity=\"0.85\"/>\n",
        x - 2, y - 8, width_of(words) + 4);
    return put_words(p, x, y, fill, "", words);
}

static void draw_arrow(const painter *p, double x, double y, double to_x, double to_y, const char *colour) {
    double bend = x == to_x ? -36 : 0;
    double from_x = (x + to_x) / 2 + bend;
    double from_y = (y + to_y) / 2 + (y == to_y ? ROW * 0.9 : 0);
    double angle = atan2(to_y - from_y, to_x - from_x);
    to_x -= 6 * cos(angle);
    to_y -= 6 * sin(angle);
    uw_put(p->text,
           "<path class=\"message\" d=\"M%.1f %.1fQ%.1f %.1f %.1f %.1f\" fill=\"none\" stroke=\"%s\" "
           "stroke-width=\"1.5\"/>\n<path d=\"M0 0l-10 -4v8z\" fill=\"%s\" "
           "transform=\"translate(%.1f %.1f) rotate(%.1f)\"/>\n",
           x, y, from_x, from_y, to_x, to_y, colour, colour, to_x, to_y, angle * 180 / M_PI);
}

static void draw_messages(const painter *p, const uw_chart_row *row) {
    const char *thread = row->step.statement.thread;
    double x = x_of(p, thread);
    double y = y_of(p, row->step.number);
    if (row->step.partner)
        draw_arrow(p, x, y, x_of(p, row->step.partner->thread), y, colour_of(p, thread));
    for (const uw_message_link *link = row->links; link && link < row->links + row->link_count; link++) {
        if (link->is_send && !link->thread)
            draw_arrow(p, x, y, x - 26, y + ROW * 0.6, faint);
        else if (!link->is_send && link->step < p->first)
            draw_arrow(p, x - 26, y - ROW * 0.6, x, y, faint);
        else if (!link->is_send && link->step != row->step.number)
            draw_arrow(p, x_of(p, link->thread), y_of(p, link->step), x, y, colour_of(p, link->thread));
    }
}

/* A bar beside the holder's line, for half a row. A lock keeps its place there for as long as it is held. */
static void draw_holds(const painter *p, const uw_lane *lane, uw_holds holds, double y) {
    const char **places = p->bars + (lane - p->lanes.items) * MOST_BARS;
    const char *old[MOST_BARS];
    memcpy(old, places, sizeof old);
    memset(places, 0, sizeof old);
    for (size_t i = 0; i < holds.count; i++) {
        if (strcmp(holds.items[i].value, lane->thread) != 0)
            continue;
        const char **place = NULL;
        for (size_t bar = 0; !place && bar < MOST_BARS; bar++)
            place =
                old[bar] && !places[bar] && strcmp(old[bar], holds.items[i].name) == 0 ? places + bar : NULL;
        for (size_t bar = 0; !place && bar < MOST_BARS; bar++)
            place = !old[bar] && !places[bar] ? places + bar : NULL;
        if (!place)
            continue;
        *place = holds.items[i].name;
        uw_put(p->text,
               "<rect class=\"lock\" x=\"%.1f\" y=\"%.1f\" width=\"4\" height=\"%d\" fill=\"%s\"/>\n",
               x_of(p, lane->thread) - 11 - 6 * (double)(place - places), y, ROW / 2,
               colour_of(p, lane->thread));
    }
}

static double draw_statement(painter *p, const uw_statement *statement, double y, double least, bool fails) {
    uw_arena *arena = p->text->arena;
    double x = x_of(p, statement->thread);
    const char *text = uw_shorten(arena, statement->text, LONGEST_TEXT);
    uw_put(p->text, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4.5\" fill=\"%s\"/>\n", x, y,
           fails ? alarm : colour_of(p, statement->thread));
    if (!p->is_wide)
        text = uw_format(arena, "%s  %s", title_of(p, lane_of(p, statement->thread)), text);
    return put_label(p, p->is_wide ? x + 12 : least, y, fails ? alarm : "#1f2937", text);
}

static void draw_step(painter *p, const uw_chart_row *row) {
    uw_arena *arena = p->text->arena;
    const uw_step *step = &row->step;
    double y = y_of(p, step->number);
    put_words(p, MARGIN, y, faint, "", uw_format(arena, "%" PRIu64, step->number));
    put_words(p, MARGIN + GUTTER - 32, y, faint, "text-anchor=\"end\"",
              uw_format(arena, ":%" PRIu32, step->statement.place.line));
    bool fails = p->ending->failure && step->number + 1 == p->ending->steps;
    double x = draw_statement(p, &step->statement, y, MARGIN + GUTTER + p->lanes.count * p->stride, fails);
    if (step->partner)
        x = fmax(x, draw_statement(p, step->partner, y, x + 20, false));
    uw_text notes = {.arena = arena};
    for (size_t i = 0; i < step->effect_count; i++)
        uw_text_add(&notes, uw_format(arena, "%s%s", i ? "; " : "", step->effects[i]));
    for (size_t i = 0; i < row->edit_count; i++)
        uw_text_add(&notes, uw_format(arena, " (after %s)", row->edits[i].statement.text));
    if (notes.size)
        put_label(
            p, x + 14, y, effect_ink,
            uw_format(arena, "\u21d2 %s", uw_shorten(arena, uw_text_string(&notes), LONGEST_TEXT + 16)));
}

/* ---- Around the steps ---- */

static void draw_lanes(painter *p) {
    UW_EACH (lane, p->lanes) {
        const char *title = p->is_wide ? title_of(p, lane) : lane->thread;
        double x = x_of(p, lane->thread);
        uw_put(p->text,
               "<path d=\"M%.1f %dv%zu\" stroke=\"%s\" stroke-opacity=\"0.45\" stroke-width=\"1.5\"/>\n"
               "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"24\" rx=\"6\" fill=\"%s\"/>\n",
               x, TOP - 8, p->count * ROW + 12, colour_of(p, lane->thread), x - 12, TOP - 32,
               width_of(title) + 16, colour_of(p, lane->thread));
        const char *colour = colour_of(p, lane->thread);
        bool is_dark = colour == *palette || colour == palette[UW_COUNT(palette) - 1];
        put_words(p, x - 4, TOP - 20, is_dark ? "white" : "black", "font-weight=\"bold\"", title);
    }
    put_words(p, MARGIN, TOP - 20, faint, "", "step :line");
}

static const char *statement_text(uw_arena *arena, const uw_statement *statement, const char *verb) {
    uw_text text = {.arena = arena};
    uw_text_add(&text,
                uw_format(arena, "%s %s line %" PRIu32 ": %s", statement->thread ? statement->thread : "it",
                          verb, statement->place.line, statement->text));
    for (size_t i = 0; i < statement->operand_count; i++)
        uw_text_add(&text, uw_format(arena, "%s%s = %s", i ? "; " : "   with ", statement->operands[i].name,
                                     statement->operands[i].value));
    return uw_shorten(arena, uw_text_string(&text), LONGEST_NOTE);
}

/* Returns the picture's height. */
static double draw_ending(painter *p) {
    uw_arena *arena = p->text->arena;
    const uw_run_result *e = p->ending;
    double y = y_of(p, e->steps) + 12;
    if (e->has_cycle && e->cycle_start < e->steps) {
        uw_put(p->text,
               "<path class=\"cycle\" d=\"M%d %.1fH8V%.1fh8m-4 -4l5 4l-5 4\" fill=\"none\" stroke=\"%s\" "
               "stroke-width=\"2\"/>\n",
               MARGIN - 6, y, y_of(p, e->cycle_start > p->first ? e->cycle_start : p->first), cycle_ink);
        put_words(p, MARGIN, y, cycle_ink, "font-weight=\"bold\"",
                  uw_format(arena, "and again from step %" PRIu64 ", for ever", e->cycle_start));
        y += ROW;
    }
    const char *words = e->message            ? e->message
                        : e->verdict == UW_OK ? "the run ends well"
                        : !e->steps           ? "there is no run to show"
                                              : "the run can go on";
    put_words(p, MARGIN, y, e->message ? alarm : faint, "font-weight=\"bold\"",
              uw_shorten(arena, words, LONGEST_NOTE));
    if (e->verdict == UW_OK && p->ignores_assertions)
        put_words(p, MARGIN, y += 20, faint, "", "assertions are passed over");
    if (e->failure)
        put_words(p, MARGIN, y += 20, alarm, "", statement_text(arena, e->failure, "fails at"));
    for (size_t i = 0; i < e->waiting_count && i < MOST_WAITS; i++)
        put_words(p, MARGIN, y += 20, alarm, "", statement_text(arena, &e->waiting[i], "waits at"));
    return y + MARGIN;
}

static void draw(uw_request *r) {
    const uw_outline *outline = uw_make_outline(r);
    uint64_t steps = outline->ending.steps;
    uw_text body = {.arena = r->scratch};
    painter p = {
        .text = &body, .ending = &outline->ending, .first = steps > r->number ? steps - r->number : 0};
    p.rows = uw_make_rows(r, p.first, r->number, &p.count);
    plan(&p, outline);
    const char *path = uw_model_path(r->s->model);
    const char *title =
        uw_shorten(r->scratch, strrchr(path, '/') ? strrchr(path, '/') + 1 : path, LONGEST_TEXT);
    put_words(&p, MARGIN, MARGIN + 6, "#1f2937", "font-size=\"19\" font-weight=\"bold\"", title);
    p.right = fmax(p.right, MARGIN + width_of(title) * 1.5);
    put_words(&p, MARGIN, MARGIN + 30, faint, "",
              p.first ? uw_format(r->scratch, "The last %zu of %" PRIu64 " steps", p.count, steps)
                      : uw_format(r->scratch, "%" PRIu64 " step%s", steps, steps == 1 ? "" : "s"));
    draw_lanes(&p);
    for (const uw_chart_row *row = p.rows; row < p.rows + p.count; row++) {
        for (uint32_t i = 0; i < p.lanes.count; i++) {
            draw_holds(&p, &p.lanes.items[i], row->held_before, y_of(&p, row->step.number) - ROW / 2.0);
            draw_holds(&p, &p.lanes.items[i], row->held_after, y_of(&p, row->step.number));
        }
        draw_messages(&p, row);
    }
    for (size_t i = 0; i < p.count; i++)
        draw_step(&p, &p.rows[i]);
    double height = draw_ending(&p);
    uw_text file = {.arena = r->scratch};
    uw_open_svg(&file, p.right + MARGIN, height,
                "font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"13\" "
                "xml:space=\"preserve\"",
                uw_format(r->scratch, "A run of %s", title));
    uw_text_append(&file, body.bytes, body.size);
    uw_text_add(&file, "</svg>\n");
    r->result = uw_text_string(&file);
}

const char *uw_debug_draw(uw_debugger *debugger, uint64_t most, uw_diagnostics *diagnostics) {
    return uw_serve(debugger, &(uw_request){.number = most}, draw, diagnostics);
}
