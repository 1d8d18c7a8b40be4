/* SARIF 2.1.0. A rule is a verdict, and a violation's run is a code flow with a flow for each thread. */
#include <stdlib.h>
#include <string.h>

#include "answers/findings.h"

static const char schema[] =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

static const char *const rule_texts[] = {
    [UW_ASSERTION] = "An assertion can fail.",
    [UW_DEADLOCK] = "The threads can all be stuck, not at an end.",
    [UW_RUNTIME] = "A statement can make a runtime error.",
    [UW_CYCLE] = "An endless run breaks a property.",
    [UW_CLAIM] = "A finite run breaks a property.",
    [UW_NONDETERMINISTIC] = "Two executions of a deterministic block disagree.",
    [UW_INCOMPLETE] = "The search did not cover everything, so it proves nothing.",
    [UW_REJECTED] = "The input has an error, so it was not checked."};

/* Braces would be read as a placeholder, and "](" as a link. */
static json_t *message_of(const char *text) {
    char *escaped = must_have(malloc(2 * strlen(text) + 1));
    size_t size = 0;
    for (const char *at = text; *at; at++) {
        escaped[size++] = *at;
        if (*at == '{' || *at == '}')
            escaped[size++] = *at;
        else if (*at == ']' && at[1] == '(')
            escaped[size++] = ' ';
    }
    json_t *message = json_pack("{s:s%}", "text", escaped, size);
    free(escaped);
    return message;
}

static json_t *take_message(char *text) {
    json_t *message = message_of(text);
    free(text);
    return message;
}

static json_t *uri_of(const char *path) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
    memory_file text;
    FILE *out = open_memory(&text);
    fputs(*path == '/' ? "file://" : "", out);
    while (path[0] == '.' && path[1] == '/')
        path += 1 + strspn(path + 1, "/");
    for (; *path; path++)
        fprintf(out, strchr(plain, *path) ? "%c" : "%%%02X", (unsigned char)*path);
    json_t *string = json_string(close_memory(&text));
    free(text.text);
    return string;
}

/* What has no place of its own is shown at the start of the file that was checked. */
static json_t *location_of(const json_t *answer, const json_t *place) {
    bool has_line = member_number(place, "line") > 0;
    return json_pack("{s:{s:{s:o}, s:{s:I, s:I}}}", "physicalLocation", "artifactLocation", "uri",
                     uri_of(member_text(has_line ? place : answer, "file")), "region", "startLine",
                     has_line ? member_number(place, "line") : 1, "startColumn",
                     has_line ? member_number(place, "column") : 1);
}

static json_t *statement_location(const json_t *answer, const json_t *statement) {
    json_t *location = location_of(answer, statement);
    json_object_set_new(location, "message", take_message(describe_statement(statement)));
    return location;
}

static void add_to_flow(json_t *flows, const json_t *answer, const json_t *statement, json_int_t order) {
    const char *thread = member_text(statement, "thread");
    size_t i = 0;
    while (i < json_array_size(flows) && strcmp(member_text(json_array_get(flows, i), "id"), thread) != 0)
        i++;
    if (i == json_array_size(flows))
        json_array_append_new(flows, json_pack("{s:s, s:[]}", "id", thread, "locations"));
    json_array_append_new(
        json_object_get(json_array_get(flows, i), "locations"),
        json_pack("{s:o, s:I}", "location", statement_location(answer, statement), "executionOrder", order));
}

