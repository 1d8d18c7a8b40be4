/* Which of Spin's jobs a command line asks for, and on which model. */
#include "spin/spin.h"

#include <stdlib.h>
#include <string.h>

/* A claim from elsewhere joins the model in a file that includes both, and exists only in memory. */
static uw_model *load_with_claim(const spin_request *r, const char *claim, uw_diagnostics *diagnostics) {
    uw_load_options options = {.language = UW_LANGUAGE_PROMELA,
                               .defines = r->defines.items,
                               .define_count = r->defines.count,
                               .include_dirs = r->include_dirs.items,
                               .include_dir_count = r->include_dirs.count};
    if (!claim)
        return uw_model_load(r->file, &options, diagnostics);
    char *path = formatted("%s.nvr", base_name(r->file));
    char *text = formatted("#include \"%s\"\n%s", r->file, claim);
    uw_model *model = uw_model_load_text(path, text, strlen(text), &options, diagnostics);
    free(text);
    free(path);
    return model;
}

/* The text that -N, -f or -F adds to the model, to be freed; NULL if there is none, or with a problem. */
static char *added_claim(const spin_request *r, char **problem) {
    int count = !!r->claim_file + !!r->formula + !!r->formula_file;
    const char *const included[] = {r->file, r->claim_file};
    if (count > 1)
        *problem = formatted("give only one of -N, -f and -F");
    for (size_t i = 0; count && !*problem && i < 2; i++)
        if (included[i] && strpbrk(included[i], "\"\\\r\n"))
            *problem =
                formatted("with -N, -f or -F, a file's name cannot hold a quote, a backslash or a line end");
    return !count || *problem ? NULL
           : r->claim_file    ? formatted("#include \"%s\"\n", r->claim_file)
                              : claim_of_formula(r, problem);
}

static int use_model(const command *c, const spin_request *r, uw_diagnostics *diagnostics) {
    char *problem = NULL;
    char *claim = added_claim(r, &problem);
    if (problem)
        return reject_with(c, problem);
    if (!r->file) {
        put_lines(stdout, claim);
        free(claim);
        return STATUS_OK;
    }
    uw_model *model = load_with_claim(r, claim, diagnostics);
    free(claim);
    if (!model)
        return reject_as_spin(diagnostics);
    print_spin_diagnostics(diagnostics);
    int status = r->searches    ? search_as_pan(c, r, model, diagnostics)
                 : r->generates ? write_verifier(r, model, diagnostics)
                                : simulate(c, r, model, NULL, diagnostics);
    uw_model_free(model);
    return status;
}

static int use_snapshot(const command *c, const spin_request *r, uw_diagnostics *diagnostics) {
    uw_trail *snapshot = uw_trail_read(r->snapshot, diagnostics);
    int status =
        snapshot ? search_as_pan(c, r, uw_trail_model(snapshot), diagnostics) : reject_as_spin(diagnostics);
    uw_trail_free(snapshot);
    return status;
}

static int obey_request(const command *c, const spin_request *r, uw_diagnostics *diagnostics) {
    bool verifies = r->searches || r->generates || r->snapshot;
    bool replays = r->trail || r->trail_number.given;
    if (r->version) {
        puts(VERSION_LINE);
        return STATUS_OK;
    }
    if (replays && (verifies || r->is_interactive))
        return reject_usage(c, "-t and -k replay a trail, so they do not go with -run, -a or -i");
    if (!r->file && !r->trail && (verifies || replays || !(r->formula || r->formula_file)))
        return reject_usage(c, "expected the name of a file");
    if (r->file && !r->snapshot && uw_is_trail_file(r->file))
        return reject_usage(c, "this is a trail; replay it with 'unweave spin -p -k TRAIL'");
    int status = replays       ? replay(c, r, diagnostics)
                 : r->snapshot ? use_snapshot(c, r, diagnostics)
                               : use_model(c, r, diagnostics);
    if (r->tells_status && (replays || r->generates) && status != STATUS_BAD_INPUT)
        puts("Exit-Status 0");
    return status;
}

static int obey(const command *c, uw_diagnostics *diagnostics) {
    char *problem = NULL;
    const spin_request *r = parse_spin_words(c->words, &problem);
    int status = problem ? reject_with(c, problem) : obey_request(c, r, diagnostics);
    free_spin_request();
    return status;
}

const verb spin_verb = {"spin", "FILE", "take Spin's own command lines", spin_options, "", obey};
