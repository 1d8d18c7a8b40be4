// slice: --property never
// verdict: claim
// The claim looks at the third state, so each step stays.
byte x, noise;
active proctype P() {
  noise++;
  noise++;
  x = 1  // keep
}
never { true; true; x == 0 }
