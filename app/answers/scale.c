#include "answers/scale.h"

#include <inttypes.h>
#include <string.h>

static const double worth_saving = 30; /* seconds */

static void print_swarm(const uw_estimate *estimate, uint64_t seed) {
    fputs("A swarm of ", stdout);
    put_count(stdout, estimate->runs, NULL);
    printf(" search%s met about ", estimate->runs == 1 ? "" : "es");
    put_count(stdout, estimate->distinct, "different state");
    printf(" (--seed %" PRIu64 ").", seed);
}

static void print_table(const uw_estimate *estimate) {
    fputs("The table of ", stdout);
    put_bytes(stdout, estimate->table_size);
    printf(" is %.0f%% full. ", 100 * estimate->fill);
}

static void print_omission(const uw_estimate *estimate) {
    printf("The chance that it took a new state for an old one is %.1e.", estimate->omission);
}

/* Only the states that it met can be counted, so the figure is a bound, and must read as one. */
static void print_coverage(const uw_property_result *property) {
    const uw_estimate *estimate = property->estimate;
    uint64_t omitted = (uint64_t)((double)property->states * (1 / estimate->coverage - 1) + 0.5);
    if (!omitted) {
        print_omission(estimate);
        return;
    }
    fputs("It took about ", stdout);
    put_count(stdout, omitted, "new state");
    /* Rounded down, so that it never claims everything. */
    printf(" for old, so its coverage is at most %.3f%%.\n"
           "  It may be far less: one state that is passed over can hide all that lies beyond it.",
           (double)(uint64_t)(estimate->coverage * 1e5) / 1e3);
    if (property->limit == UW_LIMIT_LOSSY)
        fputs("\n  If twice the --memory gives a clearly larger count of states, much was hidden.", stdout);
}

void print_estimate(const uw_property_result *property, uw_store_kind store, uint64_t seed) {
    const uw_estimate *estimate = property->estimate;
    if (!estimate || !estimate->table_size || property->verdict != UW_INCOMPLETE)
        return;
    fputs("\n  ", stdout);
    if (estimate->runs) {
        print_swarm(estimate, seed);
        return;
    }
    print_table(estimate);
    if (store == UW_STORE_BITSTATE)
        print_coverage(property);
    else
        print_omission(estimate);
    if (estimate->dropped) {
        fputs("\n  It had no room to go on from ", stdout);
        put_count(stdout, estimate->dropped, "state");
        putchar('.');
    }
}

void print_traffic(const uw_check_result *result) {
    const uw_traffic *traffic = &result->traffic;
    if (!traffic->messages)
        return;
    fputs("The fullest rank held ", stdout);
    put_count(stdout, traffic->most_states, "state");
    fputs(" in ", stdout);
    put_bytes(stdout, traffic->most_memory);
    fputs("; ", stdout);
    put_count(stdout, traffic->messages, "message");
    fputs(" carried ", stdout);
    put_bytes(stdout, traffic->bytes);
    putchar('\n');
}

void print_checkpoint(const uw_check_result *result, const char *path) {
    const uw_property_result *first = result->properties;
    bool was_stopped = first->limit == UW_LIMIT_TIME || first->limit == UW_LIMIT_CANCELLED;
    if (!path && was_stopped && first->verdict == UW_INCOMPLETE && !first->estimate &&
        strcmp(first->name, "safety") == 0 && result->totals.seconds > worth_saving)
        puts("To be able to go on from where it stops, add --checkpoint PATH.");
    if (result->resumed_states) {
        fputs("It went on from a checkpoint of ", stdout);
        put_count(stdout, result->resumed_states, "state");
        puts(".");
    }
    if (result->saved_states) {
        put_shell_word(stdout, path);
        fputs(" holds ", stdout);
        put_count(stdout, result->saved_states, "state");
        puts(". To go on from there, run the same command with --resume.");
    }
}

json_t *json_estimate(const uw_estimate *estimate) {
    json_t *answer = json_pack("{s:o, s:o}", "table", json_count(estimate->table_size), "dropped",
                               json_count(estimate->dropped));
    if (estimate->runs) {
        json_object_set_new(answer, "runs", json_count(estimate->runs));
        json_object_set_new(answer, "distinct", json_count(estimate->distinct));
    } else if (estimate->table_size) {
        json_object_set_new(answer, "fill", json_real(estimate->fill));
        json_object_set_new(answer, "coverage", json_real(estimate->coverage));
        json_object_set_new(answer, "omission", json_real(estimate->omission));
    }
    return answer;
}

void json_add_scale(json_t *answer, const uw_check_result *result) {
    const uw_traffic *traffic = &result->traffic;
    if (traffic->ranks)
        json_object_set_new(answer, "cluster",
                            json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "ranks", json_count(traffic->ranks),
                                      "most_states", json_count(traffic->most_states), "most_memory",
                                      json_count(traffic->most_memory), "sent_states",
                                      json_count(traffic->sent_states), "messages",
                                      json_count(traffic->messages), "bytes", json_count(traffic->bytes)));
    if (result->resumed_states)
        json_object_set_new(answer, "resumed_states", json_count(result->resumed_states));
    if (result->saved_states)
        json_object_set_new(answer, "saved_states", json_count(result->saved_states));
}
