// slice: --assertions
// verdict: assertion
// A loop that surely ends, and a choice that is always open, hold nothing up.
byte noise[4];
active proctype P() {
  byte i;
  for (i : 0 .. 3) { noise[i] = i };  // drop
  select (i : 1 .. 50);               // drop
  do
  :: i < 60 -> i++                    // drop
  :: i >= 60 -> break                 // drop
  od;
  assert(false)                       // keep
}
