#include "testing/coverage.h"

#include <stdlib.h>

#include "history/story.h"

uw_covered uw_nothing_covered(uw_arena *arena, const uw_test_facts *facts) {
    uint32_t statements = facts->statements.edges.count;
    uw_covered covered = {.facts = facts,
                          .arena = arena,
                          .taken = UW_NEW_ARRAY(arena, uint8_t, facts->model->edges.count),
                          .branches_taken = UW_NEW_ARRAY(arena, uint8_t, facts->branches.count),
                          .runs = UW_NEW_ARRAY(arena, uint64_t, statements),
                          .last_run = UW_NEW_ARRAY(arena, uint64_t, statements),
                          .totals.branches = facts->branches.count};
    UW_EACH (edge, facts->statements.edges)
        covered.totals.statements += !(*edge)->implied;
    return covered;
}

uint64_t uw_cover_edge(uw_covered *covered, uint32_t edge, uint64_t run) {
    const uw_test_facts *facts = covered->facts;
    uint32_t statement = facts->statements.of_edge[edge];
    uint32_t branch = facts->edges[edge].branch;
    covered->taken[edge] = 1;
    if (statement == UW_NOBODY || facts->model->edges.items[edge]->implied)
        return 0;
    bool is_new_statement = !covered->runs[statement];
    bool is_new_branch = branch != UW_NOBODY && !covered->branches_taken[branch];
    covered->runs[statement] += covered->last_run[statement] != run;
    covered->last_run[statement] = run;
    covered->totals.statements_reached += is_new_statement;
    covered->totals.branches_taken += is_new_branch;
    if (is_new_branch)
        covered->branches_taken[branch] = 1;
    if (is_new_statement || is_new_branch)
        covered->totals.last_growth = run;
    return (uint64_t)is_new_statement + is_new_branch;
}

uint64_t uw_cover_pair(uw_covered *covered, uint64_t key, uint64_t run) {
    uw_entry *entry = uw_map_at(covered->arena, &covered->pair_runs, key);
    if (entry->number)
        return 0;
    entry->number = covered->totals.last_growth = run;
    UW_PUSH(covered->arena, covered->pairs, (uw_met_pair){key, run});
    covered->totals.pairs++;
    return 1;
}

/* ---- The report ---- */

static void list_lines(const uw_covered *covered, const uw_statement *described, uw_test_result *result) {
    const uw_test_facts *facts = covered->facts;
    uint32_t *line_of = UW_NEW_ARRAY(covered->arena, uint32_t, facts->statements.edges.count);
    uw_line_coverage *lines = UW_NEW_ARRAY(covered->arena, uw_line_coverage, facts->statements.edges.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < facts->statements.edges.count; i++) {
        uw_place place = described[i].place;
        if (facts->statements.edges.items[i]->implied)
            continue;
        if (!count || lines[count - 1].line != place.line || strcmp(lines[count - 1].file, place.file) != 0)
            lines[count++] = (uw_line_coverage){.file = place.file, .line = place.line};
        uw_line_coverage *line = &lines[line_of[i] = count - 1];
        line->statements++;
        line->statements_reached += covered->runs[i] > 0;
        line->runs = covered->runs[i] > line->runs ? covered->runs[i] : line->runs;
    }
    for (uint32_t i = 0; i < facts->branches.count; i++) {
        uw_line_coverage *line = &lines[line_of[facts->statements.of_edge[facts->branches.items[i]->id]]];
        line->branches++;
        line->branches_taken += covered->branches_taken[i];
    }
    result->lines = lines;
    result->line_count = count;
}

static int compare_numbers(const void *left, const void *right) {
    const uint64_t *a = left;
    const uint64_t *b = right;
    return (*a > *b) - (*a < *b);
}

static void list_untaken(const uw_covered *covered, uw_test_result *result) {
    const uw_test_facts *facts = covered->facts;
    UW_LIST(uint64_t) order = {0};
    for (uint32_t i = 0; i < facts->branches.count; i++) {
        uint64_t statement = facts->statements.of_edge[facts->branches.items[i]->id];
        if (!covered->branches_taken[i] && covered->runs[statement])
            UW_PUSH(covered->arena, order, statement << 32 | i);
    }
    if (order.count)
        qsort(order.items, order.count, sizeof *order.items, compare_numbers);
    uw_statement *untaken = UW_NEW_ARRAY(covered->arena, uw_statement, order.count);
    for (uint32_t i = 0; i < order.count; i++)
        untaken[i] =
            uw_describe_edge(covered->arena, facts->model, facts->branches.items[(uint32_t)order.items[i]]);
    result->untaken = untaken;
    result->untaken_count = order.count;
}

void uw_report_coverage(const uw_covered *covered, uw_test_result *result) {
    const uw_test_facts *facts = covered->facts;
    uw_arena *arena = covered->arena;
    uw_statement *described = UW_NEW_ARRAY(arena, uw_statement, facts->statements.edges.count);
    UW_LIST(uw_statement) unreached = {0};
    for (uint32_t i = 0; i < facts->statements.edges.count; i++) {
        const uw_edge *edge = facts->statements.edges.items[i];
        described[i] = uw_describe_statement(arena, facts->model, edge);
        if (!edge->implied && !covered->runs[i])
            UW_PUSH(arena, unreached, described[i]);
    }
    uw_covered_pair *pairs = UW_NEW_ARRAY(arena, uw_covered_pair, covered->pairs.count);
    for (uint32_t i = 0; i < covered->pairs.count; i++) {
        uw_met_pair pair = covered->pairs.items[i];
        uint64_t writer = pair.key >> 32;
        pairs[i] =
            (uw_covered_pair){writer == UW_INITIAL_WRITER ? NULL : &described[writer - UW_FIRST_WRITER],
                              &described[(uint32_t)pair.key], pair.run};
    }
    result->pairs = pairs;
    result->unreached = unreached.items;
    result->unreached_count = unreached.count;
    list_lines(covered, described, result);
    list_untaken(covered, result);
}
