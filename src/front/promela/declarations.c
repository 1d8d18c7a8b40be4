#include "front/promela/parser.h"

enum { MOST_SYMBOLS = 255, LARGEST_CAPACITY = 32767 };

static const char *const modifiers[] = {"hidden", "show", "local", NULL};

static uw_type *add_type(uw_parser *p, const char *name, uint8_t bits, bool is_signed, uw_role role) {
    uw_type *type = uw_scalar_type(p->cursor.arena, name, bits, is_signed);
    type->role = role;
    uw_names_set(p->cursor.arena, &p->types, name, type);
    return type;
}

void uw_add_basic_types(uw_parser *p) {
    p->bit_type = add_type(p, "bit", 1, false, UW_ROLE_NUMBER);
    p->byte_type = add_type(p, "byte", 8, false, UW_ROLE_NUMBER);
    p->bit_element_type = uw_scalar_type(p->cursor.arena, "byte", 8, false);
    p->channel_type = add_type(p, "chan", 8, false, UW_ROLE_CHANNEL);
    p->symbol_type = add_type(p, "mtype", 8, false, UW_ROLE_SYMBOL);
    p->cursor.model->symbols = p->symbol_type;
    uw_names_set(p->cursor.arena, &p->types, "bool", p->bit_type);
    uw_names_set(p->cursor.arena, &p->types, "pid", p->byte_type);
    add_type(p, "short", 16, true, UW_ROLE_NUMBER);
    add_type(p, "int", 32, true, UW_ROLE_NUMBER);
    add_type(p, "unsigned", 31, false, UW_ROLE_NUMBER);
}

uw_position uw_name_position(const uw_token *name) {
    return name->argument ? *name->argument : name->at;
}

uw_variable *uw_find_variable(const uw_parser *p, const char *name) {
    uw_variable *variable = NULL;
    for (const uw_scope *scope = p->scope; scope && !variable; scope = scope->outer)
        variable = uw_names_get(&scope->variables, name);
    return variable;
}

void uw_check_name_is_free(uw_parser *p, const uw_token *name) {
    const uw_variable *variable = uw_find_variable(p, name->text);
    const char *owner = uw_names_get(&p->symbols, name->text)     ? "an mtype value"
                        : uw_names_get(&p->types, name->text)     ? "a type"
                        : uw_names_get(&p->inlines, name->text)   ? "an inline"
                        : uw_names_get(&p->proctypes, name->text) ? "a proctype"
                                                                  : NULL;
    if (variable)
        uw_complain(&p->cursor, uw_name_position(name),
                    "'%s' is already declared, as a %s variable on line %u", name->text,
                    variable->owner ? "local" : "global",
                    (unsigned)uw_position_line(uw_position_shown(variable->at)));
    else if (owner)
        uw_complain(&p->cursor, uw_name_position(name), "'%s' is already the name of %s", name->text, owner);
}

bool uw_sees_declaration(const uw_parser *p) {
    return uw_sees_any(&p->cursor, modifiers) || uw_names_get(&p->types, uw_peek(&p->cursor)->text);
}

/* type = name | "mtype" ":" name */
static uw_type *parse_type(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *name = uw_peek(c);
    uw_type *type = uw_names_get(&p->types, name->text);
    if (!type && name->kind == UW_TOKEN_NAME) {
        uw_suggestion suggestion = {.wanted = name->text};
        uw_suggest_from(&suggestion, &p->types);
        uw_complain(c, name->at, "'%s' is not a type%s", name->text,
                    uw_suggestion_text(c->arena, &suggestion));
    } else if (!type) {
        uw_expected(c, "a type");
    }
    uw_take(c);
    if (type != p->symbol_type || !uw_accept(c, ":"))
        return type ? type : p->byte_type;
    name = uw_expect_name(c, "the name of an mtype", uw_promela_keywords);
    type = uw_names_get(&p->subtypes, name->text);
    if (!type) {
        type = uw_scalar_type(c->arena, uw_format(c->arena, "mtype:%s", name->text), 8, false);
        type->role = UW_ROLE_SYMBOL;
        uw_names_set(c->arena, &p->subtypes, name->text, type);
    }
    return type;
}

