// slice: --assertions
// verdict: assertion
// The dropped step is the escape's only chance.
byte x, noise;
active proctype P() {
  {
    x = 1;   // keep
    noise++  // drop
  } unless { x == 1 -> assert(false) }
}
