/* The result, in plain words. */
#include <inttypes.h>

#include "history/values.h"
#include "ndseq/task.h"
#include "property/determinism.h"

enum { MOST_VALUES_NAMED = 4 };

static void say(uw_text *text, const char *sentence) {
    uw_text_add(text, text->size ? " " : "");
    uw_text_add(text, sentence);
}

static bool is_first_of_its_value(const uw_outcomes *outcomes, size_t index, size_t field) {
    for (size_t i = 0; i < index; i++)
        if (uw_compare_values(&outcomes->items[i].items[field], &outcomes->items[index].items[field]) == 0)
            return false;
    return true;
}

/* "best can end as 2 or 3", for the first global that varies. */
static const char *variety(uw_arena *arena, const uw_outcomes *outcomes) {
    for (size_t field = 0; field < outcomes->items->count; field++) {
        uw_string_list values = {0};
        for (size_t i = 0; i < outcomes->count && values.count <= MOST_VALUES_NAMED; i++)
            if (is_first_of_its_value(outcomes, i, field))
                UW_PUSH(arena, values, uw_value_text(arena, &outcomes->items[i].items[field]));
        if (values.count < 2)
            continue;
        uw_text text = {.arena = arena};
        for (uint32_t i = 0; i < values.count; i++) {
            uw_text_add(&text, i == 0 ? "" : i + 1 == values.count ? " or " : ", ");
            uw_text_add(&text, i == MOST_VALUES_NAMED ? "something else" : values.items[i]);
        }
        return uw_format(arena, "%s can end as %s", outcomes->items->items[field].name,
                         uw_text_string(&text));
    }
    return "it has several outcomes";
}

static void say_determinism(const uw_ndseq_task *t, uw_text *text) {
    const uw_ndseq_result *r = t->result;
    if (t->broken_block)
        say(text, uw_format(t->arena, "It is not deterministic: the block on line %u fails.",
                            (unsigned)uw_position_line(t->broken_block->at)));
    else if (r->determinism == UW_NONDETERMINISTIC)
        say(text,
            uw_format(t->arena, "It is not deterministic: %s.", variety(t->arena, &r->parallel_outcomes)));
    else if (r->determinism == UW_OK)
        say(text, uw_has_blocks(t->model) ? "Its deterministic blocks hold."
                                          : "It is deterministic: every run that ends has the same outcome.");
}

static void say_ok(const uw_ndseq_task *t, uw_text *text) {
    const uw_ndseq_result *r = t->result;
    say_determinism(t, text);
    if (r->parallel_outcomes.is_complete && !r->parallel_outcomes.total) {
        say(text, "No parallel run ends, so there is no outcome to explain.");
        return;
    }
    say(text,
        "It is parallelised correctly: whatever the threads end with, a sequential run can end with too.");
    if (r->determinism == UW_NONDETERMINISTIC)
        say(text, "So if that difference is not meant, look at the algorithm, and not at the threads.");
    if (!r->parallel_outcomes.is_complete)
        say(text, "The proof is about outcomes: it does not rule out failed assertions, deadlocks or runtime "
                  "errors.");
}

/* Of a list that is too long to show, the first item in which it differs from the other. */
static const char *field_text(uw_arena *arena, const uw_value *field, const uw_value *other) {
    size_t at = 0;
    while (at < field->count && at < other->count && field->items[at].number == other->items[at].number)
        at++;
    if (at >= UW_MOST_ITEMS_SHOWN && at < field->count)
        return uw_format(arena, "%s[%zu] = %" PRId64 " among other values", field->name, at,
                         field->items[at].number);
    return uw_format(arena, "%s = %s", field->name, uw_value_text(arena, field));
}

/* Without the globals that have the same value in every sequential outcome too. */
static const char *telling_part(uw_arena *arena, const uw_value *outcome, const uw_outcomes *others) {
    uw_text text = {.arena = arena};
    for (const uw_value *field = outcome->items; field < outcome->items + outcome->count; field++) {
        bool tells = others->count < others->total;
        for (size_t i = 0; i < others->count; i++)
            tells |= uw_compare_values(field, &others->items[i].items[field - outcome->items]) != 0;
        if (tells)
            uw_text_add(&text,
                        uw_format(arena, "%s%s", text.size ? ", " : "",
                                  field_text(arena, field, &others->items->items[field - outcome->items])));
    }
    return uw_text_string(&text);
}

