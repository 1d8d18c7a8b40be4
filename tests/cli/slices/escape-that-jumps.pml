// slice: --assertions
// verdict: assertion
// The jump takes no step, so the escape is open only when the statement at its label is.
byte x;
active proctype P() {
  { x = 1; assert(false) } unless { goto out };
out:
  x == 5  // keep
}
