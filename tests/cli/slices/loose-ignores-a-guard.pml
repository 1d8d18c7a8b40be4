// slice: --assertions --loose
// verdict: assertion
// The paper's slice does not wait.
bool open;
active proctype P() {
  open;          // drop
  assert(false)  // keep
}
