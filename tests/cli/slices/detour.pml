// slice: --assertions
// verdict: assertion
// An option that only comes back to its loop need never be taken.
byte x, noise;
chan log = [1] of { byte };
active proctype P() {
  do
  :: x < 2 -> x++                     // keep
  :: noise < 9 -> log!noise; noise++  // drop
  :: x == 2 -> break                  // keep
  od;
  assert(x != 2)
}
