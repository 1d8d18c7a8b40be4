#include "front/promela/parser.h"

enum { WIDEST_FIELD = 200 };

/* conversion = "%" [ "-" | "0" ] [ digits ] letter; returns what follows it, or NULL if `at` is not one. */
static const char *read_conversion(const char *at, uw_print_piece *piece) {
    bool on_the_left = *++at == '-';
    at += on_the_left;
    piece->zero_padded = *at == '0';
    for (piece->width = 0; *at >= '0' && *at <= '9' && piece->width < WIDEST_FIELD; at++)
        piece->width = piece->width * 10 + (*at - '0');
    piece->width *= on_the_left ? -1 : 1;
    if (!*at || !strchr("cdeioux", *at))
        return NULL;
    piece->format = (char)(*at == 'i' ? 'd' : *at);
    return at + 1;
}

/* A conversion that is unknown, or has no argument, is printed as it stands: output decides no verdict. */
static void split_format(uw_parser *p, const uw_token *format, uw_action *print) {
    uw_arena *arena = p->cursor.arena;
    uw_text text = {.arena = arena};
    for (const char *at = uw_token_unquote(arena, format); *at;) {
        uw_print_piece piece = {0};
        const char *after = *at == '%' ? read_conversion(at, &piece) : NULL;
        if (after && print->pieces.count < print->arguments.count) {
            piece.text = uw_text_string(&text);
            UW_PUSH(arena, print->pieces, piece);
            text = (uw_text){.arena = arena};
            at = after;
            continue;
        }
        if (after)
            uw_warning(p->cursor.diagnostics, format->at,
                       "this format asks for more values than it is given");
        uw_text_append(&text, at, 1);
        at += at[0] == '%' && at[1] == '%' ? 2 : 1;
    }
    UW_PUSH(arena, print->pieces, (uw_print_piece){.text = uw_text_string(&text)});
}

/* "printf" "(" string { "," value } ")" | "printm" "(" value ")" */
uw_node *uw_parse_printf(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = uw_take(c);
    uw_action print = {.kind = UW_DO_PRINT};
    if (uw_token_is(first, "printm")) {
        UW_PUSH(c->arena, print.arguments, uw_parse_bracketed_value(p));
        UW_PUSH(c->arena, print.pieces, (uw_print_piece){.text = "", .format = 'e'});
    } else {
        uw_expect(c, "(");
        if (uw_peek(c)->kind != UW_TOKEN_STRING)
            uw_expected(c, "a format in double quotes");
        const uw_token *format = uw_take(c);
        if (uw_accept(c, ","))
            uw_parse_arguments(p, &print.arguments);
        else
            uw_expect(c, ")");
        if (!c->lost)
            split_format(p, format, &print);
    }
    UW_EACH (argument, print.arguments)
        uw_require_number(p, *argument);
    uw_flatten_arguments(p, &print.arguments, first->at);
    return uw_action_node(p, first->at, print);
}