/* symbols = [ "=" ] "{" name { "," name } "}"; each list is numbered from its end. */
static void parse_symbols(uw_parser *p, uw_type *type) {
    uw_cursor *c = &p->cursor;
    uw_expr_list added = {0};
    uw_accept(c, "=");
    const uw_token *opener = uw_peek(c);
    uw_expect(c, "{");
    do {
        const uw_token *name = uw_expect_name(c, "a name", uw_promela_keywords);
        uw_check_name_is_free(p, name);
        uw_expr *symbol = uw_expr_constant(c->arena, name->at, 0);
        symbol->name = name->text;
        symbol->type = type;
        if (!c->lost)
            uw_names_set(c->arena, &p->symbols, name->text, symbol);
        UW_PUSH(c->arena, added, symbol);
    } while ((uw_accept(c, ",") || uw_peek(c)->kind == UW_TOKEN_NAME) && !uw_sees(c, "}"));
    while (added.count) {
        uw_expr *symbol = added.items[--added.count];
        UW_PUSH(c->arena, type->symbols, symbol->name);
        symbol->value = type->symbols.count;
    }
    if (type->symbols.count > MOST_SYMBOLS)
        uw_complain(c, opener->at, "an mtype can have at most %d names", MOST_SYMBOLS);
    uw_expect_closer(c, "}", opener);
}

static void add_message_fields(uw_parser *p, uw_channel_type *channel, const uw_type *type) {
    type = type == p->bit_element_type ? p->bit_type : type;
    if (type->kind == UW_TYPE_SCALAR) {
        UW_PUSH(p->cursor.arena, channel->fields,
                (uw_message_field){channel->message_size, type->size, type});
        channel->message_size += type->size;
    }
    for (uint32_t i = 0; i < type->length; i++)
        add_message_fields(p, channel, type->element);
    UW_EACH (field, type->fields)
        add_message_fields(p, channel, (*field)->type);
}

/* channel = "[" constant "]" "of" "{" type { "," type } "}" */
static const uw_channel_type *parse_channel_type(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    uw_channel_type *channel = UW_NEW(c->arena, uw_channel_type);
    const uw_token *first = uw_take(c);
    channel->capacity = (uint32_t)uw_parse_constant(p, "a channel's capacity", 0, LARGEST_CAPACITY);
    uw_expect_closer(c, "]", first);
    uw_expect(c, "of");
    const uw_token *opener = uw_peek(c);
    uw_expect(c, "{");
    do {
        const uw_type *type = parse_type(p);
        if (channel->fields.count + type->leaves > UW_MAX_OPERANDS)
            uw_refuse(c, first->at, "a message can have at most %d fields", UW_MAX_OPERANDS);
        uw_count_leaves(p, first->at, type, 0);
        add_message_fields(p, channel, type);
    } while (uw_accept(c, ","));
    uw_expect_closer(c, "}", opener);
    if (channel->fields.count == 1 &&
        channel->fields.items[0].type == p->bit_type) /* Spin gives a lone bit a byte. */
        channel->fields.items[0].type = p->byte_type;
    c->model->has_rendezvous |= channel->capacity == 0;
    UW_PUSH(c->arena, c->model->channel_types, channel);
    return channel;
}

/* initialiser = channel | "{" value { "," value } "}" | value */
static void parse_initialiser(uw_parser *p, uw_variable *variable) {
    uw_cursor *c = &p->cursor;
    if (uw_sees(c, "[")) {
        variable->channel = parse_channel_type(p);
        if (uw_element_type(variable->type) != p->channel_type)
            uw_complain(c, variable->at, "'%s' is given a channel, so its type must be chan", variable->name);
        return;
    }
    const uw_token *opener = uw_peek(c);
    bool is_list = uw_accept(c, "{");
    do {
        uw_expr *value = uw_parse_value(p);
        uw_forbid_run(p, value);
        uw_require_assignable(p, uw_expr_variable(c->arena, variable->at, variable), value);
        UW_PUSH(c->arena, variable->initial, value);
    } while (is_list && uw_accept(c, ","));
    if (is_list)
        uw_expect_closer(c, "}", opener);
    if (uw_element_type(variable->type)->kind == UW_TYPE_RECORD) {
        uw_warning(c->diagnostics, opener->at,
                   "this is ignored: a structure takes its initial values from its typedef");
        variable->initial.count = 0;
    } else if (is_list && variable->type->kind != UW_TYPE_ARRAY) {
        uw_complain(c, opener->at, "'%s' is not an array, so it takes one value", variable->name);
    }
}

