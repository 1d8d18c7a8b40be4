// slice: --assertions
// verdict: ok
// A byte is never above 255.
active proctype P() {
  byte i;
  for (i : 0 .. 255) { skip };  // keep
  assert(false)
}
