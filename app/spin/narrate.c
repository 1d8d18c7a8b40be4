/* A run, in the lines that Spin prints for one. Where Spin has a statement's number, this has its column. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "spin/spin.h"

#define CYCLE_MARK "  <<<<<START OF CYCLE>>>>>"

/* ---- Parts of lines ---- */

static size_t pid_of(const char *thread) {
    return strtoul(thread, NULL, 10);
}

static const char *role_of(const uw_statement *s) {
    return strcmp(s->role, "init") == 0 ? ":init:" : s->role;
}

static void put_process(const uw_statement *s, const uw_listing *state) {
    size_t pid = pid_of(s->thread);
    printf("proc %2zu (%s:%u) ", pid, role_of(s),
           pid < state->process_count ? state->processes[pid].priority : 1);
}

static void put_line(const uw_statement *s) {
    put_text(stdout, s->place.file);
    printf(":%" PRIu32 " ", s->place.line);
}

static void put_place(const uw_statement *s, const uw_listing *state) {
    put_process(s, state);
    put_line(s);
    printf("(state %" PRIu32 ")", s->place.column);
}

static void put_statement(const uw_statement *s, const uw_listing *state) {
    put_place(s, state);
    fputs("\t[", stdout);
    put_text(stdout, s->text);
    putchar(']');
}

static void put_step_number(uint64_t number) {
    printf("%3" PRIu64 ":\t", number);
}

/* `owner` is NULL for globals. */
static void print_values(const narrator *n, const uw_listed *items, size_t count, const uw_statement *owner) {
    for (size_t i = 0; i < count; i++) {
        const uw_listed *item = &items[i];
        if (item->channel && n->display->hidden_queues[item->channel])
            continue;
        fputs("\t\t", stdout);
        if (item->channel)
            printf("queue %" PRIu32 " (", item->channel);
        if (owner)
            printf("%s(%s):", role_of(owner), owner->thread);
        printf(item->channel ? "%s): %s\n" : "%s = %s\n", item->name, item->value);
    }
}

static void print_locals(const narrator *n, const uw_listed_process *process) {
    if (n->display->locals)
        print_values(n, process->locals, process->local_count, &process->next);
}

/* ---- Steps ---- */

/* `parent` is NULL for the processes of the first state. */
static void print_new_processes(narrator *n, const uw_listing *state, const uw_statement *parent,
                                uint64_t number, bool shows_steps) {
    for (size_t pid = n->processes; pid < state->process_count; pid++) {
        const char *role = role_of(&state->processes[pid].next);
        if (n->display->columns)
            printf("proc %zu = %s\n", pid, role);
        if (shows_steps && parent)
            printf("Starting %s with pid %zu\n", role, pid);
        if (!shows_steps || n->is_replay)
            continue;
        put_step_number(number);
        if (parent)
            put_process(parent, state);
        printf("%screates proc %2zu (%s)\n", parent ? "" : "proc  - (:root:) ", pid, role);
    }
    n->processes = state->process_count;
}

void narrate_start(narrator *n, const uw_listing *first_state) {
    print_new_processes(n, first_state, NULL, 0, n->display->steps);
}

void narrate_output(void *context, const char *thread, const char *text, size_t size) {
    enum { MARGIN = 6, INDENT = 4 };
    const narrator *n = context;
    if (!n->display->no_indent)
        put_spaces(stdout, MARGIN + INDENT * pid_of(thread));
    if (n->escapes)
        put_lines(stdout, text);
    else
        fwrite(text, 1, size, stdout);
}

static void print_in_column(narrator *n, const uw_transfer *transfer, const uw_statement *mover) {
    if (n->columns < n->processes) {
        fputs("q\\p", stdout);
        for (n->columns = 0; n->columns < n->processes; n->columns++)
            printf(" %3zu", n->columns);
        putchar('\n');
    }
    printf("%3" PRIu32, transfer->message.channel);
    for (size_t pid = pid_of(mover->thread); pid > 0; pid--)
        fputs("   .", stdout);
    printf("   %s%c%s\n", transfer->message.name, transfer->is_send ? '!' : '?', transfer->message.value);
}

static void print_transfers(narrator *n, const uw_log_entry *entry, const uw_statement *mover) {
    const uw_step *step = entry->step;
    for (size_t i = 0; i < entry->transfer_count; i++) {
        const uw_transfer *t = &entry->transfers[i];
        /* A rendezvous is its sender's one transfer, and then all of the receiver's. */
        if ((step->partner && i > 0) != (mover == step->partner) ||
            n->display->hidden_queues[t->message.channel])
            continue;
        if (n->display->columns) {
            print_in_column(n, t, mover);
        } else if (t->is_send ? n->display->sends : n->display->receives) {
            put_step_number(step->number + 1);
            put_process(mover, &entry->listing);
            put_line(mover);
            printf("%s %s\t%s queue %" PRIu32 " (%s)\n",
                   !t->is_send               ? "Recv"
                   : step->partner && i == 0 ? "Sent"
                                             : "Send",
                   t->message.value, t->is_send ? "->" : "<-", t->message.channel, t->message.name);
        }
    }
}

