/* traces.h: one schedule for each class of equivalent ones. Part of unweave.h. */
#ifndef UNWEAVE_TRACES_H
#define UNWEAVE_TRACES_H

#endif