/* declarator = name [ ":" constant | "[" constant "]" ] [ "=" initialiser ] */
static uw_variable parse_declarator(uw_parser *p, const uw_type *type) {
    uw_cursor *c = &p->cursor;
    const uw_token *name = uw_expect_name(c, "a name to declare", uw_promela_keywords);
    if (strcmp(type->name, "unsigned") == 0) {
        if (!uw_accept(c, ":"))
            uw_expected(c, "':' and a number of bits, as in 'unsigned x : 3'");
        type = uw_scalar_type(c->arena, "unsigned", (uint8_t)uw_parse_constant(p, "a width", 1, 31), false);
    } else if (uw_accept_on_line(p, "[")) {
        int64_t length = uw_parse_constant(p, "an array's size", 1, INT32_MAX);
        uw_expect(c, "]");
        type = uw_array_type(c->arena, type == p->bit_type ? p->bit_element_type : type, length);
        if (!type)
            uw_refuse(c, name->at, "'%s' is larger than %d MB", name->text, UW_MAX_DATA_SIZE >> 20);
    }
    uw_variable variable = {.name = name->text, .at = name->at, .type = type};
    if (uw_accept(c, "="))
        parse_initialiser(p, &variable);
    return variable;
}

static uw_variable *declare(uw_parser *p, const uw_token *name, uw_variable parsed) {
    uw_cursor *c = &p->cursor;
    uw_check_name_is_free(p, name);
    uw_variable *variable = uw_model_add_variable(c->model, p->proctype ? p->proctype->unit : NULL,
                                                  parsed.name, parsed.at, parsed.type);
    variable->initial = parsed.initial;
    variable->channel = parsed.channel;
    if (*variable->name)
        uw_names_set(c->arena, &p->scope->variables, variable->name, variable);
    if (p->proctype) {
        bool repeats = uw_names_get(&p->proctype->locals, variable->name);
        uw_names_set(c->arena, repeats ? &p->proctype->repeated_locals : &p->proctype->locals, variable->name,
                     variable);
    }
    return variable;
}

/* A declaration after the first statement is a step, which sets the variable each time it is passed. */
static void initialise_by_step(uw_parser *p, uw_node *node) {
    uw_cursor *c = &p->cursor;
    uw_variable *variable = node->variable;
    if (variable->channel || variable->initial.count > 1)
        uw_complain(c, variable->at, "a %s must be declared before the first statement of its proctype",
                    variable->channel ? "new channel" : "list of initial values");
    uw_expr *zero = uw_expr_constant(c->arena, variable->at, 0);
    node->action = (uw_action){.kind = UW_DO_EVALUATE, .value = zero};
    if (uw_element_type(variable->type)->kind == UW_TYPE_SCALAR)
        node->action = (uw_action){.kind = UW_DO_ASSIGN,
                                   .target = uw_expr_variable(c->arena, variable->at, variable),
                                   .value = variable->initial.count ? variable->initial.items[0] : zero};
    variable->initial.count = 0;
}

/* declaration = [ modifier ] type ( symbols | declarator { "," declarator } ) */
void uw_parse_declaration(uw_parser *p, uw_node *sequence) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = uw_peek(c);
    bool hidden = uw_sees_any(c, modifiers) && uw_token_is(uw_take(c), "hidden");
    uw_type *type = parse_type(p);
    if (type->role == UW_ROLE_SYMBOL && (uw_sees(c, "=") || uw_sees(c, "{"))) {
        parse_symbols(p, type);
        uw_add_item(p, UW_ITEM_SYMBOLS, (uw_phrase){first, c->at});
        return;
    }
    uw_phrase type_words = {first, c->at};
    if (hidden && (sequence || type == p->bit_type))
        uw_complain(c, first->at, "%s cannot be hidden", sequence ? "a local variable" : "a bit or bool");
    do {
        const uw_token *name = uw_peek(c);
        uw_variable *variable = declare(p, name, parse_declarator(p, type));
        variable->hidden = hidden;
        uw_count_made(c, variable->at, variable->type->defaults_size, "the structures' initial values");
        if (!sequence) {
            uw_item *item = uw_add_item(p, UW_ITEM_GLOBAL, (uw_phrase){name, c->at});
            item->spelling.type = type_words;
            item->variable = variable;
            continue;
        }
        uw_node *node = uw_node_new(c->arena, UW_NODE_DECLARATION, variable->at);
        node->variable = variable;
        uw_spell_with_mentions(p, node, name)->type = type_words;
        if (p->past_declarations)
            initialise_by_step(p, node);
        UW_PUSH(c->arena, sequence->children, uw_finish_node(c, node, first));
        first = uw_peek_ahead(c, 1);
    } while (uw_accept(c, ","));
}

