// slice: --assertions
// verdict: ok
// A process that never ends is always counted.
bool open;
proctype Stuck() {
  open          // keep
}
init {
  run Stuck();  // keep
  _nr_pr == 1;
  assert(false)
}
