/* Both generators expand a grammar. In a rule, $X stands for another rule or for one of the cases of
 * `expand`. */
#include "sliceable.h"

#include <string.h>

#include "base/random.h"

enum {
    RENDEZVOUS = 1,
    BUFFERS = 2,
    ATOMIC = 4,
    GOTO = 8,
    UNLESS = 16,
    TIMEOUT = 32,
    RUN = 64,
    REMOTE = 128,
    D_STEP = 256,
    RARE = 512,
    PASSING = 1024,
    RECORDS = 2048,
    FEATURES = 4096
};

typedef enum { ANYWHERE, SHALLOW, IN_LOOP, IN_PROCESS, FORKS } setting;

typedef struct {
    char name;
    unsigned weight, features;
    setting needs;
    const char *text;
} rule;

/* s: signal, n: noise, c: a condition, A: a statement that cannot block, T: any statement, S: a sequence */
static const rule promela[] = {
    {'s', 3, 0, ANYWHERE, "a"},
    {'s', 3, 0, ANYWHERE, "b"},
    {'s', 1, 0, ANYWHERE, "l"},
    {'s', 1, RECORDS, ANYWHERE, "r[$i].f"},
    {'n', 3, 0, ANYWHERE, "n"},
    {'n', 3, 0, ANYWHERE, "m"},
    {'n', 2, 0, ANYWHERE, "k"},
    {'n', 1, RECORDS, ANYWHERE, "r[$i].g"},
    {'i', 2, 0, ANYWHERE, "0"},
    {'i', 2, 0, ANYWHERE, "1"},
    {'i', 1, 0, ANYWHERE, "k % 2"},
    {'v', 4, 0, ANYWHERE, "$0"},
    {'v', 2, 0, ANYWHERE, "($s + 1) % 3"},
    {'v', 1, RUN, ANYWHERE, "_pid % 3"},
    {'c', 4, 0, ANYWHERE, "$s == $0"},
    {'c', 4, 0, ANYWHERE, "$s != $0"},
    {'c', 3, 0, ANYWHERE, "$n != $0"},
    {'c', 2, 0, ANYWHERE, "$n == $0"},
    {'c', 2, TIMEOUT, ANYWHERE, "timeout"},
    {'c', 1, RUN, ANYWHERE, "_nr_pr < 3"},
    {'c', 1, BUFFERS, ANYWHERE, "len($q) == 0"},
    {'c', 1, BUFFERS, ANYWHERE, "$q?[$0, _]"},
    {'c', 3, REMOTE, IN_PROCESS, "P0@here"},
    {'c', 2, REMOTE, IN_PROCESS, "!P0@here"},
    {'c', 1, REMOTE | RARE, IN_PROCESS, "P0:l == $0"},
    {'c', 1, RARE | UNLESS, ANYWHERE, "_last == $0"},
    {'q', 2, 0, ANYWHERE, "q[0]"},
    {'q', 1, 0, ANYWHERE, "q[1]"},
    {'q', 2, PASSING, ANYWHERE, "c"},
    {'A', 6, 0, ANYWHERE, "$s = $v"},
    {'A', 6, 0, ANYWHERE, "$n = ($n + 1) % 3"},
    {'A', 1, 0, ANYWHERE, "$n = $s"},
    {'A', 1, 0, ANYWHERE, "skip"},
    {'A', 1, 0, ANYWHERE, "printf(\"%d\", $n)"},
    {'A', 2, 0, ANYWHERE, "assert($P)"},
    {'A', 1, 0, ANYWHERE, "bump($s, $n)"},
    {'A', 1, PASSING, ANYWHERE, "c = $q"},
    {'A', 1, RARE | GOTO, ANYWHERE, "_priority = 1 + $i"},
    {'G', 5, 0, ANYWHERE, "$c"},
    {'G', 2, 0, ANYWHERE, "$A"},
    {'G', 2, BUFFERS, ANYWHERE, "$q!$v, $n"},
    {'G', 1, BUFFERS, ANYWHERE, "$q?$s, $n"},
    {'G', 1, BUFFERS, ANYWHERE, "$q?$0, $n"},
    {'G', 1, BUFFERS | RARE, ANYWHERE, "$q!!$n, $v"},
    {'G', 1, BUFFERS | RARE, ANYWHERE, "$q?\?$n, $s"},
    {'G', 3, RENDEZVOUS, ANYWHERE, "z!$v"},
    {'G', 3, RENDEZVOUS, ANYWHERE, "z?$s"},
    {'G', 1, BUFFERS | PASSING, ANYWHERE, "post!$q"},
    {'G', 1, BUFFERS | PASSING, ANYWHERE, "post!own"},
    {'G', 2, BUFFERS | PASSING, ANYWHERE, "post?c"},
    {'G', 1, BUFFERS | PASSING, ANYWHERE, "own?$s, _"},
    {'T', 30, 0, ANYWHERE, "$A"},
    {'T', 8, 0, ANYWHERE, "$G"},
    {'T', 3, 0, SHALLOW, "if\n:: $G; $S\n:: $G; $S\nfi"},
    {'T', 4, 0, SHALLOW, "if\n:: $G; $S\n:: else; $S\nfi"},
    {'T', 1, 0, SHALLOW, "if\n:: if\n:: $G\n:: $G; $T\nfi\n:: $A\nfi"},
    {'T', 2, 0, SHALLOW, "do\n:: $G; $L\n:: $G; $L\n:: $G; break\nod"},
    {'T', 1, 0, SHALLOW, "do\n:: $G; $L\n:: else; break\nod"},
    {'T', 1, 0, SHALLOW, "do\n:: $G\n:: $G; $L\nod"},
    {'T', 1, 0, SHALLOW, "for (k : 0 .. 1) {\n$L\n}"},
    {'T', 1, 0, SHALLOW, "do\n:: k < 2; $L; k++\n:: k >= 2; break\nod; k = k % 3"},
    {'T', 1, 0, ANYWHERE, "select (k : 0 .. (2))"},
    {'T', 1, 0, ANYWHERE, "$n = 1; byte $D = $v; l = $E; byte $D = $s; $s = $E"},
    {'T', 1, 0, ANYWHERE, "$n = 1; byte $D = $0; byte $D = $s; $s = ($E + $e) % 3"},
    {'T', 2, 0, IN_LOOP, "if\n:: $c; break\n:: else\nfi"},
    {'T', 8, ATOMIC, SHALLOW, "atomic {\n$G; $S\n}"},
    {'T', 4, ATOMIC, SHALLOW, "atomic {\n$s = $v; $S; $s = $v\n}"},
    {'T', 4, ATOMIC | RENDEZVOUS, ANYWHERE, "atomic {\n$G; $A; if\n:: z?$s\n:: $G\nfi; $A\n}"},
    {'T', 2, ATOMIC | RENDEZVOUS, ANYWHERE, "if\n:: z!$v\n:: else; $A\nfi"},
    {'T', 3, D_STEP, ANYWHERE, "skip; d_step {\n$c; $A; $A\n}"},
    {'T', 2, D_STEP, ANYWHERE, "$A; d_step {\nif\n:: $c; $A\n:: $A\nfi; $A\n}"},
    {'T', 4, UNLESS, SHALLOW, "{\n$S\n} unless {\n$G; $S\n}"},
    {'T', 5, GOTO, ANYWHERE, "$: $A"},
    {'T', 4, GOTO, ANYWHERE, "if\n:: $G; goto $J\n:: else\nfi"},
    {'T', 1, GOTO, ANYWHERE, "$A; goto $J"},
    {'T', 3, RUN, FORKS, "if\n:: born < 2; born++; run Worker($v, $n, q[$i])\n:: else\nfi"},
    {'T', 1, RARE, ANYWHERE, "skip; $M: $A"},
    {'V', 1, 0, ANYWHERE, "byte l, k; chan c = q[0]; chan own = [1] of { byte, byte };\n"},
    {'H', 12, 0, ANYWHERE, "active proctype P$U() "},
    {'H', 2, 0, ANYWHERE, "active [2] proctype P$U() "},
    {'H', 3, RARE, ANYWHERE, "active proctype P$U() provided (a != $0 || n == 0) "},
    {'O', 2, 0, ANYWHERE, ""},
    {'O', 1, 0, ANYWHERE, "active proctype Observer() {\nassert($P)\n}\n"},
    {'X', 2, 0, ANYWHERE, ""},
    {'X', 1, 0, ANYWHERE, "$H{\n$V$B\n}\n"},
    {'R', 1, 0, ANYWHERE,
     "typedef R { byte f; byte g }\nR r[2];\nbyte a, b, n, m, born;\nchan q[2] = [1] of { byte, byte };\n"
     "chan z = [0] of { byte };\nchan post = [1] of { chan };\n"
     "inline bump(x, y) {\nx = (x + 1) % 3;\ny = (y + 1) % 3\n}\n"
     "$H{\n$V$B\n}\n$H{\n$V$B\n}\n$X$O"
     "proctype Worker(byte l, k; chan c) {\nchan own = [1] of { byte, byte };\n$W\n}\n"},
    {0}};

