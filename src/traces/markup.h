#include "base/markup.h"