static void add_run(json_t *result, const json_t *answer) {
    json_t *flows = json_array();
    json_t *related = json_array();
    EACH_ITEM (step, json_object_get(answer, "last_steps")) {
        add_to_flow(flows, answer, step, member_number(step, "step"));
        if (json_object_get(step, "partner"))
            add_to_flow(flows, answer, json_object_get(step, "partner"), member_number(step, "step"));
    }
    EACH_ITEM (wait, json_object_get(answer, "waiting")) {
        json_t *location = statement_location(answer, wait);
        json_object_set_new(location, "id", json_count(wait_number));
        json_array_append_new(related, location);
    }
    if (json_array_size(flows))
        json_object_set_new(result, "codeFlows", json_pack("[{s:O}]", "threadFlows", flows));
    if (json_array_size(related))
        json_object_set(result, "relatedLocations", related);
    if (*member_text(answer, "trail"))
        json_object_set_new(
            result, "attachments",
            json_pack("[{s:{s:o}}]", "artifactLocation", "uri", uri_of(member_text(answer, "trail"))));
    json_decref(flows);
    json_decref(related);
}

static json_t *add_result(json_t *results, const char *rule, json_t *message, json_t *location) {
    json_t *result = json_pack("{s:s, s:s, s:o, s:[o]}", "ruleId", rule, "level",
                               strcmp(rule, "warning") == 0 ? "warning" : "error", "message", message,
                               "locations", location);
    json_array_append_new(results, result);
    return result;
}

/* The failing statement, else one that waits, else the last step. */
static const json_t *place_of_run(const json_t *answer) {
    const json_t *steps = json_object_get(answer, "last_steps");
    const json_t *failure = json_object_get(answer, "failure");
    const json_t *wait = json_array_get(json_object_get(answer, "waiting"), 0);
    return failure ? failure : wait ? wait : json_array_get(steps, json_array_size(steps) - 1);
}

static void add_diagnostics(json_t *results, const json_t *answer, const char *key, const char *rule) {
    EACH_ITEM (diagnostic, json_object_get(answer, key))
        add_result(results, rule, message_of(member_text(diagnostic, "message")),
                   location_of(answer, diagnostic));
}

static void add_results(json_t *results, const json_t *answer) {
    const json_t *properties = json_object_get(answer, "properties");
    if (has_verdict(answer, UW_REJECTED) && json_object_get(answer, "errors"))
        add_diagnostics(results, answer, "errors", uw_verdict_name(UW_REJECTED));
    else if (!properties)
        add_result(results, member_text(answer, "verdict"), take_message(describe_finding(answer, NULL)),
                   location_of(answer, NULL));
    EACH_ITEM (property, properties) {
        if (has_verdict(property, UW_OK))
            continue;
        bool has_run = property == first_violation(answer);
        json_t *result = add_result(results, member_text(property, "verdict"),
                                    take_message(describe_finding(answer, property)),
                                    location_of(answer, has_run ? place_of_run(answer) : NULL));
        if (has_run)
            add_run(result, answer);
    }
    add_diagnostics(results, answer, "warnings", "warning");
}

static json_t *rule_of(const char *name, const char *text) {
    return json_pack("{s:s, s:{s:s}}", "id", name, "shortDescription", "text", text);
}

char *sarif_of(const json_t *answers) {
    json_t *rules = json_pack("[o]", rule_of("warning", "The model may not mean what it seems to."));
    json_t *results = json_array();
    for (uw_verdict verdict = UW_OK; verdict <= UW_REJECTED; verdict++)
        if (rule_texts[verdict])
            json_array_append_new(rules, rule_of(uw_verdict_name(verdict), rule_texts[verdict]));
    EACH_ITEM (answer, answers)
        add_results(results, answer);
    json_t *tool =
        json_pack("{s:{s:s, s:s, s:o}}", "driver", "name", "unweave", "version", UW_VERSION, "rules", rules);
    json_t *log = json_pack("{s:s, s:s, s:[{s:o, s:s, s:o}]}", "$schema", schema, "version", "2.1.0", "runs",
                            "tool", tool, "columnKind", "unicodeCodePoints", "results", results);
    memory_file text;
    json_dumpf(log, open_memory(&text), JSON_INDENT(1));
    fputc('\n', text.stream);
    json_decref(log);
    return close_memory(&text);
}
