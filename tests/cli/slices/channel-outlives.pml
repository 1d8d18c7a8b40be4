// slice: --assertions
// verdict: ok
// Without the guard, the channel would go before it is used.
chan post = [1] of { chan };
bool open;
active proctype User() {
  chan c;
  post?c;
  assert(len(c) == 0)
}
active proctype Owner() {
  chan mine = [1] of { byte };
  post!mine;
  open  // keep
}
