/* Their names are short, so that a fuzzer can guess them. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

const fuzz_subject fuzz_subjects[FUZZ_SUBJECT_COUNT] = {
    {"m.pml", "#define N 2\n"
              "#define ok(i) (a[i] < N)\n"
              "mtype = { M, K }; typedef R { bit f; short g[N] };\n"
              "chan c = [1] of { mtype, byte }; chan d = [0] of { bit };\n"
              "byte x, a[N]; bool p, q; R r;\n"
              "inline put(v) {\n"
              "  c!M(v); a[v]++\n"
              "}\n"
              "proctype B(byte y) {\n"
              "  c?M(y);\n"
              "L: atomic { r.g[y] = -1; q = !q };\n"
              "  d!1; printf(\"y %d\\n\", y)\n"
              "}\n"
              "active proctype A() {\n"
              "  byte i; run B(0);\n"
              "  select (i : 0 .. 1); put(i);\n"
              "  d?r.f;\n"
              "E: do :: p = !p :: x < N -> x++ :: q -> break od;\n"
              "  assert(x != 1)\n"
              "}\n"},
    {"m.par", "array a[2] = {1, 2}; queue q = {1}; semaphore s = 1;\n"
              "begin var y = 1;\n"
              "  proc f(i) is\n"
              "    if i > 0 then call f(i - 1) else p = choose(0, 1) end;\n"
              "    a[i] = y\n"
              "  end;\n"
              "  par { call f(1); q.add(p) } {\n"
              "    lock s; x = x + 1; unlock s;\n"
              "    par-for (i in q) { atomic { y = i; print \"y\", y } }\n"
              "  }\n"
              "end;\n"
              "nondet-for (i in 0..1) { x = x + i };\n"
              "while x < 3 do x = x + 1 end;\n"
              "assert a[0] == 1\n"},
    {"m.pv", "#sem s 2\nPs.Pa.Pb.Vb.Va.Vs |\nPb.Pa.Va.Vb |\nPs.Vs\n"},
    {"l.pml", "bool p, q; byte x;\n"
              "active proctype A() {\n"
              "L: do :: p = true; q; p = false od\n"
              "}\n"
              "active proctype B() {\n"
              "  do :: q = p :: x = 1 - x od\n"
              "}\n"
              "ltl s { [] (p -> <> q) }\n"}};

const uw_model *fuzz_subject_model(size_t index) {
    static uw_model *models[FUZZ_SUBJECT_COUNT];
    if (!models[index]) {
        const fuzz_subject *subject = &fuzz_subjects[index];
        uw_diagnostics *diagnostics = uw_diagnostics_new();
        models[index] =
            uw_model_load_text(subject->name, subject->text, strlen(subject->text), NULL, diagnostics);
        REQUIRE(fuzz_conclude(diagnostics, models[index]));
    }
    return models[index];
}

static void write_edited(uw_arena *arena, const char *name, const char *text, const char *old,
                         const char *new) {
    const char *at = strstr(text, old);
    REQUIRE(at);
    text = uw_format(arena, "%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
    fuzz_write(name, text, strlen(text));
}

static void write_trail(uw_arena *arena) {
    static char *file;
    static size_t size;
    if (file) {
        fuzz_write("t.uwt", file, size);
        return;
    }
    uw_diagnostics *diagnostics = uw_diagnostics_new();
    uw_run_result *run = uw_run(fuzz_subject_model(1), &(uw_run_options){.keep_trail = true}, diagnostics);
    REQUIRE(fuzz_conclude(diagnostics, run && uw_trail_write(run->trail, "t.uwt", diagnostics)));
    uw_run_result_free(run);
    uw_text text = fuzz_read(arena, "t.uwt");
    size = text.size;
    REQUIRE(file = malloc(size));
    memcpy(file, text.bytes, size);
}

void fuzz_write_subjects(uw_arena *arena) {
    for (const fuzz_subject *s = fuzz_subjects; s < fuzz_subjects + FUZZ_SUBJECT_COUNT; s++)
        fuzz_write(s->name, s->text, strlen(s->text));
    write_edited(arena, "e.pml", fuzz_subjects[0].text, "c?M(y);", "p = 1;\n  c?M(y);");
    write_edited(arena, "e.par", fuzz_subjects[1].text, "lock s; x = x + 1; unlock s;", "x = x + 2;");
    write_trail(arena);
}
