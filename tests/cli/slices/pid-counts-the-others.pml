// slice: --assertions
// verdict: ok
// An idle process stays, for the sake of the next one's pid.
byte noise;
active proctype First() {
  noise++  // drop
}
active proctype Second() {
  assert(_pid == 1)
}
