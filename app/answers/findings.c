#include "answers/findings.h"

#include <string.h>

const char *member_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_int_t member_number(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

bool has_verdict(const json_t *object, uw_verdict verdict) {
    return strcmp(member_text(object, "verdict"), uw_verdict_name(verdict)) == 0;
}

const json_t *first_violation(const json_t *answer) {
    const json_t *properties = json_object_get(answer, "properties");
    for (size_t i = 0; i < json_array_size(properties); i++) {
        const json_t *property = json_array_get(properties, i);
        if (!has_verdict(property, UW_OK) && !has_verdict(property, UW_INCOMPLETE))
            return property;
    }
    return NULL;
}

static const char *reason_of(const json_t *object) {
    for (uw_limit limit = UW_LIMIT_MEMORY; limit <= UW_LIMIT_LOSSY; limit++)
        if (strcmp(member_text(object, "limit"), uw_limit_name(limit)) == 0)
            return limit_reason(limit);
    return "it did not cover everything";
}

char *describe_finding(const json_t *answer, const json_t *property) {
    memory_file text;
    FILE *out = open_memory(&text);
    if (property)
        fprintf(out, "%s: %s", member_text(property, "name"),
                property == first_violation(answer) ? member_text(answer, "message")
                                                    : member_text(property, "verdict"));
    if (!property && has_verdict(answer, UW_REJECTED))
        fprintf(out, "rejected: %s",
                member_text(json_array_get(json_object_get(answer, "errors"), 0), "message"));
    else if (!property)
        fprintf(out, "incomplete (not checked: %s)", reason_of(answer));
    else if (has_verdict(property, UW_INCOMPLETE))
        fprintf(out, " (%s; a bug may lie in what is left)", reason_of(property));
    else if (property != first_violation(answer))
        fprintf(out, " (to see its run, add --property %s)", member_text(property, "name"));
    return close_memory(&text);
}

char *describe_statement(const json_t *statement) {
    memory_file text;
    FILE *out = open_memory(&text);
    fputs(member_text(statement, "thread"), out);
    if (*member_text(statement, "proctype"))
        fprintf(out, " (%s)", member_text(statement, "proctype"));
    fprintf(out, "%s%s", *member_text(statement, "thread") ? ": " : "", member_text(statement, "text"));
    EACH_ITEM (effect, json_object_get(statement, "effects"))
        fprintf(out, "%s%s", effect_number ? "; " : "  => ", json_string_value(effect));
    EACH_ITEM (operand, json_object_get(statement, "operands"))
        fprintf(out, "%s%s = %s", operand_number ? "; " : "  with ", member_text(operand, "name"),
                member_text(operand, "value"));
    return close_memory(&text);
}
