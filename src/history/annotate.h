/* annotate.h: uw_annotate, for a run that is still in a machine. */
#ifndef UW_ANNOTATE_H
#define UW_ANNOTATE_H

#include "machine/machine.h"

/* The machine must have a store, and have made `steps`. It is left as it is. */
uw_annotation *uw_annotate_machine(uw_machine *machine, uint64_t steps, const uw_annotate_options *options,
                                   uw_diagnostics *diagnostics);

#endif
