// slice: --assertions
// verdict: ok
// A dead store stays if it keeps old values from telling states apart.
byte total;
active [2] proctype P() {
  byte seen;
  seen = total;
  total = seen + 1;
  seen = 0;  // keep
  assert(total > 0)
}
