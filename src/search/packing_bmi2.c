/* Packing with x86's PEXT and PDEP, which move a whole run of bits at once. */
#include "search/packing.h"

#if defined(__x86_64__) && defined(__GNUC__) && !defined(UW_PORTABLE)
#include <immintrin.h>

/* Before Zen 3, AMD's processors take tens of cycles over each, and others' are not known to do better. */
bool uw_has_fast_bmi2(void) {
    return __builtin_cpu_supports("bmi2") &&
           (__builtin_cpu_is("intel") ||
            (__builtin_cpu_is("amd") && !__builtin_cpu_is("amdfam15h") && !__builtin_cpu_is("amdfam17h")));
}

#define BMI2 __attribute__((target("bmi2")))
#define MOVE_BITS(value, from, to) _pdep_u64(_pext_u64(value, from), to)
#else
bool uw_has_fast_bmi2(void) {
    return false;
}

/* Only so that tests can take the same path everywhere. */
static uint64_t move_bits(uint64_t value, uint64_t from, uint64_t to) {
    uint64_t moved = 0;
    for (; from; from &= from - 1, to &= to - 1)
        moved |= value & from & -from ? to & -to : 0;
    return moved;
}

#define BMI2
#define MOVE_BITS move_bits
#endif

BMI2 bool uw_pack_runs(const uw_packer *packer, const uint8_t *state, size_t size,
                       uint64_t *restrict record) {
    const uint8_t *base = packer->base.items;
    uint64_t strays = 0;
    for (size_t at = 0; at < size; at += 8)
        strays |= (uw_read_u64(state + at) ^ uw_read_u64(base + at)) & ~packer->placed.items[at / 8];
    for (size_t word = 0; word < packer->base_record.count; word++) {
        uint64_t bits = packer->base_record.items[word];
        for (size_t i = packer->first_runs.items[word]; i < packer->first_runs.items[word + 1]; i++) {
            const uw_bit_run *run = &packer->runs.items[i];
            uint64_t changed =
                run->offset < size ? uw_read_u64(state + run->offset) ^ uw_read_u64(base + run->offset) : 0;
            bits ^= MOVE_BITS(changed, run->in_state, run->in_record);
        }
        record[word] = bits;
    }
    return !strays;
}

BMI2 void uw_unpack_runs(uw_packer *packer, size_t word, uint64_t changed) {
    uint8_t *base = packer->base.items;
    const uw_bit_run *end = packer->runs.items + packer->first_runs.items[word + 1];
    for (const uw_bit_run *run = packer->runs.items + packer->first_runs.items[word]; run < end; run++) {
        uint8_t *at = base + run->offset;
        uw_write_u64(at, uw_read_u64(at) ^ MOVE_BITS(changed, run->in_record, run->in_state));
    }
}
