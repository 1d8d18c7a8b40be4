// slice: --assertions
// verdict: ok
// No other write can come between.
byte x;
active proctype Other() {
  x = 7     // drop
}
active proctype Own() {
  d_step {
    x = 1;  // keep
    assert(x == 1)
  }
}