static const rule par[] = {{'s', 3, 0, ANYWHERE, "a"},
                           {'s', 3, 0, ANYWHERE, "b"},
                           {'s', 2, 0, ANYWHERE, "l"},
                           {'s', 1, RECORDS, ANYWHERE, "r[$i]"},
                           {'n', 3, 0, ANYWHERE, "n"},
                           {'n', 3, 0, ANYWHERE, "m"},
                           {'n', 2, 0, ANYWHERE, "k"},
                           {'i', 2, 0, ANYWHERE, "0"},
                           {'i', 2, 0, ANYWHERE, "1"},
                           {'i', 1, 0, ANYWHERE, "k % 2"},
                           {'v', 4, 0, ANYWHERE, "$0"},
                           {'v', 3, 0, ANYWHERE, "($s + 1) % 3"},
                           {'c', 3, 0, ANYWHERE, "$s == $0"},
                           {'c', 3, 0, ANYWHERE, "$s != $0"},
                           {'c', 3, 0, ANYWHERE, "$n != $0"},
                           {'c', 1, BUFFERS, ANYWHERE, "len(q) == 0"},
                           {'A', 6, 0, ANYWHERE, "$s = $v"},
                           {'A', 6, 0, ANYWHERE, "$n = ($n + 1) % 3"},
                           {'A', 1, 0, ANYWHERE, "$s = choose(0, 1)"},
                           {'A', 1, 0, ANYWHERE, "$n = choose(0, 1)"},
                           {'A', 1, 0, ANYWHERE, "print $n"},
                           {'A', 2, 0, ANYWHERE, "assert $P"},
                           {'T', 24, 0, ANYWHERE, "$A"},
                           {'T', 2, 0, ANYWHERE, "await $c"},
                           {'T', 4, 0, SHALLOW, "if $c then\n$S\nelse\n$S\nend"},
                           {'T', 2, 0, SHALLOW, "if $c then\n$S\nend"},
                           {'T', 1, 0, SHALLOW, "while $c do\n$S\nend"},
                           {'T', 1, 0, SHALLOW, "while k < 2 do\n$S;\nk = k + 1\nend; k = k % 3"},
                           {'T', 1, 0, SHALLOW, "for (l in 0..1) {\n$L\n}"},
                           {'T', 1, UNLESS, SHALLOW, "nondet-for (l in 0..1) {\n$L\n}"},
                           {'T', 1, BUFFERS, SHALLOW, "for (l in q) {\n$L\n}"},
                           {'T', 1, BUFFERS, SHALLOW, "nondet-for (k in q) {\n$L\n}"},
                           {'T', 2, BUFFERS, ANYWHERE, "if born < 2 then\nborn = born + 1; q.add($v)\nend"},
                           {'T', 3, 0, IN_LOOP, "if $c then\ncontinue\nend"},
                           {'T', 2, 0, SHALLOW, "begin\nvar l = $v;\n$S\nend"},
                           {'T', 4, ATOMIC, ANYWHERE, "atomic {\n$s = $v; $A; $A\n}"},
                           {'T', 2, ATOMIC, ANYWHERE, "atomic {\n$A; await $c; $A\n}"},
                           {'T', 1, ATOMIC, ANYWHERE, "atomic {\n$A; call leaf; $A\n}"},
                           {'T', 2, RENDEZVOUS, SHALLOW, "lock mutex;\n$A;\nunlock mutex"},
                           {'T', 3, 0, ANYWHERE, "call leaf"},
                           {'T', 3, RUN, FORKS, "call work($v, $n)"},
                           {'T', 2, RUN | RARE, FORKS, "call down(1)"},
                           {'T', 1, PASSING, FORKS, "par-for (l in 0..1) {\n$A; $A\n}"},
                           {'T', 1, PASSING | BUFFERS, FORKS, "par-for (l in q) {\n$A; $A\n}"},
                           {'T', 1, GOTO, FORKS, "par {\n$A\n} {\n$A; $A\n}"},
                           {'F', 3, 0, ANYWHERE, "$A"},
                           {'F', 1, 0, ANYWHERE, "await $c"},
                           {'F', 1, 0, ANYWHERE, "while $c do\n$A\nend"},
                           {'R', 1, 0, ANYWHERE,
                            "array r[2];\nqueue q = {1};\na = 0; b = 0;\nbegin\nproc leaf "
                            "is\n$A;\n$F\nend;\nproc work(l, k) is\n$W\nend;\n"
                            "proc down(k) is\n$A;\nif k == 1 then\ncall down(0)\nend;\n$A\nend;\n"
                            "$B;\npar {\n$B\n} {\n$B\n};\n$B\nend;\nassert $P\n"},
                           {0}};

