// slice: --assertions
// verdict: ok
// A field that is ignored is still evaluated, so its index must be right.
chan c = [1] of { byte, byte };
byte table[2];
active proctype P() {
  byte i = 9, got;
  i = 1;         // keep
  table[1] = 6;  // drop
  c!4, table[i];
  c?got, _;
  assert(got == 4)
}
