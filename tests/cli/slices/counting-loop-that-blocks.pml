// slice: --assertions
// verdict: ok
// A loop that ends can still hold what blocks.
bool open;
active proctype P() {
  byte i;
  do
  :: i < 2 -> open; i++  // keep
  :: i >= 2 -> break
  od;
  assert(false)
}
