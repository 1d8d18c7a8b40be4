/* What pan would search, given its flags, and the checks that answer for it. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spin/spin.h"

enum { MOST_CHECKS = 3 };

/* ---- Claims ---- */

static bool is_never_claim(const char *property) {
    return strncmp(property, "never", strlen("never")) == 0;
}

static bool is_formula(const char *property) {
    return strncmp(property, "ltl:", strlen("ltl:")) == 0;
}

static bool is_translated(const char *property) {
    return strcmp(property, "ltl:" TRANSLATED_CLAIM) == 0;
}

/* Spin reads its never claims first, those that -f has made among them, and then the formulas. */
static const char *claim_at(const uw_model *model, size_t index) {
    for (int rank = 0; rank < 3; rank++) {
        const char *name = NULL;
        for (size_t i = 0; (name = uw_model_property(model, i)); i++) {
            int own = is_never_claim(name) ? 0 : is_translated(name) ? 1 : 2;
            if (own == rank && (own < 2 || is_formula(name)) && index-- == 0)
                return name;
        }
    }
    return NULL;
}

/* As Spin has it, to be freed. A never claim with no name is called after its place among them. */
static char *claim_name(const uw_model *model, const char *property) {
    const char *colon = strchr(property, ':');
    if (strcmp(property, "progress") == 0)
        return formatted(":np_:");
    if (colon && !is_translated(property))
        return formatted("%s", colon + 1);
    size_t index = 0;
    while (claim_at(model, index) != property)
        index++;
    return formatted("never_%zu", index);
}

/* pan counts from the last. */
static const char *claim_numbered(const uw_model *model, uint64_t number) {
    size_t count = 0;
    while (claim_at(model, count))
        count++;
    return number < count ? claim_at(model, count - 1 - number) : NULL;
}

static const char *claim_named(const uw_model *model, const char *wanted) {
    if (*wanted && !wanted[strspn(wanted, "0123456789")])
        return claim_numbered(model, strtoull(wanted, NULL, 10));
    const char *found = NULL;
    const char *property = NULL;
    for (size_t i = 0; !found && (property = claim_at(model, i)); i++) {
        char *name = claim_name(model, property);
        found = strcmp(name, wanted) == 0 ? property : NULL;
        free(name);
    }
    return found;
}

static char *no_such_claim(const uw_model *model, const char *wanted) {
    memory_file problem;
    FILE *out = open_memory(&problem);
    fprintf(out, "cannot find claim '%s'; this model has %s", wanted, claim_at(model, 0) ? "" : "none");
    for (size_t i = 0; claim_at(model, i); i++) {
        char *name = claim_name(model, claim_at(model, i));
        fprintf(out, "%s%s", i ? ", " : "", name);
        free(name);
    }
    return close_memory(&problem);
}

/* A model with a never claim does not state `accept`, even if its processes have such labels. */
static bool may_have_accept_labels(const uw_model *model) {
    const char *name = NULL;
    for (size_t i = 0; (name = uw_model_property(model, i)); i++)
        if (strcmp(name, "accept") == 0 || is_never_claim(name))
            break;
    return name != NULL;
}

/* ---- Planning ---- */

/* -run asks for cycles by itself, where a compiled pan waits for -a or -l. */
static pan_outcome plan(const spin_request *r, const uw_model *model) {
    const pan_flags *pan = &r->pan;
    bool is_progress = pan->progress || pan->non_progress;
    pan_outcome o = {.has_claims = claim_at(model, 0) != NULL,
                     .seeks_cycles = pan->acceptance || pan->non_progress};
    o.property = is_progress     ? "progress"
                 : pan->no_claim ? NULL
                 : pan->claim    ? claim_named(model, pan->claim)
                                 : claim_at(model, 0);
    if (r->searches && !pan->safety)
        o.seeks_cycles |= is_progress || (!pan->breadth_first && !pan->no_claim &&
                                          (o.property || may_have_accept_labels(model)));
    o.checks_end_states = !o.property && !pan->no_end_states;
    return o;
}

static const char *conflict_in(const pan_flags *pan, const pan_outcome *o) {
    bool is_progress = pan->progress || pan->non_progress;
    if (pan->safety && (pan->acceptance || is_progress || pan->fair))
        return "-DSAFETY rules out cycles, so it does not go with -a, -l, -f or -DNP";
    if (is_progress && (pan->acceptance || pan->claim))
        return "-l and -DNP look for non-progress cycles instead of a claim's, so they do not go with -a, -N "
               "or -ltl";
    if (pan->no_claim && pan->claim)
        return "-DNOCLAIM rules out claims, so it does not go with -N or -ltl";
    if (pan->fair && pan->no_fair)
        return "-DNOFAIR rules out -f";
    return pan->fair && !o->seeks_cycles ? "-f needs a search for cycles: add -a or -l" : NULL;
}

/* The properties that together cover pan's search, its own first. Spin's automaton for a formula may follow a
 * run further than ours, and report what fails there, so a formula takes the whole model's safety with it. A
 * never claim's search covers accept labels by itself. */
static size_t list_checks(const pan_outcome *o, const uw_model *model, const char **checks) {
    size_t count = 0;
    bool is_enough = o->property && !is_formula(o->property);
    if (o->property)
        checks[count++] = o->property;
    if (!is_enough && o->seeks_cycles && may_have_accept_labels(model))
        checks[count++] = "accept";
    if (!is_enough)
        checks[count++] = "safety";
    return count;
}

