#include "cluster/checkpoint.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/host.h"
#include "base/random.h"

static uint64_t add_bytes(uint64_t hash, const void *bytes, size_t size) {
    return uw_scramble(hash + uw_hash(bytes, size));
}

static uint64_t add_text(uint64_t hash, const char *text) {
    return add_bytes(hash, text, text ? strlen(text) : 0);
}

static bool has_same_name(const char *define, const char *other) {
    size_t size = strcspn(define, "=( \t");
    return size == strcspn(other, "=( \t") && memcmp(define, other, size) == 0;
}

/* Their order counts only among those of one name, where the last prevails. */
static uint64_t hash_defines(const uw_inputs *inputs) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < inputs->defines.count; i++) {
        const char *define = inputs->defines.items[i];
        uint64_t replaced = 0;
        for (uint32_t earlier = 0; earlier < i; earlier++)
            replaced += has_same_name(inputs->defines.items[earlier], define);
        sum += add_text(replaced, define);
    }
    return sum;
}

uw_identity uw_identify(const uw_search *search, const uw_check_options *options) {
    const uw_program *program = search->program;
    const uw_model *model = program->model;
    const bool flags[] = {options->ignore_assertions, options->ignore_deadlocks, options->no_reduce,
                          uw_model_is_sequential(model)};
    uw_identity identity = {.model = model->inputs.language, .ranks = uw_rank_count(options->cluster)};
    UW_EACH (source, model->inputs.sources)
        identity.model = add_bytes(identity.model, (*source)->raw, (*source)->raw_size);
    identity.options =
        add_text(add_bytes(0, flags, sizeof flags), model->inputs.formula) + hash_defines(&model->inputs);
    identity.program =
        add_bytes(add_text(0, UW_VERSION), program->code, program->code_size * sizeof *program->code);
    identity.program = add_bytes(identity.program, program->constants, sizeof program->constants);
    identity.program = add_bytes(identity.program, program->layout.offsets,
                                 model->variables.count * sizeof *program->layout.offsets);
    const uw_orders *orders = search->reduction ? search->reduction->orders : NULL;
    if (orders) {
        identity.program = add_bytes(identity.program, orders->hopes, program->layout.pc_count);
        identity.program = add_bytes(identity.program, orders->is_sticky, model->edges.count * sizeof(bool));
    }
    return identity;
}

/* ---- Refusing ---- */

static bool refuse(const uw_checkpoint *c, const char *reason) {
    uw_file_error(c->diagnostics, c->path, "%s", reason);
    return false;
}

static bool is_readable(const uw_checkpoint *c, int error) {
    switch (error) {
    case 0: return true;
    case ENOMEM: uw_out_of_memory(c->diagnostics); break;
    case UW_NOT_A_JOURNAL: return refuse(c, "this is not a checkpoint");
    case UW_JOURNAL_DAMAGED: return refuse(c, "this checkpoint is damaged; delete it to start again");
    case UW_JOURNAL_OTHER_FORMAT:
        return refuse(c, "this checkpoint is damaged, or from another version of unweave");
    default: uw_file_error(c->diagnostics, c->path, "cannot read the checkpoint: %s", strerror(error));
    }
    return false;
}

static bool is_of_this_search(const uw_checkpoint *c) {
    const uw_identity *saved = &c->journal.header.identity;
    if (saved->model != c->identity.model)
        return refuse(c, "this is a checkpoint of another model, or the model has been edited since");
    if (saved->options != c->identity.options)
        return refuse(c,
                      "this checkpoint was made with other options; -D, --ltl, --no-assert, --no-deadlock, "
                      "--no-reduce and --sequential must be as they were");
    if (saved->ranks != c->identity.ranks) {
        uw_file_error(c->diagnostics, c->path, "this checkpoint was made by %u rank%s, and needs as many",
                      (unsigned)saved->ranks, saved->ranks == 1 ? "" : "s");
        return false;
    }
    return saved->rank == c->identity.rank || refuse(c, "this file is another rank's");
}

/* ---- Finding the files ---- */

