/* Property: a printed model loads again with the same graphs, and is then printed unchanged. */
#include "support.h"

#include <glob.h>
#include <string.h>

#include "front/print.h"

static const char *print(uw_arena *arena, const uw_model *model, uw_print_hooks hooks) {
    uw_text text = {.arena = arena};
    uw_print_promela(&text, model, &hooks);
    return uw_text_string(&text);
}

static void expect_same_expression(const uw_expr *a, const uw_expr *b) {
    assert_int_equal(!a, !b);
    if (!a || !b)
        return;
    assert_int_equal(a->kind, b->kind);
    assert_int_equal(a->value, b->value);
    if (a->kind == UW_EXPR_VARIABLE)
        assert_int_equal(a->variable->id, b->variable->id);
    expect_same_expression(a->left, b->left);
    expect_same_expression(a->right, b->right);
}

static void expect_same_graphs(const uw_model *a, const uw_model *b) {
    assert_int_equal(a->points.count, b->points.count);
    assert_int_equal(a->edges.count, b->edges.count);
    assert_int_equal(a->variables.count, b->variables.count);
    assert_int_equal(a->properties.count, b->properties.count);
    for (uint32_t i = 0; i < a->edges.count; i++) {
        const uw_edge *one = a->edges.items[i];
        const uw_edge *other = b->edges.items[i];
        assert_int_equal(one->target ? one->target->id + 1 : 0, other->target ? other->target->id + 1 : 0);
        assert_int_equal(one->keeps_control, other->keeps_control);
        expect_same_expression(one->guard, other->guard);
        expect_same_expression(uw_edge_action(one)->target, uw_edge_action(other)->target);
        expect_same_expression(uw_edge_action(one)->value, uw_edge_action(other)->value);
    }
}

static void every_case_survives_printing(void **state) {
    (void)state;
    glob_t found;
    unsigned printed = 0;
    assert_int_equal(glob(PROJECT_ROOT "/tests/cases/*/*.pml", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        uw_diagnostics *diagnostics = uw_diagnostics_new();
        uw_model *model = uw_model_load(found.gl_pathv[i], NULL, diagnostics);
        uw_diagnostics_free(diagnostics);
        if (!model)
            continue;
        uw_arena arena = {0};
        const char *text = print(&arena, model, (uw_print_hooks){0});
        uw_model *again = load_text("printed.pml", text);
        expect_same_graphs(model, again);
        assert_string_equal(print(&arena, again, (uw_print_hooks){0}), text);
        uw_model_free(again);
        uw_model_free(model);
        uw_arena_free(&arena);
        printed++;
    }
    globfree(&found);
    assert_true(printed > 100);
}

static void expect_printed(const char *source, uw_print_hooks hooks, const char *wanted) {
    uw_arena arena = {0};
    uw_model *model = load_text("model.pml", source);
    assert_string_equal(print(&arena, model, hooks), wanted);
    uw_model_free(model);
    uw_arena_free(&arena);
}

static void macros_keep_their_names_where_that_is_safe(void **state) {
    (void)state;
    expect_printed("#define N 2\n#define LESS -1\n#define twice(v) v+v\nint a[N], b;\n"
                   "init { b = 3-twice(LESS)\n#undef N\n#define N 3\n; b = N }",
                   (uw_print_hooks){0}, "#define N 3\n\nint a[2], b;\n\ninit { b = 3- -1+-1; b = N }\n");
}

static const char *remark_on_second(void *context, const uw_node *statement) {
    unsigned *seen = context;
    return statement->kind == UW_NODE_ACTION && ++*seen == 2 ? " /* second */" : NULL;
}

static bool keeps_no_global(void *context, const uw_variable *global) {
    (void)context;
    (void)global;
    return false;
}

static void calls_share_an_inline_only_if_they_are_printed_alike(void **state) {
    (void)state;
    unsigned seen = 0;
    expect_printed(
        "byte size = 2, unused, x[size], y;\ninline up(v) { v++ }\ninit { up(x[0]); up(y); up(y) }",
        (uw_print_hooks){.after = remark_on_second, .keeps_global = keeps_no_global, .context = &seen},
        "byte size = 2, x[size], y;\n\ninline up(v) { v++ }\n\ninline up_2(v) { v++ /* second */ }\n\n"
        "init { up(x[0]); up_2(y); up(y) }\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_case_survives_printing),
        cmocka_unit_test(macros_keep_their_names_where_that_is_safe),
        cmocka_unit_test(calls_share_an_inline_only_if_they_are_printed_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
