/* cursor.h: what the parsers share: a place in a run of tokens, errors, and operators by precedence.
 *
 * After a syntax error the cursor is `lost`: it shows only the end of input, so every rule returns at once,
 * with a harmless result, until one of them recovers. Other errors are reported and parsing goes on. */
#ifndef UW_CURSOR_H
#define UW_CURSOR_H

#include "base/diagnostics.h"
#include "base/names.h"
#include "front/scanner.h"
#include "model/model.h"

enum { UW_MAX_NESTING = 1000 };

typedef struct {
    uw_model *model;
    uw_arena *arena;
    uw_diagnostics *diagnostics;
    const uw_token *at; /* a token comes before the first, and a UW_TOKEN_END after the last */
    const uw_token *last_error;
    bool lost;
    unsigned nesting, deepest; /* the most that `nesting` has been, since it was last set */
    uint64_t made;             /* see uw_count_made */
    uint64_t skimmed;          /* tokens that recovery has looked at */
} uw_cursor;

uw_cursor uw_cursor_new(uw_model *model, uw_diagnostics *diagnostics);
/* A list that holds only its leading guard, with room for `count` tokens. It can grow past that. */
uw_token_list uw_tokens_open(uw_arena *arena, uint32_t count);
/* Adds the guard at its end, and returns its first token. */
const uw_token *uw_tokens_close(uw_arena *arena, uw_token_list *tokens, uw_position end);
/* A copy of the tokens, between those guards. */
const uw_token *uw_tokens_guard(uw_arena *arena, uw_token_list tokens, uw_position end);

/* All the tokens of a text, between those guards. */
const uw_token *uw_scan_all(uw_cursor *cursor, const uw_lexicon *lexicon, const uw_source *source);

const uw_token *uw_peek(const uw_cursor *cursor);
/* The token `distance` further on, or the end. */
const uw_token *uw_peek_ahead(const uw_cursor *cursor, unsigned distance);
const uw_token *uw_take(uw_cursor *cursor);
bool uw_sees(const uw_cursor *cursor, const char *text);
bool uw_sees_any(const uw_cursor *cursor, const char *const *texts);
bool uw_accept(uw_cursor *cursor, const char *text);
bool uw_expect(uw_cursor *cursor, const char *text);
/* Expects the word that closes what `opener` opened. */
void uw_expect_closer(uw_cursor *cursor, const char *text, const uw_token *opener);
/* A name that is not reserved; `what` says of what. On failure the token's text is "". */
const uw_token *uw_expect_name(uw_cursor *cursor, const char *what, const char *const *reserved);
/* Takes a decimal number no larger than `most`. */
uint64_t uw_take_number(uw_cursor *cursor, uint64_t most);

/* "expected WHAT, but found ...", at the current token. */
void uw_expected(uw_cursor *cursor, const char *what);
void uw_syntax_error(uw_cursor *cursor, const char *format, ...) UW_PRINTF(2);
/* An error that does not upset the parse. It is dropped while the cursor is lost. */
void uw_complain(uw_cursor *cursor, uw_position at, const char *format, ...) UW_PRINTF(3);
/* "WHAT'NAME' takes 2 arguments, not 3"; `what` is such as "the macro ", or "". */
void uw_complain_of_arguments(uw_cursor *cursor, uw_position at, const char *what, const char *name,
                              uint32_t wanted, uint32_t given);
/* An error for input past a limit. It ends the load. */
_Noreturn void uw_refuse(uw_cursor *cursor, uw_position at, const char *format, ...) UW_PRINTF(3);

/* Words that bracket statements; each list ends with NULL. */
typedef struct {
    const char *const *openers, *const *closers, *const *separators;
} uw_brackets;

/* Finds the cursor again, at the next separator, closer or new line that is not inside brackets.
 * It does not stop at a new line before it has moved past `start`. */
void uw_recover(uw_cursor *cursor, const uw_brackets *brackets, const uw_token *start);

void uw_enter(uw_cursor *cursor);
void uw_leave(uw_cursor *cursor);
/* Counts what a short text stands for against UW_MAX_TOKENS. `what` is a plural: "the inlines". */
void uw_count_made(uw_cursor *cursor, uw_position at, uint64_t tokens, const char *what);

/* From `first` to the token last taken. */
uw_position uw_span_from(const uw_cursor *cursor, const uw_token *first);
/* Gives a node the position and text of those tokens. */
uw_node *uw_finish_node(const uw_cursor *cursor, uw_node *node, const uw_token *first);

typedef struct {
    const char *text;
    uw_expr_kind kind;
    int precedence; /* from 1; higher binds tighter; all group to the left */
} uw_operator;

/* Formulas have the same operators in every language, whose own bind as these or, past them, tighter. */
enum { UW_BINDS_AS_IMPLIES = 1, UW_BINDS_AS_OR, UW_BINDS_AS_AND, UW_BINDS_AS_UNTIL };
extern const uw_operator uw_temporal_prefixes[], uw_temporal_infixes[];

/* The entry for the current token in a table that ends with a NULL text, or NULL. */
const uw_operator *uw_find_operator(const uw_cursor *cursor, const uw_operator *table);

typedef struct {
    const uw_operator *(*next_operator)(const uw_cursor *cursor);
    uw_expr *(*operand)(uw_cursor *cursor);
    void (*check)(uw_cursor *cursor, const uw_expr *binary); /* may be NULL */
} uw_grammar;

uw_expr *uw_parse_operators(uw_cursor *cursor, const uw_grammar *grammar, int least_precedence);

#endif