typedef struct {
    const rule *rules;
    uw_text text;
    uw_random random;
    unsigned features, probe;
    unsigned depth, units, serial, labels, jumps;
    bool in_loop, may_fork;
} writer;

static unsigned below(writer *w, unsigned count) {
    return (unsigned)uw_random_up_to(&w->random, count - 1);
}

static void put_text(writer *w, const char *text);

static void put_number(writer *w, const char *before, unsigned number) {
    uw_text_add(&w->text, before);
    uw_text_number(&w->text, number);
}

static void put_sequence(writer *w, unsigned longest) {
    w->depth++;
    for (unsigned count = 1 + below(w, longest); count > 0; count--)
        put_text(w, count > 1 ? "$T;\n" : "$T");
    w->depth--;
}

/* Each label that a jump has named comes in the end. */
static void put_body(writer *w, bool may_fork) {
    w->labels = w->jumps = 0;
    w->may_fork = may_fork;
    put_sequence(w, w->rules == promela ? 4 : 2);
    if (w->rules == promela && w->units == 1)
        put_text(w, ";\nhere: $G;\n$T");
    while (w->labels < w->jumps)
        put_text(w, ";\n$: $A");
    w->may_fork = false;
}

static bool applies(const writer *w, const rule *r, char name) {
    bool fits[] = {[ANYWHERE] = true,
                   [SHALLOW] = w->depth<3, [IN_LOOP] = w->in_loop, [IN_PROCESS] = w->units> 1,
                   [FORKS] = w->may_fork};
    return r->name == name && !(r->features & ~w->features) && fits[r->needs];
}