static void print_move(narrator *n, const uw_log_entry *entry, const uw_statement *mover, bool ends) {
    print_transfers(n, entry, mover);
    if (!n->display->steps)
        return;
    put_step_number(entry->step->number + 1);
    if (ends)
        put_process(mover, &entry->listing);
    else
        put_statement(mover, &entry->listing);
    puts(ends ? "terminates" : "");
}

void narrate_step(void *context, const uw_log_entry *entry) {
    narrator *n = context;
    const spin_display *d = n->display;
    const uw_listing *state = &entry->listing;
    bool is_shown = entry->step->number + 1 >= d->skipped.value;
    bool ends = state->process_count < n->processes;
    if (entry->starts_cycle)
        puts(CYCLE_MARK);
    print_new_processes(n, state, &entry->step->statement, entry->step->number + 1, d->steps && is_shown);
    if (!is_shown)
        return;
    print_move(n, entry, &entry->step->statement, ends);
    if (entry->step->partner)
        print_move(n, entry, entry->step->partner, false);
    if (d->globals)
        print_values(n, state->globals, state->global_count, NULL);
    for (size_t pid = 0; pid < state->process_count; pid++)
        print_locals(n, &state->processes[pid]);
}

size_t ask_for_step(void *context, const uw_alternative *alternatives, size_t count) {
    (void)context;
    if (count == 1)
        return 0;
    puts("Select a statement");
    for (size_t i = 0; i < count; i++) {
        printf("\tchoice %zu: ", i + 1);
        put_statement(&alternatives[i].statement, &(uw_listing){0});
        if (alternatives[i].partner) {
            fputs(" with ", stdout);
            put_statement(alternatives[i].partner, &(uw_listing){0});
        }
        putchar('\n');
    }
    for (;;) {
        char answer[64];
        printf("Select [1-%zu]: ", count);
        fflush(stdout);
        if (!fgets(answer, sizeof answer, stdin) || *answer == 'q') {
            putchar('\n');
            return count;
        }
        size_t chosen = strtoul(answer, NULL, 10);
        if (chosen >= 1 && chosen <= count)
            return chosen - 1;
    }
}

/* ---- The end ---- */

static void print_failed_statement(const uw_run_result *run) {
    bool is_assertion =
        run->verdict != UW_RUNTIME && strncmp(run->failure->text, "assert", strlen("assert")) == 0;
    begin_spin_message(stdout, &run->failure->place);
    fputs("Error: ", stdout);
    put_text(stdout, is_assertion ? "assertion violated" : run->message);
    if (is_assertion) {
        fputs("\nspin: text of failed assertion: ", stdout);
        put_text(stdout, run->failure->text);
    }
    putchar('\n');
}

static void print_last_state(const narrator *n, const uw_run_result *run) {
    const uw_listing *state = &run->listing;
    if (n->display->columns)
        puts("-------------\nfinal state:\n-------------");
    if (state->process_count || n->is_replay || n->display->columns) {
        printf("#processes: %zu\n", state->process_count);
        print_values(n, state->globals, state->global_count, NULL);
    }
    for (size_t pid = state->process_count; pid-- > 0;) {
        put_step_number(run->steps);
        put_place(&state->processes[pid].next, state);
        puts(state->processes[pid].is_at_end ? " <valid end state>" : "");
        print_locals(n, &state->processes[pid]);
    }
    printf("%" PRIu64 " process%s created\n", run->started, run->started == 1 ? "" : "es");
}

void narrate_end(narrator *n, const uw_run_result *run, bool was_cut) {
    bool is_blocked = run->verdict == UW_DEADLOCK || (run->verdict == UW_OK && run->listing.process_count);
    if (run->has_cycle && run->cycle_start == run->steps)
        puts(CYCLE_MARK);
    if (run->failure)
        print_failed_statement(run);
    else if (run->message && n->is_replay)
        remark_on_failure(run);
    else if (is_blocked && !n->is_replay && !n->display->no_printf)
        narrate_output(n, "0", "timeout\n", strlen("timeout\n"));
    else if (was_cut)
        printf("-------------\ndepth-limit (-u%" PRIu64 " steps) reached\n", run->steps);
    else if (run->verdict == UW_INCOMPLETE && run->limit != UW_LIMIT_STEPS)
        remark("the run stopped because %s", limit_reason(run->limit));
    if (n->is_replay)
        printf("spin: trail ends after %" PRIu64 " steps\n", run->steps);
    if (!n->display->no_last_state)
        print_last_state(n, run);
}