static int read_kept(uw_checkpoint *c, const uw_search *search) {
    uw_bytes contents = {0};
    uint32_t kind = 0;
    int error = uw_journal_read(&c->journal, search->budget, &c->journal.header.latest, &kind, &contents);
    error = error || kind == UW_FRAME_KEPT ? error : UW_JOURNAL_DAMAGED;
    for (size_t at = 0; !error && at + sizeof(uint32_t) <= contents.count; at += sizeof(uint32_t)) {
        uint32_t id = uw_read_u32(contents.items + at);
        if (id >= search->program->model->variables.count)
            error = UW_JOURNAL_DAMAGED;
        else if (UW_RESERVE(&c->kept_budget, c->kept, c->kept.count + 1))
            c->kept.items[c->kept.count++] = id;
        else
            error = ENOMEM;
    }
    UW_RELEASE(search->budget, contents);
    return error;
}

static bool open_file(uw_checkpoint *c, const uw_search *search) {
    int error = uw_journal_open(&c->journal, c->path);
    if (error == ENOENT)
        return true;
    if (!c->options->resume && !error)
        return refuse(c, "there is a checkpoint here already; add --resume to go on from it, or delete it");
    if (!c->options->resume && error == UW_NOT_A_JOURNAL)
        return refuse(c, "this is not a checkpoint, and will not be replaced by one");
    return is_readable(c, error) && is_of_this_search(c) && is_readable(c, read_kept(c, search));
}

static bool is_same_edition(uw_edition a, uw_edition b) {
    return a.generation == b.generation && a.stamp == b.stamp;
}

/* The latest that every rank has. One without a file has the edition 0, as has one that has saved once. */
static bool choose_edition(uw_checkpoint *c) {
    const uw_journal_header *header = &c->journal.header;
    const uw_edition mine[] = {header->latest.edition, header->previous.edition};
    const uw_edition *all = uw_gather(c->cluster, mine, sizeof mine, UW_AT_LEISURE);
    for (size_t choice = 0; all && choice < 2; choice++) {
        bool is_common = true;
        for (size_t rank = 0; rank < c->identity.ranks; rank++)
            is_common &= is_same_edition(all[choice], all[2 * rank]) ||
                         is_same_edition(all[choice], all[2 * rank + 1]);
        if (is_common) {
            c->edition = all[choice];
            c->found = is_same_edition(c->edition, mine[0]) ? header->latest : header->previous;
            return true;
        }
    }
    return all && refuse(c, "some rank's file of this checkpoint is missing, or from another search");
}

static bool look(uw_checkpoint *c, const uw_search *search) {
    unsigned rank = c->identity.rank;
    c->has_looked = true;
    c->kept_budget.limit = UINT64_MAX;
    c->saving = (uw_saving){.lock = PTHREAD_MUTEX_INITIALIZER, .turn = PTHREAD_COND_INITIALIZER};
    snprintf(c->path, sizeof c->path, rank ? "%s.%u" : "%s", c->options->checkpoint, rank);
    if (!uw_all_agree(c->cluster, open_file(c, search)) || !choose_edition(c))
        return false;
    c->must_restore = c->edition.generation > 0;
    if (c->must_restore)
        return true;
    c->kept.count = 0;
    if (c->options->resume)
        uw_warning(c->diagnostics, (uw_position){0},
                   "there is no checkpoint at %s yet, so the search starts afresh", c->options->checkpoint);
    return true;
}

static int begin_file(uw_checkpoint *c, uw_budget *budget) {
    uw_journal_close(&c->journal);
    c->extent = (uw_extent){0};
    int error = uw_journal_create(&c->journal, c->path, &c->identity);
    return error ? error
                 : uw_append_frame(&c->journal, budget, UW_FRAME_KEPT, c->kept.items,
                                   c->kept.count * sizeof(uint32_t));
}

/* A path that will not do is refused before the search, and not an hour into it. */
static bool can_write(uw_checkpoint *c) {
    uw_journal trial;
    int error = uw_journal_create(&trial, c->path, &c->identity);
    uw_journal_close(&trial);
    if (error)
        uw_file_error(c->diagnostics, c->path, "cannot write a checkpoint: %s", strerror(error));
    return !error;
}

