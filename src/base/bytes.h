/* bytes.h: numbers at any address. */
#ifndef UW_BYTES_H
#define UW_BYTES_H

#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "states are laid out for a little-endian machine"
#endif

#define UW_ACCESSORS(name, type)                               \
    static inline type uw_read_##name(const void *at) {        \
        type value;                                            \
        memcpy(&value, at, sizeof value);                      \
        return value;                                          \
    }                                                          \
    static inline void uw_write_##name(void *at, type value) { \
        memcpy(at, &value, sizeof value);                      \
    }

UW_ACCESSORS(i16, int16_t)
UW_ACCESSORS(u16, uint16_t)
UW_ACCESSORS(i32, int32_t)
UW_ACCESSORS(u32, uint32_t)
UW_ACCESSORS(i64, int64_t)
UW_ACCESSORS(u64, uint64_t)

/* One byte is unsigned; two, four and eight are signed. */
static inline int64_t uw_read_sized(const uint8_t *at, uint32_t size) {
    return size == 1 ? *at : size == 2 ? uw_read_i16(at) : size == 4 ? uw_read_i32(at) : uw_read_i64(at);
}

static inline void uw_write_sized(uint8_t *at, uint32_t size, int64_t value) {
    if (size == 1)
        *at = (uint8_t)value;
    else if (size == 2)
        uw_write_u16(at, (uint16_t)value);
    else if (size == 4)
        uw_write_u32(at, (uint32_t)value);
    else
        uw_write_i64(at, value);
}

/* In a short copying loop, keeps the compiler from making it a call to memcpy, which would cost more. */
#define UW_KEEP_LOOP(counter) __asm__("" : "+r"(counter))

static inline size_t uw_clamp(size_t size, size_t least, size_t most) {
    return size < least ? least : size > most ? most : size;
}

static inline uint32_t uw_words_for(uint32_t bytes) {
    return (bytes + 7) / 8;
}

#endif
