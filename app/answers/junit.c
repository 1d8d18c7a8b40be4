/* A suite for each file, and a test for each property. What is incomplete is an error: skipped would show
 * green. */
#include <stdlib.h>
#include <string.h>

#include "answers/findings.h"

typedef struct {
    size_t tests, failures, errors;
} tally;

/* XML has no way to write a control character, U+FFFE or U+FFFF. */
static void put_xml(FILE *out, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (strchr("<>&\"\n\t", *at)) {
            fprintf(out, "&#%d;", *at);
        } else if (*at < ' ' || *at == 0x7f) {
            fprintf(out, "\\x%02x", *at);
        } else if (at[0] == 0xef && at[1] == 0xbf && at[2] >= 0xbe) {
            fputs("&#xfffd;", out);
            at += 2;
        } else {
            fputc(*at, out);
        }
    }
}

static void put_and_free(FILE *out, char *text) {
    put_xml(out, text);
    free(text);
}

static void put_attribute(FILE *out, const char *name, const char *value) {
    fprintf(out, " %s=\"", name);
    put_xml(out, value);
    fputc('"', out);
}

static void put_place(FILE *out, const json_t *place) {
    put_xml(out, member_text(place, "file"));
    if (member_number(place, "line"))
        fprintf(out, ":%" JSON_INTEGER_FORMAT ":%" JSON_INTEGER_FORMAT, member_number(place, "line"),
                member_number(place, "column"));
    fputs(*member_text(place, "file") ? ": " : "", out);
}

static void put_statement(FILE *out, const char *title, const json_t *statement) {
    if (!statement)
        return;
    fputs(title, out);
    put_place(out, statement);
    put_and_free(out, describe_statement(statement));
    fputc('\n', out);
}

static void put_diagnostics(FILE *out, const char *severity, const json_t *diagnostics) {
    EACH_ITEM (diagnostic, diagnostics) {
        put_place(out, diagnostic);
        fprintf(out, "%s: ", severity);
        put_xml(out, member_text(diagnostic, "message"));
        fputc('\n', out);
    }
}

static void put_run(FILE *out, const json_t *answer) {
    const json_t *cycle_start = json_object_get(answer, "cycle_start");
    EACH_ITEM (step, json_object_get(answer, "last_steps")) {
        if (json_equal(cycle_start, json_object_get(step, "step")))
            fputs("the cycle starts here\n", out);
        fprintf(out, "step %" JSON_INTEGER_FORMAT "  ", member_number(step, "step"));
        put_statement(out, "", step);
        put_statement(out, "  to ", json_object_get(step, "partner"));
    }
    put_statement(out, "fails at ", json_object_get(answer, "failure"));
    EACH_ITEM (wait, json_object_get(answer, "waiting"))
        put_statement(out, "waits at ", wait);
    const json_t *race = json_array_get(json_object_get(json_object_get(answer, "explanation"), "races"), 0);
    put_statement(out, "The deciding race: ", json_object_get(race, "first"));
    put_statement(out, "  came before ", json_object_get(race, "second"));
    if (*member_text(answer, "trail")) {
        fputs("Trail: ", out);
        put_xml(out, member_text(answer, "trail"));
        fputc('\n', out);
    }
}

/* `property` is NULL for a file that has none, because it was not checked. */
static const char *element_for(const json_t *property) {
    return !property || has_verdict(property, UW_INCOMPLETE) ? "error"
           : has_verdict(property, UW_OK)                    ? NULL
                                                             : "failure";
}

static void put_case(FILE *out, const json_t *answer, const json_t *property) {
    const char *element = element_for(property);
    fputs("    <testcase", out);
    put_attribute(out, "classname", member_text(answer, "file"));
    put_attribute(out, "name", property ? member_text(property, "name") : "check");
    if (!element) {
        fputs("/>\n", out);
        return;
    }
    fprintf(out, ">\n      <%s", element);
    put_attribute(out, "type", member_text(property ? property : answer, "verdict"));
    fputs(" message=\"", out);
    put_and_free(out, describe_finding(answer, property));
    fputs("\">", out);
    if (!property)
        put_diagnostics(out, "error", json_object_get(answer, "errors"));
    else if (property == first_violation(answer))
        put_run(out, answer);
    put_xml(out, member_text(property, "advice"));
    fprintf(out, "</%s>\n    </testcase>\n", element);
}

static size_t case_count(const json_t *properties) {
    return json_array_size(properties) ? json_array_size(properties) : 1;
}

static void count_cases(tally *t, const json_t *answer) {
    const json_t *properties = json_object_get(answer, "properties");
    for (size_t i = 0; i < case_count(properties); i++) {
        const char *element = element_for(json_array_get(properties, i));
        t->tests++;
        t->failures += element && strcmp(element, "failure") == 0;
        t->errors += element && strcmp(element, "error") == 0;
    }
}

static void put_tally(FILE *out, const tally *t) {
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", t->tests, t->failures, t->errors);
}

static void put_suite(FILE *out, const json_t *answer) {
    const json_t *properties = json_object_get(answer, "properties");
    tally t = {0};
    count_cases(&t, answer);
    fputs("  <testsuite", out);
    put_attribute(out, "name", member_text(answer, "file"));
    put_tally(out, &t);
    fprintf(out, " skipped=\"0\" time=\"%.3f\">\n", json_number_value(json_object_get(answer, "seconds")));
    for (size_t i = 0; i < case_count(properties); i++)
        put_case(out, answer, json_array_get(properties, i));
    fputs("    <system-err>", out);
    put_diagnostics(out, "error", properties ? json_object_get(answer, "errors") : NULL);
    put_diagnostics(out, "warning", json_object_get(answer, "warnings"));
    fputs("</system-err>\n  </testsuite>\n", out);
}

char *junit_of(const json_t *answers) {
    memory_file text;
    FILE *out = open_memory(&text);
    tally all = {0};
    EACH_ITEM (answer, answers)
        count_cases(&all, answer);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"unweave\"", out);
    put_tally(out, &all);
    fputs(">\n", out);
    EACH_ITEM (answer, answers)
        put_suite(out, answer);
    fputs("</testsuites>\n", out);
    return close_memory(&text);
}
