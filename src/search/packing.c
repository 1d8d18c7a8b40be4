#include "search/packing.h"

#include <stdlib.h>

enum {
    WORDS_TRIED = 16, /* record words that one piece considers */
    LONG_RECORD =
        64 /* bytes; beyond this a record widens by an eighth at a time, so that it does so seldom */
};

static unsigned count_bits(uint64_t bits) {
    return (unsigned)__builtin_popcountll(bits);
}

static uint64_t free_bits(const uw_packing *packing, size_t word) {
    size_t bytes = packing->width - 8 * word;
    return ~packing->record.items[word].used & (bytes >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * bytes) - 1);
}

static bool set_width(uw_budget *budget, uw_packing *packing, uint32_t width) {
    size_t words = uw_words_for(width);
    if (!UW_RESERVE(budget, packing->record, words))
        return false;
    while (packing->record.count < words)
        packing->record.items[packing->record.count++] =
            (uw_record_word){.pieces_end = packing->pieces.count};
    packing->width = width;
    return true;
}

static bool add_piece(uw_budget *budget, uw_packing *packing, size_t to, uw_piece piece) {
    if (!UW_RESERVE(budget, packing->pieces, packing->pieces.count + 1))
        return false;
    uw_record_word *word = &packing->record.items[to];
    uw_piece *slot = &packing->pieces.items[word->pieces_end];
    memmove(slot + 1, slot, (packing->pieces.count++ - word->pieces_end) * sizeof piece);
    *slot = piece;
    word->used |= uw_rotate(piece.mask, piece.rotation);
    word->first ^= uw_rotate(packing->state.items[piece.from].first & piece.mask, piece.rotation);
    for (; word < packing->record.items + packing->record.count; word++)
        word->pieces_end++;
    packing->state.items[piece.from].unseen &= ~piece.mask;
    packing->bits += count_bits(piece.mask);
    return true;
}

/* The piece that takes the most of `bits`, among the record words from `first` on. */
static uw_piece best_piece(const uw_packing *packing, size_t first, uint64_t bits, size_t *to) {
    uw_piece best = {0};
    unsigned most = 0;
    for (size_t word = first; word < packing->record.count && word < first + WORDS_TRIED; word++) {
        uint64_t room = free_bits(packing, word);
        for (uint32_t rotation = 0; rotation < 64 && count_bits(room) > most && best.mask != bits;
             rotation++) {
            uint64_t fitting = bits & uw_rotate(room, -rotation);
            if (count_bits(fitting) > most) {
                best = (uw_piece){.mask = fitting, .rotation = rotation};
                most = count_bits(fitting);
                *to = word;
            }
        }
    }
    return best;
}

/* `open` is a record word before which none has room. */
static bool place_bits(uw_budget *budget, uw_packing *packing, size_t from, uint64_t bits, size_t *open) {
    while (bits) {
        while (*open + 1 < packing->record.count && !free_bits(packing, *open))
            ++*open;
        size_t to = 0;
        uw_piece piece = best_piece(packing, *open, bits, &to);
        piece.from = (uint32_t)from;
        uint32_t more = packing->width < LONG_RECORD ? (count_bits(bits) + 7) / 8 : packing->width / 8;
        if (piece.mask ? !add_piece(budget, packing, to, piece)
                       : !set_width(budget, packing, packing->width + more))
            return false;
        bits &= ~piece.mask;
    }
    return true;
}

static bool lengthen(uw_budget *budget, uw_packing *packing, size_t words) {
    if (!UW_RESERVE(budget, packing->state, words))
        return false;
    while (packing->state.count < words)
        packing->state.items[packing->state.count++] = (uw_state_word){.unseen = UINT64_MAX};
    return true;
}

bool uw_packing_start(uw_budget *budget, uw_packing *packing, const uint8_t *first, size_t size) {
    if (!lengthen(budget, packing, uw_words_for((uint32_t)size)) || !UW_RESERVE(budget, packing->pieces, 1))
        return false;
    for (size_t i = 0; i < packing->state.count; i++)
        packing->state.items[i].first = uw_read_u64(first + 8 * i);
    return set_width(budget, packing, 1);
}

bool uw_packing_widen(uw_budget *budget, uw_packing *packing, const uint8_t *state, size_t size) {
    size_t open = 0;
    if (!lengthen(budget, packing, uw_words_for((uint32_t)size)))
        return false;
    for (size_t i = 0; i < packing->state.count; i++) {
        uint64_t word = 8 * i < size ? uw_read_u64(state + 8 * i) : 0;
        if (!place_bits(budget, packing, i,
                        (word ^ packing->state.items[i].first) & packing->state.items[i].unseen, &open))
            return false;
    }
    return true;
}

bool uw_packing_copy(uw_budget *budget, uw_packing *to, const uw_packing *from) {
    to->width = from->width;
    to->bits = from->bits;
    return UW_ASSIGN(budget, to->state, from->state) && UW_ASSIGN(budget, to->record, from->record) &&
           UW_ASSIGN(budget, to->pieces, from->pieces);
}

bool uw_packing_compact(uw_budget *budget, uw_packing *to, const uw_packing *from) {
    if (!UW_ASSIGN(budget, to->state, from->state) || !UW_RESERVE(budget, to->pieces, 1) ||
        !set_width(budget, to, (uint32_t)(from->bits / 8 + 1)))
        return false;
    for (size_t i = 0; i < to->state.count; i++)
        to->state.items[i].unseen = UINT64_MAX;
    /* The fullest words go first, while there is room for them whole. */
    size_t open = 0;
    for (unsigned bits = 64; bits > 0; bits--)
        for (size_t i = 0; i < from->state.count; i++)
            if (count_bits(~from->state.items[i].unseen) == bits &&
                !place_bits(budget, to, i, ~from->state.items[i].unseen, &open))
                return false;
    return true;
}

void uw_packing_free(uw_budget *budget, uw_packing *packing) {
    UW_RELEASE(budget, packing->state);
    UW_RELEASE(budget, packing->record);
    UW_RELEASE(budget, packing->pieces);
    *packing = (uw_packing){0};
}
