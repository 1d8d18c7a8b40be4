// slice: --assertions
// verdict: assertion
// A declaration that was a step is not evaluated at the start.
byte x, noise;
active proctype Reader() {
  noise++;        // drop
  byte one = 1;
  byte seen = x;  // keep
  assert(seen != one)
}
active proctype Writer() {
  x = 1
}
