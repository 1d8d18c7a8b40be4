/* Reading commands: with libedit on a terminal, and line by line from anything else. */
#include <ctype.h>
#include <editline/readline.h>
#include <locale.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "console/console.h"

static const char prompt[] = "(unweave) ";

/* ---- Completion. libedit's callbacks take no context. ---- */

static console *completing;
static char **candidates;
static size_t candidate_count;

static void offer(const char *start, const char *word, size_t size) {
    if (size < strlen(start) || strncmp(word, start, strlen(start)) != 0)
        return;
    char **longer = (char **)realloc((void *)candidates, (candidate_count + 1) * sizeof *longer);
    candidates = longer ? longer : candidates;
    if (longer && (candidates[candidate_count] = strndup(word, size)) != NULL)
        candidate_count++;
}

static void offer_each(const char *start, const char *words) {
    for (; *words; words += strspn(words, "|")) {
        offer(start, words, strcspn(words, "|"));
        words += strcspn(words, "|");
    }
}

static void offer_fields(const char *start, const uw_value *record) {
    for (size_t i = 0; i < record->count; i++)
        offer(start, record->items[i].name, strlen(record->items[i].name));
}

static void offer_names(const char *start, bool of_threads) {
    uw_diagnostics *ignored = uw_diagnostics_new();
    const uw_state_view *view = ignored ? uw_debug_look(completing->debugger, ignored) : NULL;
    for (size_t i = 0; view && i < view->thread_count; i++) {
        const uw_thread_view *thread = &view->threads[i];
        if (of_threads)
            offer(start, thread->name, strlen(thread->name));
        else if (strcmp(thread->name, completing->thread) == 0)
            offer_fields(start, &thread->calls[completing->level].locals);
    }
    if (view && !of_threads)
        offer_fields(start, &view->globals);
    uw_diagnostics_free(ignored);
}

static char *next_candidate(const char *start, int state) {
    (void)start, (void)state;
    return candidate_count ? candidates[--candidate_count] : NULL;
}

/* Returning NULL without ending the attempt leaves it to complete a file's name. */
static char **complete(const char *start, int from, int to) {
    (void)to;
    char verb_word[32] = "";
    size_t indent = strspn(rl_line_buffer, " \t");
    snprintf(verb_word, sizeof verb_word, "%.*s", (int)strcspn(rl_line_buffer + indent, " \t"),
             rl_line_buffer + indent);
    bool wants_command = (size_t)from <= indent || is_among("help|h", verb_word);
    rl_attempted_completion_over = wants_command || !is_among("save|reload", verb_word);
    for (const console_command *entry = console_commands; wants_command && entry->name; entry++)
        if (entry->obey)
            offer(start, entry->name, strlen(entry->name));
    if (!wants_command && is_among("info|i", verb_word))
        offer_each(start, INFO_TOPICS);
    else if (!wants_command && strcmp(verb_word, "schedule") == 0)
        offer_each(start, "manual|random");
    else if (!wants_command && rl_attempted_completion_over)
        offer_names(start, is_among("thread|t|take|choose|rollback|redo", verb_word) &&
                               !strstr(rl_line_buffer, " write") && !strstr(rl_line_buffer, " send"));
    char **matches = rl_completion_matches(start, next_candidate);
    free((void *)candidates);
    candidates = NULL;
    return matches;
}

/* ---- Lines ---- */

static sigjmp_buf at_prompt;

static void abandon_line(int signal_number) {
    (void)signal_number;
    siglongjmp(at_prompt, 1);
}

/* Ctrl-C drops the line that is being typed. */
static char *read_from_terminal(void) {
    if (sigsetjmp(at_prompt, 1))
        putchar('\n');
    sigaction(SIGINT, &(struct sigaction){.sa_handler = abandon_line}, NULL);
    signal(SIGTERM, SIG_DFL);
    char *line = readline(prompt);
    catch_interrupts();
    if (!line)
        putchar('\n');
    else if (line[strspn(line, " \t")])
        add_history(line);
    return line;
}

/* A script's commands are echoed, so that its output reads as a session. */
static char *read_from_script(void) {
    if (is_interrupted() || feof(stdin) || ferror(stdin))
        return NULL;
    memory_file text;
    open_memory(&text);
    for (int byte = 0; (byte = getchar()) != EOF && byte != '\n' && byte != '\r';)
        fputc(byte, text.stream);
    char *line = close_memory(&text);
    if (strncmp(line, "\xef\xbb\xbf", 3) == 0)
        memmove(line, line + 3, strlen(line) - 2);
    if (line[strspn(line, " \t")]) {
        fputs(prompt, stdout);
        put_text(stdout, line);
        putchar('\n');
    }
    return line;
}

bool converse(console *c) {
    bool is_typed = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    bool all_understood = true;
    char *last = NULL;
    if (is_typed) {
        setlocale(LC_CTYPE, "");
        completing = c;
        rl_attempted_completion_function = complete;
    }
    while (!c->wants_to_quit && fflush(stdout) == 0 && !ferror(stdout)) {
        char *line = is_typed ? read_from_terminal() : read_from_script();
        if (!line)
            break;
        if (line[strspn(line, " \t")] || !is_typed) {
            free(last);
            last = line;
        } else {
            free(line);
        }
        char *copy = must_have(strdup(last ? last : ""));
        const console_command *entry = obey_line(c, copy);
        free(copy);
        all_understood &= !c->has_failed;
        if (last && (!entry || !entry->repeats || c->has_failed))
            *last = '\0';
        else if (last && entry->obey == obey_list) /* It goes on from where it stopped. */
            last[strcspn(last, " \t")] = '\0';
    }
    free(last);
    return all_understood || is_typed;
}