/* ---- Searching ---- */

static bool goes_on(void *context, const uw_progress *progress) {
    (void)context;
    (void)progress;
    return !is_interrupted();
}

static uw_check_options options_for(const pan_flags *pan, const pan_outcome *o) {
    return (uw_check_options){.ignore_deadlocks = !o->checks_end_states,
                              .ignore_assertions = pan->no_assertions,
                              .timeout = 60 * (double)pan->minutes.value,
                              .progress = goes_on,
                              .no_reduce = pan->no_reduce,
                              .fair = pan->fair,
                              .store = pan->bitstate       ? UW_STORE_BITSTATE
                                       : pan->hash_compact ? UW_STORE_HASHCOMPACT
                                                           : UW_STORE_AUTO,
                              .swarm = pan->swarm,
                              .seed = pan->seed.value,
                              .claims_assert = true,
                              .ignore_cycles = !o->seeks_cycles,
                              .labels_optional = true};
}

/* A lossy store cannot find cycles. Where they matter, the search is exact from then on. */
static uw_check_result *check_one(const uw_model *model, uw_check_options *options,
                                  uw_diagnostics *diagnostics) {
    uw_check_result *result = uw_check(model, options, diagnostics);
    if (!result || result->limit != UW_LIMIT_UNSUPPORTED ||
        (options->store == UW_STORE_AUTO && !options->swarm))
        return result;
    uw_check_result_free(result);
    remark("only an exact search can find cycles, so this one is not lossy");
    options->store = UW_STORE_AUTO;
    options->swarm = false;
    return uw_check(model, options, diagnostics);
}

/* The first violation decides; else the first search that is incomplete. False after an error. */
static bool make_checks(const pan_flags *pan, const uw_model *model, pan_outcome *o,
                        uw_check_result **results, uw_diagnostics *diagnostics) {
    static const double a_moment = 0.01;
    const char *checks[MOST_CHECKS];
    size_t count = list_checks(o, model, checks);
    uw_check_options options = options_for(pan, o);
    for (size_t i = 0; i < count; i++) {
        options.property = checks[i];
        const uw_check_result *result = results[i] = check_one(model, &options, diagnostics);
        if (!result)
            return false;
        o->first = results[0];
        o->safety = strcmp(checks[i], "safety") == 0 ? result : NULL;
        o->memory = result->totals.memory > o->memory ? result->totals.memory : o->memory;
        o->seconds += result->totals.seconds;
        if (!o->deciding || o->deciding->verdict == UW_OK || result->counterexample)
            o->deciding = result;
        if (result->counterexample || result->limit == UW_LIMIT_CANCELLED)
            break;
        if (options.timeout > 0)
            options.timeout = options.timeout > result->totals.seconds + a_moment
                                  ? options.timeout - result->totals.seconds
                                  : a_moment;
    }
    return true;
}

static void save_under_spins_name(const spin_request *r, const uw_trail *trail, uw_diagnostics *diagnostics) {
    const pan_flags *pan = &r->pan;
    char *path = formatted("%s%s.%s", base_name(r->file), pan->numbers_trails ? "1" : "",
                           pan->trail_suffix ? pan->trail_suffix : "trail");
    if (pan->keeps_old_trail && access(path, F_OK) == 0) {
        remark("%s exists, and -x keeps it, so this error has no trail", path);
    } else if (uw_trail_write(trail, path, diagnostics)) {
        if (pan->protects_trail)
            chmod(path, S_IRUSR | S_IRGRP | S_IROTH);
        fputs("pan: wrote ", stdout);
        put_text(stdout, path);
        fputs("\nunweave: explain it with: unweave explain ", stdout);
        put_shell_word(stdout, path);
        putchar('\n');
    }
    free(path);
}

static int report(const spin_request *r, const uw_model *model, const pan_outcome *o,
                  uw_diagnostics *diagnostics) {
    const uw_run_result *run = o->deciding->counterexample;
    if (o->property && is_formula(o->property))
        printf("pan: ltl formula %s\n", o->claim_name);
    if (run) {
        print_pan_error(o);
        save_under_spins_name(r, run->trail, diagnostics);
    }
    print_spin_diagnostics(diagnostics);
    print_pan_summary(&r->pan, o);
    if (o->property && strcmp(o->property, "progress") != 0 && !r->pan.claim && claim_at(model, 1))
        remark("as in Spin, only the first claim was checked; 'unweave check' checks them all");
    return run ? status_for_scripts(STATUS_VIOLATION) : status_of(o->deciding->verdict);
}

int search_as_pan(const command *c, const spin_request *r, const uw_model *model,
                  uw_diagnostics *diagnostics) {
    pan_outcome outcome = plan(r, model);
    if (r->pan.claim && !claim_named(model, r->pan.claim))
        return reject_with(c, no_such_claim(model, r->pan.claim));
    const char *conflict = conflict_in(&r->pan, &outcome);
    if (conflict)
        return reject_usage(c, conflict);
    char *name = outcome.property ? claim_name(model, outcome.property) : NULL;
    outcome.claim_name = name;
    uw_check_result *results[MOST_CHECKS] = {0};
    catch_interrupts();
    int status = make_checks(&r->pan, model, &outcome, results, diagnostics)
                     ? report(r, model, &outcome, diagnostics)
                     : reject_as_spin(diagnostics);
    for (size_t i = 0; i < MOST_CHECKS; i++)
        uw_check_result_free(results[i]);
    free(name);
    return status;
}
