/* arithmetic.h: what the operators compute. The interpreter and constant folding share this one copy. */
#ifndef UW_ARITHMETIC_H
#define UW_ARITHMETIC_H

#include "model/data.h"

typedef enum {
    UW_WRAP_32, /* 32 bits, and overflow wraps */
    UW_CHECK_64 /* 64 bits, and overflow is an error */
} uw_arithmetic;

static inline bool uw_divide(uw_expr_kind kind, uw_arithmetic arithmetic, int64_t a, int64_t b,
                             int64_t *result) {
    if (b == 0)
        return false;
    if (b == -1) { /* The one quotient that can overflow, and the hardware traps on it. */
        *result = 0;
        return kind == UW_EXPR_REMAINDER || !__builtin_sub_overflow(0, a, result);
    }
    if (arithmetic == UW_WRAP_32) /* Narrow division is the faster one. */
        *result = kind == UW_EXPR_DIVIDE ? (int32_t)a / (int32_t)b : (int32_t)a % (int32_t)b;
    else
        *result = kind == UW_EXPR_DIVIDE ? a / b : a % b;
    return true;
}

/* Applies a strict operator. Returns false on overflow or division by zero. */
static inline __attribute__((always_inline)) bool uw_apply(uw_expr_kind kind, uw_arithmetic arithmetic,
                                                           int64_t a, int64_t b, int64_t *result) {
    bool wraps = arithmetic == UW_WRAP_32;
    unsigned shift = (unsigned)b & (wraps ? 31 : 63);
    bool fine = true;
    int64_t value = 0;
    switch (kind) {
    case UW_EXPR_NEGATE: fine = !__builtin_sub_overflow(0, a, &value) || wraps; break;
    case UW_EXPR_NOT: value = !a; break;
    case UW_EXPR_COMPLEMENT: value = ~a; break;
    case UW_EXPR_ADD: fine = !__builtin_add_overflow(a, b, &value) || wraps; break;
    case UW_EXPR_SUBTRACT: fine = !__builtin_sub_overflow(a, b, &value) || wraps; break;
    case UW_EXPR_MULTIPLY: fine = !__builtin_mul_overflow(a, b, &value) || wraps; break;
    case UW_EXPR_DIVIDE:
    case UW_EXPR_REMAINDER: fine = uw_divide(kind, arithmetic, a, b, &value); break;
    case UW_EXPR_SHIFT_LEFT: value = (int64_t)((uint64_t)a << shift); break;
    case UW_EXPR_SHIFT_RIGHT: value = a >> shift; break;
    case UW_EXPR_BIT_AND: value = a & b; break;
    case UW_EXPR_BIT_OR: value = a | b; break;
    case UW_EXPR_BIT_XOR: value = a ^ b; break;
    case UW_EXPR_EQUAL: value = a == b; break;
    case UW_EXPR_NOT_EQUAL: value = a != b; break;
    case UW_EXPR_LESS: value = a < b; break;
    case UW_EXPR_GREATER_EQUAL: value = a >= b; break;
    case UW_EXPR_GREATER: value = a > b; break;
    case UW_EXPR_LESS_EQUAL: value = a <= b; break;
    default: return false;
    }
    if (fine)
        *result = wraps ? (int32_t)value : value;
    return fine;
}

/* Computes an expression of constants. Returns false if it is not one, or if computing it would fail.
 * With `initial_values`, a variable stands for the constant that it starts with. */
bool uw_fold(const uw_expr *expr, uw_arithmetic arithmetic, bool initial_values, int64_t *value);

#endif
