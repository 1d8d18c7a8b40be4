/* common.h: what every part of the program shares. They all know the library only through unweave.h. */
#ifndef COMMON_H
#define COMMON_H

#include "common/command.h"
#include "common/heap.h"
#include "common/json.h"
#include "common/report.h"

#endif
