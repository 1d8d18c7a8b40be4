// slice: --assertions
// verdict: ok
// A busy process of higher priority keeps the other from ever moving.
byte noise;
active proctype Busy() priority 2 {
  do  // keep
  :: noise = 1 - noise
  od
}
active proctype Starved() {
  assert(false)
}
