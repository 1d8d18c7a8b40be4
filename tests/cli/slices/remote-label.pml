// slice: --assertions
// verdict: assertion
// The watcher can tell that the other has left one label and not reached the next.
byte noise;
active proctype Walker() {
first:
  noise = 1;  // drop
  noise = 2;  // drop
second:
  false
}
active proctype Watcher() {
  assert(Walker@first || Walker@second)
}
