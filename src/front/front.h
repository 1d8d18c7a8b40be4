/* front.h: text to model. Each front end fills an empty model from `model->inputs`, under uw_attempt. */
#ifndef UW_FRONT_H
#define UW_FRONT_H

#include "base/diagnostics.h"
#include "model/model.h"

/* With `sealed`, an #include finds only what is already among the inputs, and no file is opened. */
void uw_load_promela(uw_model *model, bool sealed, uw_diagnostics *diagnostics);
void uw_load_par(uw_model *model, uw_diagnostics *diagnostics);
void uw_load_pv(uw_model *model, uw_diagnostics *diagnostics);
/* The text of `inputs.formula`, which must be there. */
const uw_source *uw_formula_source(uw_model *model);

/* Reads a regular file into the model's sources. On failure returns NULL, and `problem` says why, or is NULL
 * if nothing has that path. */
uw_source *uw_add_included_file(uw_model *model, const char *path, const char **problem);
/* The options with which those inputs were loaded. */
uw_load_options uw_options_of(const uw_inputs *inputs);
/* Loads a model from a copy of inputs that were saved with a trail. Only their raw bytes are needed. */
uw_model *uw_model_reload(const uw_inputs *inputs, uw_diagnostics *diagnostics);

/* The same model again, with an LTL formula as its last formula property, named "ltl". */
uw_model *uw_model_with_formula(const uw_model *model, const char *formula, uw_diagnostics *diagnostics);

#endif
