#include "model/digraph.h"
