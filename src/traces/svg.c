/* Scenes as a picture. It uses plain shapes and attributes, so that slide programs and converters agree on
 * it. */
#include <math.h>

#include "base/markup.h"
#include "traces/scene.h"

enum { MARGIN = 28, LONGEST_STEP = 30, LONGEST_LABEL = 64, LINE_HEIGHT = 24, TAUTENING_ROUNDS = 3000 };

static const double character_width = 8.5, label_slant = 0.707, widest_shift = 0.5;
static const char ink[] = "#1f2937", faint[] = "#6b7280", alarm[] = "#c81e1e";
static const char forbidden[] = "#4b5563", doomed[] = "#fbd0c8", unreachable[] = "#cfe0f5";
static const char *const palette[] = {"#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9",
                                      "#7c3aed", "#8c564b", "#84a10b", "#0f766e", "#1e3a8a"};

typedef struct {
    uw_text *text;
    const uw_scene *scene;
    double cell, left, top, width, height; /* of the plot */
    double right, bottom;                  /* of all that has been drawn */
    bool slants;                           /* the labels below the plot */
} panel;

static double x_of(const panel *p, double i) {
    return p->left + i * p->cell;
}

static double y_of(const panel *p, double j) {
    return p->top + p->height - j * p->cell;
}

static const char *shown_step(const panel *p, unsigned side, uint32_t index) {
    return uw_shorten(p->text->arena, p->scene->steps[side].items[index], LONGEST_STEP);
}

static double width_of(const char *string) {
    return uw_drawn_width(string) * character_width;
}

static double widest_step(const panel *p, unsigned side) {
    double widest = 0;
    for (uint32_t i = 0; i < p->scene->steps[side].count; i++)
        widest = fmax(widest, width_of(shown_step(p, side, i)));
    return widest;
}

