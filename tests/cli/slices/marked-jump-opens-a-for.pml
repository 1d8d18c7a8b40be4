// slice: --property never
// verdict: claim
// Only its label makes the break a step, and the claim counts steps.
byte x;
active proctype P() {
  byte i;
  for (i : 0 .. 1) { progress: break };
  x = 1
}
never {
  true; true; true;
  x == 0
}
