/* slice.h: smaller programs that keep what matters. Part of unweave.h. */
#ifndef UNWEAVE_SLICE_H
#define UNWEAVE_SLICE_H

#endif