static void put_words(const panel *p, double x, double y, const char *attributes, const char *words) {
    uw_put(p->text, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    uw_put_xml(p->text, words);
    uw_text_add(p->text, "</text>\n");
}

static void put_rectangle(const panel *p, double x, double y, double width, double height, const char *fill,
                          const char *attributes) {
    uw_put(p->text, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\" %s/>\n", x, y,
           width, height, fill, attributes);
}

/* ---- Regions ---- */

static const char *colour_of(unsigned cell) {
    return cell & UW_CELL_FORBIDDEN    ? NULL
           : !(cell & UW_CELL_REACHED) ? unreachable
           : !(cell & UW_CELL_SAFE)    ? doomed
                                       : NULL;
}

static void draw_regions(const panel *p) {
    const uw_scene *s = p->scene;
    for (uint32_t i = 0; i <= s->steps[0].count; i++) {
        for (uint32_t j = 0, end = 0; j <= s->steps[1].count; j = end) {
            const char *colour = colour_of(s->cells[i][j]);
            while (end <= s->steps[1].count && colour_of(s->cells[i][end]) == colour)
                end++;
            if (colour)
                put_rectangle(p, x_of(p, i), y_of(p, end), p->cell, (end - j) * p->cell, colour,
                              colour == doomed ? "class=\"doomed\"" : "class=\"unreachable\"");
        }
    }
    uw_text_add(p->text, "<path stroke=\"#9ca3af\" stroke-opacity=\"0.45\" fill=\"none\" d=\"");
    for (uint32_t i = 1; i <= s->steps[0].count; i++)
        uw_put(p->text, "M%.1f %.1fv%.1f", x_of(p, i), p->top, p->height + 5);
    for (uint32_t j = 1; j <= s->steps[1].count; j++)
        uw_put(p->text, "M%.1f %.1fh%.1f", p->left - 5, y_of(p, j), p->width + 5);
    uw_text_add(p->text, "\"/>\n");
}

static unsigned obstacles_at(const uw_scene *s, double i, double j) {
    unsigned count = 0;
    UW_EACH (box, s->obstacles)
        count += i >= box->low[0] && i <= box->high[0] + 1 && j >= box->low[1] && j <= box->high[1] + 1;
    return count;
}

/* A name stands in the middle of its box, or in the nearest cell that the box has to itself. */
static void name_obstacle(const panel *p, const uw_obstacle *box, bool *is_taken) {
    double middle[2] = {(box->low[0] + box->high[0] + 1) / 2.0, (box->low[1] + box->high[1] + 1) / 2.0};
    double at[2] = {middle[0], middle[1]};
    double best = obstacles_at(p->scene, at[0], at[1]) == 1 ? 0 : INFINITY;
    bool *spot = NULL;
    for (uint32_t i = box->low[0]; best > 0 && i <= box->high[0]; i++) {
        for (uint32_t j = box->low[1]; j <= box->high[1]; j++) {
            bool *taken = &is_taken[i * (UW_MOST_STEPS_DRAWN + 1) + j];
            double cost = hypot(i + 0.5 - middle[0], j + 0.5 - middle[1]) +
                          1000.0 * obstacles_at(p->scene, i + 0.5, j + 0.5);
            uw_task_tick(p->scene->pool->task, p->scene->obstacles.count);
            if (cost < best && !*taken) {
                best = cost;
                at[0] = i + 0.5;
                at[1] = j + 0.5;
                spot = taken;
            }
        }
    }
    if (spot)
        *spot = true;
    double room = 2 * p->cell * fmin(at[0] - box->low[0], box->high[0] + 1 - at[0]) - 4;
    double size = fmin(fmin(16, p->cell * 0.7), 13 * room / width_of(box->name));
    if (size >= 7 && isfinite(best))
        put_words(p, x_of(p, at[0]), y_of(p, at[1]) + size * 0.33,
                  uw_format(p->text->arena,
                            "fill=\"white\" text-anchor=\"middle\" font-style=\"italic\" font-size=\"%.0f\"",
                            size),
                  box->name);
}

static void draw_obstacles(const panel *p) {
    UW_EACH (box, p->scene->obstacles)
        put_rectangle(p, x_of(p, box->low[0]), y_of(p, box->high[1] + 1),
                      (box->high[0] + 1 - box->low[0]) * p->cell, (box->high[1] + 1 - box->low[1]) * p->cell,
                      forbidden, "class=\"forbidden\" fill-opacity=\"0.82\" stroke=\"#111827\"");
    bool *is_taken = UW_NEW_ARRAY(p->text->arena, bool, sizeof p->scene->cells);
    UW_EACH (box, p->scene->obstacles)
        name_obstacle(p, box, is_taken);
}

static void draw_mark(const panel *p, unsigned flag, double x, double y) {
    double r = fmin(7, p->cell / 4);
    if (flag == UW_CELL_DEADLOCK)
        uw_put(
            p->text,
            "<circle class=\"deadlock\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\" fill=\"%s\" stroke=\"white\"/>\n",
            x, y, r, alarm);
    else if (flag == UW_CELL_FAILURE)
        uw_put(p->text,
               "<path class=\"failure\" d=\"M%.1f %.1fl%.1f %.1fm0 %.1fl%.1f %.1f\" stroke=\"%s\" "
               "stroke-width=\"3\"/>\n",
               x - r, y - r, 2 * r, 2 * r, -2 * r, -2 * r, 2 * r, alarm);
    else
        put_rectangle(p, x - r, y - r, 2 * r, 2 * r, "white",
                      "class=\"conflict\" stroke=\"#111827\" stroke-width=\"2.5\"");
}

/* A conflict is a hole where the two steps cross, unless one order is impossible anyway. */
static unsigned marks_of(const uw_scene *s, uint32_t i, uint32_t j) {
    bool is_hole = i < s->steps[0].count && j < s->steps[1].count && s->cells[i + 1][j + 1] & UW_CELL_REACHED;
    return s->cells[i][j] & (UW_CELL_DEADLOCK | UW_CELL_FAILURE | (is_hole ? UW_CELL_CONFLICT : 0));
}

static void draw_marks(const panel *p) {
    for (uint32_t i = 0; i <= p->scene->steps[0].count; i++) {
        for (uint32_t j = 0; j <= p->scene->steps[1].count; j++) {
            for (unsigned flag = UW_CELL_DEADLOCK; flag <= UW_CELL_CONFLICT; flag *= 2) {
                double offset = flag == UW_CELL_CONFLICT ? 1 : 0.5;
                if (marks_of(p->scene, i, j) & flag)
                    draw_mark(p, flag, x_of(p, i + offset), y_of(p, j + offset));
            }
        }
    }
}

/* ---- Paths ---- */

static double middle_of(const uw_band *band) {
    double sum = 0;
    for (uint32_t d = 0; d < band->diagonals; d++)
        sum += band->least[d] + band->most[d];
    return sum / band->diagonals;
}

/* Classes that pass through the same cells are moved apart, in the order in which they lie. */
static double shift_of(const uw_scene *s, const uw_band *band) {
    double rank = 0;
    UW_EACH (other, s->bands)
        rank += middle_of(other) < middle_of(band) || (middle_of(other) == middle_of(band) && other < band);
    double gap = fmin(0.25, 2 * widest_shift / s->bands.count);
    return (rank - (s->bands.count - 1) / 2.0) * gap;
}

static void open_with_schedule(const panel *p, const char *tag, const uw_band *band) {
    uw_put(p->text, "<%s data-schedule=\"", tag);
    uw_put_xml(p->text, band->schedule);
    uw_text_add(p->text, "\"");
}

/* A string from the corner of the plot, pulled taut within the band. */
static void draw_path(const panel *p, const uw_band *band, const char *colour) {
    double across[2 * UW_MOST_STEPS_DRAWN + 3] = {0}; /* by diagonal, from -1 */
    uint32_t last = band->diagonals + band->ends_well;
    double shift = shift_of(p->scene, band);
    for (uint32_t d = 1; d <= band->diagonals; d++)
        across[d] = (band->least[d - 1] + band->most[d - 1]) / 2.0;
    across[last] = band->least[band->diagonals - 1];
    for (unsigned round = 0; round < TAUTENING_ROUNDS; round++)
        for (uint32_t d = 1; d < last; d++)
            across[d] = fmax(band->least[d - 1] + shift,
                             fmin(band->most[d - 1] + shift, (across[d - 1] + across[d + 1]) / 2));
    open_with_schedule(p, "path", band);
    uw_put(p->text, " class=\"%s\" fill=\"none\" stroke=\"%s\" stroke-width=\"%.1f\" %sd=\"M%.1f %.1f",
           band->ends_well ? "class" : "dead-end", colour, p->scene->bands.count > 8 ? 2 : 3.0,
           band->ends_well ? "" : "stroke-dasharray=\"6 5\" ", x_of(p, 0), y_of(p, 0));
    for (uint32_t d = 1; d <= last; d++) {
        double next = d < last ? d + 0.5 : d;
        double next_across = d < last ? (across[d] + across[d + 1]) / 2 : across[d];
        uw_put(p->text, "Q%.1f %.1f %.1f %.1f", x_of(p, (d + across[d]) / 2), y_of(p, (d - across[d]) / 2),
               x_of(p, (next + next_across) / 2), y_of(p, (next - next_across) / 2));
    }
    uw_text_add(p->text, "\"/>\n");
}

static const char *colour_of_band(const uw_scene *s, const uw_band *band) {
    return band->ends_well ? palette[(size_t)(band - s->bands.items) % UW_COUNT(palette)] : alarm;
}

/* ---- Axes and the key ---- */

static void draw_axes(panel *p) {
    const uw_scene *s = p->scene;
    uw_arena *arena = p->text->arena;
    const char *code =
        uw_format(arena, "font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"%.0f\"",
                  fmin(14, p->cell * 0.7));
    double base = y_of(p, 0);
    put_rectangle(p, p->left, p->top, p->width, p->height, "none", "stroke=\"#9ca3af\"");
    uw_put(p->text, "<path d=\"M%.1f %.1fV%.1fH%.1f\" fill=\"none\" stroke=\"%s\" stroke-width=\"1.8\"/>\n",
           p->left, p->top - 14, base, p->left + p->width + 14, ink);
    uw_put(p->text, "<path d=\"M%.1f %.1fl-5 11h10zM%.1f %.1fl-11 -5v10z\"/>\n", p->left, p->top - 22,
           p->left + p->width + 22, base);
    for (uint32_t i = 0; i < s->steps[0].count; i++) {
        double x = x_of(p, i + 1);
        const char *placing =
            p->slants ? uw_format(arena, "text-anchor=\"end\" transform=\"rotate(-45 %.1f %.1f)\"", x + 4,
                                  base + 18)
                      : "text-anchor=\"middle\"";
        put_words(p, p->slants ? x + 4 : x, base + (p->slants ? 18 : 23),
                  uw_format(arena, "%s %s", code, placing), shown_step(p, 0, i));
    }
    for (uint32_t j = 0; j < s->steps[1].count; j++)
        put_words(p, p->left - 10, y_of(p, j + 1) + 5, uw_format(arena, "%s text-anchor=\"end\"", code),
                  shown_step(p, 1, j));
    put_words(p, p->left + p->width + 28, base + 5, "font-weight=\"bold\"",
              uw_format(arena, "thread %s", s->threads[0]));
    put_words(p, p->left, p->top - 30, "font-weight=\"bold\" text-anchor=\"middle\"",
              uw_format(arena, "thread %s", s->threads[1]));
    p->right = p->left + p->width + 100 + width_of(s->threads[0]);
    p->bottom = base + 30 + (p->slants ? widest_step(p, 0) * label_slant : 0);
}

/* Returns the middle of the line's sample. */
static double add_key_line(panel *p, double *y, const char *words) {
    double x = p->left + p->width + 150;
    words = uw_shorten(p->text->arena, words, LONGEST_LABEL);
    put_words(p, x + 22, (*y += LINE_HEIGHT) + 5, "", words);
    p->right = fmax(p->right, x + 22 + width_of(words) * 0.93);
    p->bottom = fmax(p->bottom, *y + LINE_HEIGHT / 2.0);
    return x;
}

static void draw_key(panel *p) {
    const uw_scene *s = p->scene;
    const char *const colours[] = {forbidden, doomed, unreachable};
    const char *const regions[] = {"forbidden: a lock would be overfull",
                                   "doomed: no run ends well from here", "unreachable"};
    const char *const marks[] = {"deadlock", "the next step can fail", "the two steps conflict"};
    unsigned present = 0;
    for (uint32_t i = 0; i <= s->steps[0].count; i++)
        for (uint32_t j = 0; j <= s->steps[1].count; j++)
            present |= marks_of(s, i, j) | (s->cells[i][j] & UW_CELL_FORBIDDEN) |
                       (colour_of(s->cells[i][j]) == doomed ? 2U : 0) |
                       (colour_of(s->cells[i][j]) == unreachable ? 4U : 0);
    double y = p->top - LINE_HEIGHT / 2.0;
    for (unsigned i = 0; i < UW_COUNT(regions) + UW_COUNT(marks); i++) {
        if (!(present >> i & 1))
            continue;
        double x = add_key_line(p, &y, i < UW_COUNT(regions) ? regions[i] : marks[i - UW_COUNT(regions)]);
        if (i < UW_COUNT(regions))
            put_rectangle(p, x - 13, y - 8, 26, 16, colours[i], "");
        else
            draw_mark(p, 1U << i, x, y);
    }
    y += present ? LINE_HEIGHT / 2.0 : 0;
    UW_EACH (band, s->bands) {
        if (!band->ends_well && band > s->bands.items && !band[-1].ends_well)
            continue;
        const char *name = band->ends_well
                               ? uw_format(p->text->arena, "class %d%s%s", (int)(band - s->bands.items) + 1,
                                           *band->label ? ": " : "", band->label)
                               : "a run into a deadlock";
        open_with_schedule(p, "g", band);
        uw_text_add(p->text, ">\n");
        double x = add_key_line(p, &y, name);
        uw_put(p->text, "<path d=\"M%.1f %.1fh26\" stroke=\"%s\" stroke-width=\"3\" %s/>\n</g>\n", x - 13, y,
               colour_of_band(s, band), band->ends_well ? "" : "stroke-dasharray=\"6 5\"");
    }
    if (s->has_more)
        add_key_line(p, &y, "more classes are not drawn");
}

static panel draw_panel(uw_text *text, const uw_scene *s, double top) {
    uint32_t longest = s->steps[0].count > s->steps[1].count ? s->steps[0].count : s->steps[1].count;
    panel p = {.text = text, .scene = s, .cell = floor(fmax(18, fmin(76, 520.0 / (longest + 1))))};
    p.slants = widest_step(&p, 0) > p.cell - 6;
    p.left = MARGIN + fmax(fmax(widest_step(&p, 1) + 10, 30 + width_of(s->threads[1]) / 2),
                           p.slants ? widest_step(&p, 0) * label_slant - p.cell : 0);
    p.top = top + 84;
    p.width = (s->steps[0].count + 1) * p.cell;
    p.height = (s->steps[1].count + 1) * p.cell;
    put_words(&p, MARGIN, top + 18, uw_format(text->arena, "fill=\"%s\"", faint), s->caption);
    draw_regions(&p);
    draw_obstacles(&p);
    draw_axes(&p);
    UW_EACH (band, s->bands)
        draw_path(&p, band, colour_of_band(s, band));
    draw_marks(&p);
    uw_text_add(text, "<g class=\"key\">\n");
    draw_key(&p);
    uw_text_add(text, "</g>\n");
    p.right = fmax(p.right, MARGIN + width_of(s->caption) * 0.93);
    return p;
}

void uw_write_svg(uw_task *task, const uw_scene_list *scenes) {
    uw_pool *pool = uw_pool_open(task);
    const char *path = uw_model_path(task->model);
    const char *title =
        uw_shorten(&pool->arena, strrchr(path, '/') ? strrchr(path, '/') + 1 : path, LONGEST_LABEL);
    uw_text body = {.arena = &pool->arena};
    put_words(&(panel){.text = &body}, MARGIN, MARGIN + 12, "font-size=\"20\" font-weight=\"bold\"", title);
    double right = MARGIN + width_of(title) * 1.5;
    double bottom = MARGIN + 18;
    UW_EACH (scene, *scenes) {
        panel p = draw_panel(&body, *scene, bottom);
        right = fmax(right, p.right);
        bottom = p.bottom + MARGIN;
    }
    uw_text file = {.arena = &pool->arena};
    uw_open_svg(&file, right + MARGIN, bottom,
                uw_format(&pool->arena,
                          "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"15\" fill=\"%s\"", ink),
                uw_format(&pool->arena, "The progress graph of %s", title));
    uw_text_append(&file, body.bytes, body.size);
    uw_text_add(&file, "</svg>\n");
    if (task->options->svg_path)
        uw_task_write(task, task->options->svg_path, &file);
    if (task->options->draws)
        task->result->svg = uw_copy(task->arena, file.bytes, file.size);
    uw_pool_close(pool);
}
