/* An automaton, for Graphviz and for other analysers. */
#include "base/markup.h"
#include "traces/graph.h"

enum { LONGEST_DOT_TEXT = 48, WIDEST_DOT_LINE = 40, MOST_DOT_LETTERS = 40 };

/* ---- Graphviz ---- */

static void put_dot_label(uw_text *text, const uw_arrow *arrow) {
    size_t width = 0;
    for (size_t i = 0; i < arrow->letter_count && i < MOST_DOT_LETTERS; i++) {
        const uw_letter *letter = arrow->letters[i];
        const char *shown = uw_shorten(text->arena, letter->text, LONGEST_DOT_TEXT);
        if (i == 0 || strcmp(letter->thread, arrow->letters[i - 1]->thread) != 0 || width > WIDEST_DOT_LINE) {
            uw_text_add(text, i ? "<br align=\"left\"/> <b>" : " <b>");
            uw_put_xml(text, letter->thread);
            uw_text_add(text, "</b>&#160; ");
            width = 0;
        }
        bool is_choice = letter->deed >= UW_DOES_BRANCH;
        uw_text_add(text, width ? "; " : "");
        uw_text_add(text, is_choice ? "<font color=\"#6b7280\">" : "");
        uw_put_xml(text, shown);
        uw_text_add(text, is_choice ? "</font>" : "");
        width += strlen(shown) + 2;
    }
    if (arrow->letter_count > MOST_DOT_LETTERS)
        uw_put(text, "<br align=\"left\"/> and %zu more", arrow->letter_count - MOST_DOT_LETTERS);
    uw_text_add(text, " <br align=\"left\"/>");
}

void uw_write_dot(uw_text *text, const uw_class_automaton *automaton) {
    uw_text_add(text, "digraph classes {\n"
                      "  node [shape=circle, fontname=\"Helvetica\", fontsize=12];\n"
                      "  edge [fontname=\"Helvetica\", fontsize=11];\n"
                      "  start [shape=point];\n"
                      "  start -> 0;\n");
    for (uint32_t i = 0; i < automaton->state_count; i++) {
        uw_verdict ending = automaton->states[i];
        if (ending == UW_OK)
            uw_put(text, "  %u [shape=doublecircle];\n", i);
        else if (ending != UW_INCOMPLETE)
            uw_put(text, "  %u [shape=octagon, style=filled, fillcolor=\"#fbd5d0\", label=\"%u\\n%s\"];\n", i,
                   i, uw_verdict_name(ending));
    }
    for (const uw_arrow *arrow = automaton->arrows;
         arrow && arrow < automaton->arrows + automaton->arrow_count; arrow++) {
        uw_put(text, "  %u -> %u [label=<", arrow->from, arrow->to);
        put_dot_label(text, arrow);
        uw_text_add(text, ">];\n");
    }
    uw_text_add(text, "}\n");
}

/* ---- Programs ---- */

typedef struct {
    const char *prelude, *opening, *closing;
    const char *choice, *end_of_choice, *end, *deadlock;
} dialect;

static const dialect promela = {"inline take(held, capacity) { assert(held < capacity); held++ }\n"
                                "inline give(held) { assert(held > 0); held-- }\n"
                                "inline decide() { decided = !decided }\n\n"
                                "bit decided;\n",
                                "active proctype reduced() {\n",
                                "done:\n    skip\n}\n",
                                "    if\n",
                                "    fi;\n",
                                "    goto done;\n",
                                "    false; // a deadlock\n"};

static const dialect c = {"#include <assert.h>\n\n"
                          "extern int __VERIFIER_nondet_int(void);\n\n"
                          "#define take(held, capacity) (assert((held) < (capacity)), (held)++)\n"
                          "#define give(held) (assert((held) > 0), (held)--)\n"
                          "#define decide() ((void)0)\n\n",
                          "int main(void) {\n    goto s0;\n",
                          "}\n",
                          "    switch (__VERIFIER_nondet_int()) {\n",
                          "    }\n",
                          "    return 0;\n",
                          "    assert(!\"deadlock\");\n    return 1;\n"};

/* A skeleton's names and steps have only letters, digits and its own operators, so they need no escaping. */
static void put_statement(uw_text *text, const uw_letter *letter) {
    uw_text_add(text, letter->deed == UW_DOES_TAKE   ? "        take(held_"
                      : letter->deed == UW_DOES_GIVE ? "        give(held_"
                                                     : "        decide(");
    uw_text_add(text, letter->resource ? letter->resource : "");
    if (letter->deed == UW_DOES_TAKE) {
        uw_text_add(text, ", CAPACITY_");
        uw_text_add(text, letter->resource);
    }
    uw_text_add(text, "); // ");
    uw_text_add(text, letter->thread);
    uw_put(text, " at %u:%u: ", letter->line, letter->column);
    uw_text_add(text, letter->text);
    uw_text_add(text, "\n");
}

void uw_write_program(uw_text *text, const uw_class_automaton *automaton, const uw_model *model, bool in_c) {
    const dialect *d = in_c ? &c : &promela;
    uw_text_add(text,
                "// One thread, with a path for each class of the schedules of a concurrent program.\n\n");
    uw_text_add(text, d->prelude);
    UW_EACH (lock, model->globals)
        uw_text_add(text, uw_format(text->arena, "#define CAPACITY_%s %d\nint held_%s;\n", (*lock)->name,
                                    (int)(*lock)->capacity, (*lock)->name));
    uw_put(text, "\n%s", d->opening);
    size_t next = 0;
    for (uint32_t state = 0; state < automaton->state_count; state++) {
        uw_verdict ending = automaton->states[state];
        uw_put(text, "s%u:\n%s", state,
               ending == UW_INCOMPLETE ? d->choice
               : ending == UW_OK       ? d->end
                                       : d->deadlock);
        for (unsigned way = 0; next < automaton->arrow_count && automaton->arrows[next].from == state;
             way++) {
            const uw_arrow *arrow = &automaton->arrows[next++];
            if (in_c && way)
                uw_put(text, "    case %u:\n", way);
            else
                uw_text_add(text, in_c ? "    default:\n" : "    ::\n");
            for (size_t i = 0; i < arrow->letter_count; i++)
                put_statement(text, arrow->letters[i]);
            uw_put(text, "        goto s%u;\n", arrow->to);
        }
        uw_text_add(text, ending == UW_INCOMPLETE ? d->end_of_choice : "");
    }
    uw_text_add(text, d->closing);
}