static void say_race(const uw_ndseq_task *t, uw_text *text) {
    const uw_ndseq_result *r = t->result;
    if (!r->sequential_outcomes.total)
        say(text, "It is not parallelised correctly: this parallel run ends, and no sequential order does.");
    else
        say(text,
            uw_format(
                t->arena,
                "It is not parallelised correctly: a parallel run ends with %s, and no sequential run does.",
                telling_part(t->arena, r->outcome, &r->sequential_outcomes)));
    say(text, "So look at how the threads share their data, and not at the algorithm.");
}

static void say_error(const uw_ndseq_task *t, uw_text *text) {
    const uw_ndseq_result *r = t->result;
    say(text, r->verdict == UW_DEADLOCK    ? "A parallel run deadlocks, so it has no outcome to compare."
              : r->verdict == UW_ASSERTION ? "A parallel run fails an assertion."
                                           : "A parallel run ends in a runtime error.");
    if (r->sequential)
        say(text, "A sequential run fails there in the same way, so look at the algorithm, and not at the "
                  "threads.");
    else if (t->is_beyond_reach)
        say(text, "No sequential run fails there, so look at how the threads share their data.");
    else if (r->verdict != UW_DEADLOCK)
        say(text, "No sequential run that fails there was found, but not all were searched.");
}

static void say_sampled(const uw_ndseq_task *t, uw_text *text) {
    const uw_ndseq_result *r = t->result;
    uint64_t undecided = r->runs - r->explained - r->unfinished;
    if (r->explained == r->runs)
        say(text,
            "Each sampled run is explained by a sequential run. That proves nothing of the other runs.");
    else
        say(text,
            uw_format(t->arena, "Of %" PRIu64 " sampled runs, %" PRIu64 " %s explained by a sequential run.",
                      r->runs, r->explained, r->explained == 1 ? "is" : "are"));
    if (r->unfinished)
        say(text, uw_format(t->arena, "%" PRIu64 " did not end within %" PRIu64 " steps.", r->unfinished,
                            t->options.steps));
    if (undecided)
        say(text, uw_format(t->arena,
                            "%" PRIu64
                            " could not be rearranged, and the sequential reading is too large to search for "
                            "their outcomes: they may be races. Try fewer items.",
                            undecided));
}

static void say_incomplete(const uw_ndseq_task *t, uw_text *text) {
    const uw_ndseq_result *r = t->result;
    say_determinism(t, text);
    if (r->obstacle)
        say(text, uw_format(t->arena, "The movers prove nothing: %s.", r->obstacle));
    if (r->method == UW_NDSEQ_STATIC)
        say(text, "That need not be a race.");
    if (t->readings.parallel.survey.work)
        say(text, t->readings.explained < t->readings.parallel.outcomes.runs.count
                      ? "A parallel outcome was not found among the sequential ones, but not all of those "
                        "were searched."
                      : "No race was found, but not all parallel runs were searched.");
    if (r->runs)
        say_sampled(t, text);
    else if (r->method == UW_NDSEQ_DYNAMIC)
        say(text, "No run was finished.");
}

static void say_of_trail(const uw_ndseq_task *t, uw_text *text) {
    const uw_ndseq_result *r = t->result;
    if (r->origins)
        say(text, "This run can be rearranged into a sequential run with the same outcome.");
    else if (r->sequential)
        say(text, "This run cannot be rearranged, but another sequential run has the same outcome.");
    else if (r->outcome)
        say(text, "This run cannot be rearranged, and the sequential reading is too large to search for its "
                  "outcome: it may be a race.");
    else
        say(text, "This run has not ended, so it has no outcome to explain.");
    if (r->sequential)
        say(text, "So if that outcome is wrong, look at the algorithm, and not at the threads.");
}

const char *uw_summarise(const uw_ndseq_task *t) {
    uw_text text = {.arena = t->arena};
    uw_verdict verdict = t->result->verdict;
    if (verdict == UW_RACE)
        say_race(t, &text);
    else if (uw_verdict_is_violation(verdict))
        say_error(t, &text);
    else if (t->options.trail)
        say_of_trail(t, &text);
    else if (verdict == UW_OK)
        say_ok(t, &text);
    else
        say_incomplete(t, &text);
    if (t->lacked_memory && verdict != UW_INCOMPLETE)
        say(&text, "The memory ran out on the way. The verdict stands, but there may be more to say.");
    return uw_text_string(&text);
}
