/* scale.h: what `check` says of lossy searches, clusters and checkpoints. */
#ifndef SCALE_H
#define SCALE_H

#include "common/common.h"

/* As a remark under the property's verdict, without a line end. */
void print_estimate(const uw_property_result *property, uw_store_kind store, uint64_t seed);
void print_traffic(const uw_check_result *result);
void print_checkpoint(const uw_check_result *result, const char *path);
json_t *json_estimate(const uw_estimate *estimate);
/* Adds `cluster`, `resumed_states` and `saved_states`, where they apply. */
void json_add_scale(json_t *answer, const uw_check_result *result);

#endif
