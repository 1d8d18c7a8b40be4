// slice: --assertions
// verdict: ok
// Nobody sees the write, because of the loop after it.
byte x, noise;
active proctype Writer() {
  atomic {
    x = 1;  // keep
    do      // keep
    :: noise < 2 -> noise = 1 - noise
    :: else -> break
    od
  }
}
active proctype Reader() {
  assert(x == 0)
}
