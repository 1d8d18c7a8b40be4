#include "cli/batch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "answers/findings.h"

static bool has_several_files(const batch *b) {
    return b->command.files.count > 1;
}

bool keeps_answers(const batch *b) {
    return b->command.json || b->junit || b->sarif;
}

/* ---- Paths ---- */

/* In `check --junit *.pml`, the report's path is a model's. */
static bool holds_something_else(const char *path, char first) {
    struct stat status;
    FILE *old = path && stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!old)
        return false;
    int found = fgetc(old);
    fclose(old);
    return found != EOF && found != first;
}

bool refuses_batch(const batch *b) {
    const command *c = &b->command;
    struct stat status;
    if (holds_something_else(b->junit, '<'))
        return reject_usage_about(c, b->junit, "is not an XML file, so --junit will not replace it");
    if (holds_something_else(b->sarif, '{'))
        return reject_usage_about(c, b->sarif, "is not a JSON file, so --sarif will not replace it");
    if (b->junit && b->sarif && strcmp(b->junit, b->sarif) == 0)
        return reject_usage(c, "--junit and --sarif need a file each");
    if (has_several_files(b) && c->trail && (stat(c->trail, &status) != 0 || !S_ISDIR(status.st_mode)))
        return reject_usage_about(c, c->trail,
                                  "is not a folder, which is what --trail takes for several files");
    return false;
}

/* NAME.uwt, or NAME~K.uwt for the K-th file of the command if an earlier one could have had that name. */
static char *trail_name(const batch *b) {
    const char *folder = b->command.trail ? b->command.trail : "";
    const char *name = base_name(b->command.file);
    int size = stem_size(name);
    bool is_taken = memchr(name, '~', (size_t)size) != NULL;
    for (size_t i = 0; i + 1 < b->begun; i++) {
        const char *other = base_name(b->command.files.items[i]);
        is_taken |= stem_size(other) == size && strncasecmp(name, other, (size_t)size) == 0;
    }
    char number[24] = "";
    if (is_taken)
        snprintf(number, sizeof number, "~%zu", b->begun);
    const char *slash = *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
    return formatted("%s%s%.*s%s.uwt", folder, slash, size, name, number);
}

char *save_batch_trail(batch *b, const uw_trail *trail) {
    if (!has_several_files(b))
        return save_trail(&b->command, trail, b->diagnostics);
    command named = b->command;
    char *name = trail_name(b);
    named.trail = name;
    char *path = save_trail(&named, trail, b->diagnostics);
    free(name);
    return path;
}

/* ---- Each file ---- */

static bool take_next_file(batch *b) {
    uw_diagnostics_free(b->diagnostics);
    b->diagnostics = NULL;
    begin_new_diagnostics();
    if (b->begun == b->command.files.count)
        return false;
    b->command.file = b->command.files.items[b->begun++];
    if (has_several_files(b) && !b->command.json) {
        fputs(b->begun > 1 ? "\n== " : "== ", stdout);
        put_styled(stdout, BOLD, b->command.file);
        putchar('\n');
        fflush(stdout);
    }
    return true;
}

bool begin_file(batch *b) {
    while (take_next_file(b)) {
        if (!is_interrupted() && !ferror(stdout)) {
            b->diagnostics = must_have(uw_diagnostics_new());
            return true;
        }
        if (!b->command.json)
            printf("incomplete (not checked: %s)\n", limit_reason(UW_LIMIT_CANCELLED));
        end_file(b, UW_INCOMPLETE, json_answer(UW_INCOMPLETE, UW_LIMIT_CANCELLED));
    }
    return false;
}

static int gravity(uw_verdict verdict) {
    return uw_verdict_is_violation(verdict) ? 3 : verdict == UW_REJECTED ? 2 : verdict == UW_INCOMPLETE;
}

void end_file(batch *b, uw_verdict verdict, json_t *answer) {
    b->by_status[status_of(verdict)]++;
    b->worst = gravity(verdict) > gravity(b->worst) ? verdict : b->worst;
    b->has_lacked_memory |= b->diagnostics && uw_diagnostics_out_of_memory(b->diagnostics);
    if (b->speaks && b->diagnostics)
        print_diagnostics(b->diagnostics);
    if (!answer)
        return;
    json_object_set_new(answer, "file", json_text(b->command.file));
    json_add_diagnostics(answer, b->diagnostics);
    b->answers = b->answers ? b->answers : json_array();
    json_array_append_new(b->answers, answer);
}

void refuse_file(batch *b) {
    bool lacks_memory = uw_diagnostics_out_of_memory(b->diagnostics);
    uw_verdict verdict = lacks_memory ? UW_INCOMPLETE : UW_REJECTED;
    end_file(b, verdict, json_answer(verdict, lacks_memory ? UW_LIMIT_MEMORY : UW_LIMIT_NONE));
}

/* ---- The end ---- */

static bool write_findings(const batch *b, const char *path, char *(*make)(const json_t *answers),
                           uw_diagnostics *diagnostics) {
    if (!path)
        return true;
    char *text = make(b->answers);
    bool is_written = uw_write_file(path, text, strlen(text), NULL, diagnostics);
    free(text);
    return is_written;
}

static void print_summary(const batch *b) {
    static const char *const words[] = {"ok", "with a violation", "rejected", "incomplete"};
    const char *separator = ": ";
    putchar('\n');
    put_count(stdout, b->begun, "file");
    for (size_t status = 0; status <= STATUS_INCOMPLETE; status++) {
        if (!b->by_status[status])
            continue;
        printf("%s%zu %s", separator, b->by_status[status], words[status]);
        separator = ", ";
    }
    putchar('\n');
}

static json_t *whole_answer(const batch *b) {
    if (!has_several_files(b))
        return json_incref(json_array_get(b->answers, 0));
    json_t *answer = json_answer(b->worst, UW_LIMIT_NONE);
    json_object_set(answer, "files", b->answers);
    return answer;
}

int end_batch(batch *b, uw_diagnostics *diagnostics) {
    if (b->speaks) {
        b->has_lost_output |= !write_findings(b, b->junit, junit_of, diagnostics);
        b->has_lost_output |= !write_findings(b, b->sarif, sarif_of, diagnostics);
        if (b->command.json)
            json_print(whole_answer(b), diagnostics);
        else if (has_several_files(b))
            print_summary(b);
        print_diagnostics(diagnostics);
    }
    json_decref(b->answers);
    if (b->has_lost_output && b->worst == UW_OK)
        return b->has_lacked_memory ? STATUS_INCOMPLETE : STATUS_BAD_INPUT;
    return status_of(b->worst);
}
