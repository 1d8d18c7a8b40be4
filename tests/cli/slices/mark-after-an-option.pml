// slice: --property never
// verdict: cycle
// The label marks the point after its statement, where the process then waits for ever.
byte x;
active proctype Waiter() {
  if
  :: accept: x = 1;
     x == 2  // keep
  fi
}
never {
  do
  :: true
  od
}
