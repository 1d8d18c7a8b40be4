#include <stdlib.h>
#include <string.h>

#include "common/common.h"

json_t *json_text(const char *text) {
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    if (string)
        return string;
    char *recoded = must_have(malloc(2 * strlen(text) + 1));
    size_t size = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at >= 0x80)
            recoded[size++] = (char)(0xc0 | *at >> 6);
        recoded[size++] = (char)(*at >= 0x80 ? *at & 0xbf : *at);
    }
    string = json_stringn(recoded, size);
    free(recoded);
    return string;
}

json_t *json_count(uint64_t count) {
    return json_integer((json_int_t)count);
}

json_t *json_choice(const char *choices, unsigned number) {
    for (; number > 0 && strchr(choices, '|'); number--)
        choices = strchr(choices, '|') + 1;
    return json_stringn(choices, strcspn(choices, "|"));
}

json_t *json_value(const uw_value *value) {
    if (value->kind == UW_VALUE_NUMBER)
        return json_integer(value->number);
    json_t *all = value->kind == UW_VALUE_LIST ? json_array() : json_object();
    for (const uw_value *item = value->items; item < value->items + value->count; item++) {
        if (value->kind == UW_VALUE_LIST)
            json_array_append_new(all, json_value(item));
        else
            json_object_set_new(all, item->name, json_value(item));
    }
    return all;
}

json_t *json_place(const uw_place *place) {
    return json_pack("{s:o, s:o, s:o}", "file", json_text(place->file), "line", json_count(place->line),
                     "column", json_count(place->column));
}

static json_t *json_diagnostic(const uw_diagnostic *diagnostic) {
    json_t *object = json_place(&diagnostic->place);
    json_object_set_new(object, "message", json_text(diagnostic->message));
    return object;
}

static void append_to(json_t *object, const char *key, json_t *item) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), item);
}

json_t *json_statement(const uw_statement *statement) {
    json_t *object = json_place(&statement->place);
    json_object_set_new(object, "text", json_text(statement->text));
    if (statement->thread)
        json_object_set_new(object, "thread", json_text(statement->thread));
    if (statement->role)
        json_object_set_new(object, "proctype", json_text(statement->role));
    for (const uw_binding *operand = statement->operands;
         operand && operand < statement->operands + statement->operand_count; operand++)
        append_to(
            object, "operands",
            json_pack("{s:o, s:o}", "name", json_text(operand->name), "value", json_text(operand->value)));
    for (size_t i = 0; i < statement->note_count; i++)
        append_to(object, "notes", json_diagnostic(&statement->notes[i]));
    return object;
}

json_t *json_statements(const uw_statement *statements, size_t count) {
    json_t *all = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(all, json_statement(&statements[i]));
    return all;
}

json_t *json_step(const uw_step *step) {
    json_t *object = json_statement(&step->statement);
    json_object_set_new(object, "step", json_count(step->number));
    if (step->partner)
        json_object_set_new(object, "partner", json_statement(step->partner));
    for (size_t i = 0; i < step->effect_count; i++)
        append_to(object, "effects", json_text(step->effects[i]));
    return object;
}

json_t *json_alternative(const uw_alternative *alternative) {
    json_t *move = json_statement(&alternative->statement);
    json_object_set_new(move, "move", json_count(alternative->number));
    if (alternative->partner)
        json_object_set_new(move, "partner", json_statement(alternative->partner));
    if (alternative->has_value)
        json_object_set_new(move, "value", json_integer(alternative->value));
    if (alternative->span)
        json_object_set_new(move, "last_value", json_count((uint64_t)alternative->value + alternative->span));
    return move;
}

json_t *json_log_entry(const uw_log_entry *entry) {
    json_t *object = json_step(entry->step);
    json_object_set_new(object, "move", json_count(entry->chosen));
    for (size_t i = 0; i < entry->alternative_count; i++)
        append_to(object, "alternatives", json_alternative(&entry->alternatives[i]));
    return object;
}

json_t *json_store(const uw_saved_stack *stacks, size_t count) {
    json_t *variables = json_object();
    json_t *store = json_pack("{s:o}", "variables", variables);
    for (size_t i = 0; i < count; i++) {
        json_t *entries = json_array();
        for (size_t j = 0; j < stacks[i].count; j++)
            json_array_append_new(entries, json_pack("[o, o]", json_count(stacks[i].entries[j].id),
                                                     json_text(stacks[i].entries[j].value)));
        json_object_set_new(stacks[i].is_variable ? variables : store, stacks[i].name, entries);
    }
    return store;
}

static json_t *json_divergence(const uw_divergence *divergence) {
    json_t *other = json_pack("{s:o, s:o, s:o}", "trail", json_text(other_trail_path()), "steps",
                              json_count(divergence->other->steps), "schedule",
                              json_text(uw_trail_schedule(divergence->other->trail)));
    json_add_story(other, divergence->other);
    return json_pack("{s:o, s:o, s:o, s:o}", "step", json_count(divergence->shared_steps), "next",
                     divergence->next ? json_step(divergence->next) : json_null(), "other_next",
                     divergence->other_next ? json_step(divergence->other_next) : json_null(), "other",
                     other);
}

void json_add_story(json_t *object, const uw_run_result *run) {
    if (run->message)
        json_object_set_new(object, "message", json_text(run->message));
    if (run->has_cycle)
        json_object_set_new(object, "cycle_start", json_count(run->cycle_start));
    if (run->failure)
        json_object_set_new(object, "failure", json_statement(run->failure));
    if (run->verdict == UW_DEADLOCK)
        json_object_set_new(object, "waiting", json_statements(run->waiting, run->waiting_count));
    for (size_t i = 0; i < run->shown_count; i++)
        append_to(object, "last_steps", json_step(&run->shown[i]));
    if (run->divergence)
        json_object_set_new(object, "divergence", json_divergence(run->divergence));
}

json_t *json_answer(uw_verdict verdict, uw_limit limit) {
    json_t *answer = json_pack("{s:s}", "verdict", uw_verdict_name(verdict));
    if (limit != UW_LIMIT_NONE)
        json_object_set_new(answer, "limit", json_string(uw_limit_name(limit)));
    return answer;
}

void json_add_diagnostics(json_t *answer, const uw_diagnostics *diagnostics) {
    json_t *last = NULL;
    for (size_t i = 0; diagnostics && i < uw_diagnostics_count(diagnostics); i++) {
        const uw_diagnostic *diagnostic = uw_diagnostics_get(diagnostics, i);
        json_t *item = json_diagnostic(diagnostic);
        if (diagnostic->severity == UW_NOTE)
            append_to(last, "notes", item);
        else
            append_to(answer, diagnostic->severity == UW_ERROR ? "errors" : "warnings", last = item);
    }
}

/* Writing JSON takes memory, so none of it is printed until all of it is ready. */
static void print_members(const char *opening, json_t *answer, const uw_diagnostics *diagnostics) {
    memory_file members;
    json_add_diagnostics(answer, diagnostics);
    fputs(opening, open_memory(&members));
    json_dumpf(answer, members.stream, JSON_REAL_PRECISION(6) | JSON_EMBED);
    json_decref(answer);
    fputs("}\n", members.stream);
    print_json_piece(close_memory(&members), NULL);
    free(members.text);
}

void json_print(json_t *answer, const uw_diagnostics *diagnostics) {
    print_members("{", answer, diagnostics);
}

void json_print_rest(json_t *answer, const uw_diagnostics *diagnostics) {
    print_members("", answer, diagnostics);
}
