// slice: --assertions
// verdict: assertion
// No other process can run between the two writes, but enabled() shows the first to a guard.
byte x, seen;

active proctype Asker() {
  d_step {
    x = 1; // keep
    seen = enabled(1);
    x = 0
  };
  assert(!seen)
}

active proctype Waiter() {
  x == 1
}
