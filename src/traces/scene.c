#include "traces/scene.h"

/* Finds the next stretch, from `*low` on, in which at least `share` are held. */
static bool next_stretch(const int32_t *held, uint32_t last, int32_t share, uint32_t *low, uint32_t *high) {
    while (*low <= last && held[*low] < share)
        ++*low;
    for (*high = *low; *high < last && held[*high + 1] >= share;)
        ++*high;
    return *low <= last;
}

static void add_obstacle(uw_scene *scene, uw_obstacle box) {
    for (uint32_t i = box.low[0]; i <= box.high[0]; i++)
        for (uint32_t j = box.low[1]; j <= box.high[1]; j++)
            if (scene->cells[i][j] & UW_CELL_REACHED)
                return;
    for (uint32_t i = box.low[0]; i <= box.high[0]; i++)
        for (uint32_t j = box.low[1]; j <= box.high[1]; j++)
            scene->cells[i][j] |= UW_CELL_FORBIDDEN;
    UW_PUSH(&scene->pool->arena, scene->obstacles, box);
}

void uw_scene_add_lock(uw_scene *scene, const char *name, int32_t room, int32_t *const held[2]) {
    int32_t least[2] = {0, 0};
    for (unsigned side = 0; side < 2; side++)
        for (uint32_t at = 0; at <= scene->steps[side].count; at++)
            least[side] = held[side][at] < least[side] ? held[side][at] : least[side];
    for (int32_t share = least[0]; share <= room + 1 - least[1] && share <= UW_MOST_STEPS_DRAWN; share++) {
        uw_obstacle box = {.name = name};
        for (; next_stretch(held[0], scene->steps[0].count, share, box.low, box.high);
             box.low[0] = box.high[0] + 1)
            for (box.low[1] = 0;
                 next_stretch(held[1], scene->steps[1].count, room + 1 - share, box.low + 1, box.high + 1);
                 box.low[1] = box.high[1] + 1)
                add_obstacle(scene, box);
    }
}

static bool has(const uw_scene *scene, int64_t i, int64_t j, unsigned flags) {
    return i >= 0 && j >= 0 && i <= scene->steps[0].count && j <= scene->steps[1].count &&
           scene->cells[i][j] & flags;
}

void uw_scene_flood(uw_scene *scene) {
    int64_t width = scene->steps[0].count;
    int64_t height = scene->steps[1].count;
    for (int64_t i = 0; i <= width; i++) {
        for (int64_t j = 0; j <= height; j++) {
            int64_t k = width - i;
            int64_t l = height - j;
            if (!has(scene, i, j, UW_CELL_FORBIDDEN) &&
                (i + j == 0 || has(scene, i - 1, j, UW_CELL_REACHED) ||
                 has(scene, i, j - 1, UW_CELL_REACHED)))
                scene->cells[i][j] |= UW_CELL_REACHED;
            if (!has(scene, k, l, UW_CELL_FORBIDDEN) &&
                (i + j == 0 || has(scene, k + 1, l, UW_CELL_SAFE) || has(scene, k, l + 1, UW_CELL_SAFE)))
                scene->cells[k][l] |= UW_CELL_SAFE;
        }
    }
}

/* Swaps steps until the run lies as far to one side as it can. */
static void push_aside(const uw_scene *scene, int32_t *run, uint32_t diagonals, int32_t side,
                       unsigned needed) {
    for (int32_t d = 1; d + 1 < (int32_t)diagonals; d++) {
        if (run[d - 1] != run[d + 1] || run[d] != run[d - 1] - side)
            continue;
        int32_t i = (d - 1 + run[d - 1]) / 2;
        int32_t j = d - 1 - i;
        if (!has(scene, i, j, UW_CELL_CONFLICT) &&
            has(scene, i + (side > 0), j + (side < 0), UW_CELL_REACHED) &&
            has(scene, i + (side > 0), j + (side < 0), needed)) {
            run[d] += 2 * side;
            d -= d > 1 ? 2 : 1;
        }
    }
}

uw_band *uw_scene_add_run(uw_scene *scene, const uint8_t *movers, size_t count, bool ends_well) {
    int32_t run[2 * UW_MOST_STEPS_DRAWN + 1] = {0};
    uint32_t diagonals = 1;
    for (size_t i = 0; i < count; i++) {
        int32_t change = (movers[i] == UW_FIRST_MOVES) - (movers[i] == UW_SECOND_MOVES);
        for (int left = change ? 1 : 2; movers[i] && left > 0; left--, diagonals++)
            run[diagonals] = run[diagonals - 1] + change;
    }
    unsigned needed = ends_well ? UW_CELL_SAFE : UW_CELL_REACHED;
    size_t size = diagonals * sizeof *run;
    push_aside(scene, run, diagonals, -1, needed);
    UW_EACH (band, scene->bands)
        if (band->ends_well == ends_well && band->diagonals == diagonals &&
            memcmp(band->least, run, size) == 0)
            return NULL;
    uint32_t *drawn = ends_well ? &scene->classes : &scene->dead_ends;
    if (*drawn == (ends_well ? UW_MOST_PATHS_DRAWN : UW_MOST_DEAD_ENDS_DRAWN)) {
        scene->has_more |= ends_well;
        return NULL;
    }
    ++*drawn;
    uw_band band = {.least = memcpy(UW_ARRAY(scene->pool, int32_t, diagonals), run, size),
                    .diagonals = diagonals,
                    .label = "",
                    .ends_well = ends_well};
    push_aside(scene, run, diagonals, 1, needed);
    band.most = memcpy(UW_ARRAY(scene->pool, int32_t, diagonals), run, size);
    UW_PUSH(&scene->pool->arena, scene->bands, band);
    return &scene->bands.items[scene->bands.count - 1];
}
