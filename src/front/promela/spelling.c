/* What the parser keeps of the user's words, so that the printer can say them again. */
#include "front/promela/parser.h"

uw_spelling *uw_spell(uw_parser *p, const uw_token *first) {
    uw_spelling *spelling = UW_NEW(p->cursor.arena, uw_spelling);
    spelling->words = (uw_phrase){first, p->cursor.at};
    return spelling;
}

uw_spelling *uw_spell_with_mentions(uw_parser *p, uw_node *node, const uw_token *first) {
    uw_spelling *spelling = uw_spell(p, first);
    node->spelling = spelling;
    for (const uw_token *token = first; !p->cursor.lost && token < p->cursor.at; token++) {
        bool is_variable = token->kind == UW_TOKEN_NAME && !uw_token_is(token - 1, ".");
        uw_variable *variable = is_variable ? uw_find_variable(p, token->text) : NULL;
        if (variable && variable->owner && variable != node->variable)
            UW_PUSH(p->cursor.arena, node->mentions, variable);
    }
    return spelling;
}

uw_item *uw_add_item(uw_parser *p, uw_item_kind kind, uw_phrase words) {
    UW_PUSH(p->cursor.arena, p->items, (uw_item){.kind = kind, .spelling.words = words});
    return &p->items.items[p->items.count - 1];
}
