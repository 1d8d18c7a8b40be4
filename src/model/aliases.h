/* aliases.h: which channels each variable may hold, through assignments, parameters, arrays and messages.
 * It is Andersen's analysis: it ignores the order of statements. */
#ifndef UW_ALIASES_H
#define UW_ALIASES_H

#include "model/instances.h"
#include "model/regions.h"

/* All the channels that the declaration of one region makes. */
typedef struct {
    const uw_variable_region *region; /* NULL if the model is numeric */
    uint32_t fields;
    bool may_be_rendezvous;
    bool escapes; /* it is local, and may reach a global or a message, and so outlive its process */
    bool reused;  /* its number may then name a later channel */
} uw_channel_site;

typedef struct {
    UW_LIST(uw_channel_site) sites;
    /* Channels and numbers are mixed somewhere, so nothing is known: one site stands for every channel. */
    bool numeric;

    const uw_regions *regions;
    uint32_t words;  /* in a set of sites */
    uint64_t **held; /* by region; NULL unless its type is a channel */
} uw_aliases;

uw_aliases uw_find_aliases(uw_arena *arena, const uw_model *model, const uw_regions *regions,
                           const uw_instances *instances);
/* The sites that an expression of a channel's type may stand for, in ascending order. */
uw_id_list uw_sites_of(uw_arena *arena, const uw_aliases *aliases, const uw_expr *channel);

#endif