static void add_field(uw_parser *p, uw_type *record, uw_variable parsed) {
    uw_cursor *c = &p->cursor;
    if (uw_names_get(&record->fields_by_name, parsed.name))
        uw_complain(c, parsed.at, "'%s' already has a field '%s'", record->name, parsed.name);
    if (record->size + parsed.type->size > UW_MAX_DATA_SIZE)
        uw_refuse(c, parsed.at, "'%s' is larger than %d MB", record->name, UW_MAX_DATA_SIZE >> 20);
    uw_variable *field = UW_NEW(c->arena, uw_variable);
    *field = parsed;
    field->offset = record->size;
    record->size += field->type->size;
    record->leaves += field->type->leaves;
    record->has_defaults |= field->initial.count || field->channel || field->type->has_defaults;
    if (uw_element_type(field->type)->depth >= record->depth)
        record->depth = uw_element_type(field->type)->depth + 1;
    if (record->depth > UW_MAX_NESTING)
        uw_refuse(c, parsed.at, "structures are nested more than %d deep", UW_MAX_NESTING);
    UW_PUSH(c->arena, record->fields, field);
    uw_names_set(c->arena, &record->fields_by_name, field->name, field);
}

/* Each field of each element is looked at, and each initial value is compiled for it. */
static uint64_t size_of_defaults(const uw_type *record) {
    uint64_t size = 0;
    UW_EACH (field, record->fields) {
        size += 1 + (*field)->type->defaults_size;
        UW_EACH (value, (*field)->initial)
            size += uw_expr_size(*value);
        size = size > UW_MAX_TOKENS ? UW_MAX_TOKENS + 1 : size;
    }
    return record->has_defaults ? size : 0;
}

/* typedef = "typedef" name "{" type declarator { "," declarator } { ";" ... } "}" */
void uw_parse_typedef(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = uw_take(c);
    const uw_token *name = uw_expect_name(c, "a name for the type", uw_promela_keywords);
    uw_check_name_is_free(p, name);
    uw_type *record = UW_NEW(c->arena, uw_type);
    *record = (uw_type){.kind = UW_TYPE_RECORD, .name = name->text};
    const uw_token *opener = uw_peek(c);
    uw_expect(c, "{");
    p->lines_separate = true;
    do {
        if (uw_sees_any(c, modifiers))
            uw_take(c);
        const uw_type *type = parse_type(p);
        do
            add_field(p, record, parse_declarator(p, type));
        while (uw_accept(c, ",") && !uw_sees_declaration(p));
        while (uw_accept(c, ";"))
            continue;
    } while (uw_peek(c)->kind == UW_TOKEN_NAME);
    p->lines_separate = false;
    uw_expect_closer(c, "}", opener);
    record->defaults_size = size_of_defaults(record);
    uw_add_item(p, UW_ITEM_TYPEDEF, (uw_phrase){first, c->at});
    if (*record->name)
        uw_names_set(c->arena, &p->types, record->name, record);
}

/* parameters = "(" [ type declarator { "," declarator } { ";" ... } ] ")" */
void uw_parse_parameters(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    uw_unit *unit = p->proctype->unit;
    const uw_token *opener = uw_peek(c);
    uw_expect(c, "(");
    while (uw_peek(c)->kind == UW_TOKEN_NAME) {
        if (uw_sees(c, "show") || uw_sees(c, "local"))
            uw_take(c);
        const uw_type *type = parse_type(p);
        do {
            const uw_token *name = uw_peek(c);
            uw_variable *parameter = declare(p, name, parse_declarator(p, type));
            parameter->is_parameter = true;
            if (parameter->initial.count || parameter->channel)
                uw_complain(c, name->at, "a parameter cannot have an initial value");
            if (parameter->type->kind == UW_TYPE_ARRAY)
                uw_complain(c, name->at, "a parameter cannot be an array; wrap it in a typedef");
            if (unit->parameters.count + parameter->type->leaves > UW_MAX_OPERANDS)
                uw_refuse(c, name->at, "a proctype can take at most %d values", UW_MAX_OPERANDS);
            uw_count_leaves(p, name->at, parameter->type, 1);
            UW_PUSH(c->arena, p->proctype->parameters, parameter);
            uw_expr_flatten(c->arena, uw_expr_variable(c->arena, name->at, parameter), &unit->parameters);
        } while (uw_accept(c, ",") && !uw_sees_declaration(p));
        if (uw_sees_declaration(p))
            uw_complain(c, c->at->at, "put ';' before a parameter's type, as in (byte a, b; chan c)");
        else if (!uw_accept(c, ";"))
            break;
    }
    uw_expect_closer(c, ")", opener);
}
