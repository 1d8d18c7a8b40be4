// slice: --property never
// verdict: cycle
// Without a step between the break and the goto, they would form a loop of nothing but jumps.
byte noise;
active proctype P() {
  do
  :: true;
again:
     break
  od;
  noise = 1;
  goto again
}
never {
accept:
  do
  :: true
  od
}
