// slice: --property never
// verdict: cycle
// A loop that touches nothing can still put off the rest for ever.
byte x, noise;
active proctype Busy() {
  do  // keep
  :: noise = 1 - noise
  od
}
active proctype P() {
  x = 1
}
never {
accept:
  do
  :: x == 0
  od
}
