/* preprocessor.h: the C preprocessor, over tokens that keep their positions.
 *
 * directives.c reads files and obeys the # lines; includes.c finds those files; macros.c expands what is let
 * through; condition.c computes #if. The result has its line ends where gcc's would, because Promela reads
 * them. */
#ifndef UW_PREPROCESSOR_H
#define UW_PREPROCESSOR_H

#include "front/cursor.h"
#include "front/promela/parameters.h"

extern const uw_lexicon uw_promela_lexicon;

/* Returns the tokens of the model's main file, ready for a cursor, and the macros defined at its end. */
const uw_token *uw_preprocess(uw_model *model, bool sealed, uw_names *macros, uw_diagnostics *diagnostics);
/* The tokens of a formula or a query, with those macros expanded. */
const uw_token *uw_preprocess_line(uw_cursor cursor, uw_names macros, const uw_source *source);

typedef struct {
    const char *name;
    bool takes_arguments, variadic;
    uw_parameters parameters;
    uw_token_list body;
    bool active; /* it is being expanded, so its own name stands for itself */
} uw_macro;

/* Tokens to be read before any more of the file. */
typedef struct {
    uw_token_list tokens;
    uint32_t next;
    uw_macro *macro;
} uw_pending;

typedef struct {
    uw_position at;
    bool taken, had_else;
} uw_conditional;

typedef struct {
    uw_scanner scanner;
    uw_token ahead;
    uint32_t outer_conditionals;
} uw_open_file;

typedef struct {
    uw_cursor cursor; /* for its errors and limits */
    bool sealed, in_condition;
    UW_LIST(uw_open_file) files;
    UW_LIST(uw_conditional) conditionals;
    uw_names macros, sources, included_once;
    UW_LIST(uw_pending) pending;
    UW_LIST(uw_token_list) spare; /* empty lists, whose room can be used again */
    uint32_t floor;   /* while a list is expanded by itself, the pending lists below it are out of reach */
    uint64_t work;    /* tokens made so far */
    uint64_t bytes;   /* and their text */
    uw_position line; /* of the last token read from a file, outside any macro's arguments */
} uw_preprocessor;

/* The next token of the files that no directive consumes or hides. */
uw_token uw_read_file_token(uw_preprocessor *pp);
/* These count against the limits. */
void uw_count_token(uw_preprocessor *pp, const uw_token *token);
void uw_count_bytes(uw_preprocessor *pp, uw_position at, size_t size);
/* On one line, with a space wherever there was blank space. */
const char *uw_join_tokens(uw_arena *arena, uw_token_list tokens);

/* The file that the tokens after `include` name; or NULL, if it has been read and asked not to be again. */
const uw_source *uw_find_included(uw_preprocessor *pp, uw_token_list line, uw_position directive);
void uw_include_only_once(uw_preprocessor *pp, uw_position directive);

/* Defines a macro from the tokens after `define`. */
void uw_define_macro(uw_preprocessor *pp, uw_token_list line, uw_position directive);
/* The next token with macros expanded. */
uw_token uw_read_expanded(uw_preprocessor *pp);
uw_token_list uw_expand_list(uw_preprocessor *pp, uw_token_list tokens);

/* The value of the tokens after `if` or `elif`. */
bool uw_condition_holds(uw_preprocessor *pp, uw_token_list line, uw_position directive);

#endif