bool uw_checkpoint_begin(uw_checkpoint *checkpoint, uw_search *search) {
    uw_checkpoint *c = checkpoint;
    c->identity = uw_identify(search, c->options);
    c->identity.rank = uw_cluster_rank(c->cluster);
    if (!c->has_looked && !look(c, search))
        return false;
    if (c->replayed < c->kept.count) {
        search->needed = search->program->model->variables.items[c->kept.items[c->replayed++]];
        return true;
    }
    bool is_same = !c->must_restore || c->journal.header.identity.program == c->identity.program ||
                   refuse(c, "this checkpoint was made by another version of unweave");
    return uw_all_agree(c->cluster, is_same && can_write(c));
}

/* ---- Saving ---- */

static bool is_written(uw_checkpoint *c, int error) {
    const int *errors = uw_gather(c->cluster, &error, sizeof error, UW_AT_LEISURE);
    for (unsigned rank = 0; errors && rank < c->identity.ranks; rank++) {
        if (errors[rank]) {
            uw_warning(c->diagnostics, (uw_position){0},
                       "cannot write the checkpoint %s: %s; the search goes on", c->options->checkpoint,
                       strerror(errors[rank]));
            return false;
        }
    }
    return errors != NULL;
}

/* No rank commits until all have their frames on disk, so none is ever more than one edition ahead. */
static void write_edition(uw_checkpoint *c, uw_team *team, const uw_post *post, uw_edition edition) {
    int error = c->extent.lineage ? 0 : begin_file(c, post->budget);
    uw_extent extent = c->extent;
    error = error ? error : uw_save_search(&c->saving, team, post, &c->journal, &extent);
    if (!is_written(c, error ? error : uw_journal_flush(&c->journal))) {
        if (c->extent.lineage)
            uw_journal_roll_back(&c->journal);
        else
            uw_journal_close(&c->journal);
        return;
    }
    c->extent = extent;
    c->has_given_up = !is_written(c, uw_journal_commit(&c->journal, edition));
    c->edition = c->has_given_up ? c->edition : edition;
}

void uw_checkpoint_save(uw_checkpoint *checkpoint, uw_team *team, const uw_post *post, uint64_t states) {
    uw_checkpoint *c = checkpoint;
    struct timespec now = uw_deadline(0);
    uw_edition edition = {c->edition.generation + 1, add_bytes((uint64_t)getpid(), &now, sizeof now), states};
    if (!c->has_given_up && uw_broadcast(c->cluster, 0, &edition, sizeof edition))
        write_edition(c, team, post, edition);
}

bool uw_checkpoint_restore(uw_checkpoint *checkpoint, uw_team *team, uw_post *post) {
    uw_checkpoint *c = checkpoint;
    if (!c->must_restore)
        return true;
    c->must_restore = false;
    int error = uw_restore_search(team, post, &c->journal, &c->found);
    uw_journal_close(&c->journal);
    if (error)
        uw_frontier_stop(&team->frontier, UW_LIMIT_MEMORY);
    bool is_fine = uw_all_agree(c->cluster, error == ENOMEM || error == ECANCELED || is_readable(c, error));
    if (uw_all_agree(c->cluster, !error))
        c->resumed_states = c->edition.states;
    else
        uw_frontier_stop(&team->frontier, UW_LIMIT_NONE);
    return is_fine;
}

void uw_checkpoint_rewrite(uw_checkpoint *checkpoint, uw_team *team, const uw_post *post) {
    if (checkpoint->resumed_states)
        write_edition(checkpoint, team, post, checkpoint->edition);
}

void uw_checkpoint_end(uw_checkpoint *checkpoint, const uw_search *search) {
    uw_checkpoint *c = checkpoint;
    uw_journal_close(&c->journal);
    if (!search->needed)
        return;
    uw_checkpoint_remove(c); /* Its states lack that variable. */
    c->resumed_states = 0;
    if (UW_RESERVE(&c->kept_budget, c->kept, c->kept.count + 1))
        c->kept.items[c->kept.count++] = search->needed->id;
    c->replayed = c->kept.count;
}

void uw_checkpoint_remove(uw_checkpoint *checkpoint) {
    uw_journal_close(&checkpoint->journal);
    unlink(checkpoint->path);
    checkpoint->edition = (uw_edition){0};
    checkpoint->extent = (uw_extent){0};
}

void uw_checkpoint_free(uw_checkpoint *checkpoint) {
    uw_journal_close(&checkpoint->journal);
    UW_RELEASE(&checkpoint->kept_budget, checkpoint->kept);
}
