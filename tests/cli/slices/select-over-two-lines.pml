// slice: --assertions
// verdict: assertion
// As in Spin, the line end makes this select a loop, whose steps others can see.
byte x;
active proctype Chooser() {
  select (x : 1 ..
          2)
}
active proctype Observer() {
  x == 1;
  assert(x == 1)
}
