/* The operators of LTL. A prefix's `precedence` is how often it applies. */
#include "front/cursor.h"

const uw_operator uw_temporal_prefixes[] = {{"[]", UW_EXPR_ALWAYS, 1},
                                            {"always", UW_EXPR_ALWAYS, 1},
                                            {"<>", UW_EXPR_EVENTUALLY, 1},
                                            {"eventually", UW_EXPR_EVENTUALLY, 1},
                                            {"X", UW_EXPR_NEXT, 1},
                                            {"next", UW_EXPR_NEXT, 1},
                                            {0}};

const uw_operator uw_temporal_infixes[] = {{"->", UW_EXPR_IMPLIES, UW_BINDS_AS_IMPLIES},
                                           {"implies", UW_EXPR_IMPLIES, UW_BINDS_AS_IMPLIES},
                                           {"<->", UW_EXPR_EQUIVALENT, UW_BINDS_AS_IMPLIES},
                                           {"equivalent", UW_EXPR_EQUIVALENT, UW_BINDS_AS_IMPLIES},
                                           {"\\/", UW_EXPR_OR, UW_BINDS_AS_OR},
                                           {"/\\", UW_EXPR_AND, UW_BINDS_AS_AND},
                                           {"U", UW_EXPR_UNTIL, UW_BINDS_AS_UNTIL},
                                           {"until", UW_EXPR_UNTIL, UW_BINDS_AS_UNTIL},
                                           {"stronguntil", UW_EXPR_UNTIL, UW_BINDS_AS_UNTIL},
                                           {"W", UW_EXPR_WEAK_UNTIL, UW_BINDS_AS_UNTIL},
                                           {"weakuntil", UW_EXPR_WEAK_UNTIL, UW_BINDS_AS_UNTIL},
                                           {"V", UW_EXPR_RELEASE, UW_BINDS_AS_UNTIL},
                                           {"release", UW_EXPR_RELEASE, UW_BINDS_AS_UNTIL},
                                           {0}};