static void put_rule(writer *w, char name) {
    unsigned total = 0;
    for (const rule *r = w->rules; r->name; r++)
        total += applies(w, r, name) ? r->weight : 0;
    unsigned left = below(w, total);
    const rule *r = w->rules;
    for (; !applies(w, r, name) || left >= r->weight; r++)
        left -= applies(w, r, name) ? r->weight : 0;
    put_text(w, r->text);
}

static void expand(writer *w, char name) {
    bool was_in_loop = w->in_loop;
    unsigned target = 0;
    switch (name) {
    case '0': put_number(w, "", below(w, 3)); break;
    case 'P':
        put_number(w, "a != ", w->probe / 3);
        put_number(w, " || b != ", w->probe % 3);
        break;
    case 'L': w->in_loop = true; /* fall through */
    case 'S': put_sequence(w, 2); break;
    case 'B':
    case 'W': put_body(w, name == 'B'); break;
    case 'U': put_number(w, "", w->units++); break;
    case 'D': put_number(w, "late", w->serial++); break;
    case 'E':
    case 'e': put_number(w, "late", w->serial - (name == 'E' ? 1 : 2)); break;
    case 'M': put_number(w, below(w, 2) ? "progress" : "accept", w->serial++); break;
    case ':':
        put_number(w, "skip; L", w->labels++);
        uw_text_add(&w->text, ":");
        break;
    case 'J':
        target = below(w, w->labels + 1);
        w->jumps = target >= w->jumps ? target + 1 : w->jumps;
        put_number(w, "L", target);
        break;
    default: put_rule(w, name);
    }
    w->in_loop = was_in_loop;
}

static void put_text(writer *w, const char *text) {
    for (; *text; text++) {
        if (*text == '$')
            expand(w, *++text);
        else
            uw_text_append(&w->text, text, 1);
    }
}

static const char *generate(const rule *rules, uw_arena *arena, uint64_t seed, unsigned probe) {
    writer w = {.rules = rules, .text.arena = arena, .random = {seed}, .probe = probe};
    w.features = below(&w, FEATURES);
    w.features |= below(&w, FEATURES);
    w.features &= below(&w, FEATURES);
    put_text(&w, "$R");
    return uw_text_string(&w.text);
}

const char *sliceable_promela(uw_arena *arena, uint64_t seed, unsigned probe) {
    return generate(promela, arena, seed, probe);
}

const char *sliceable_par(uw_arena *arena, uint64_t seed, unsigned probe) {
    return generate(par, arena, seed, probe);
}
