// slice: --assertions
// verdict: assertion
// Once a number becomes a channel, every channel counts.
chan first = [1] of { byte };  // keep
chan second = [1] of { byte };
chan post = [1] of { chan };
active proctype P() {
  chan c;
  post!2;
  post?c;
  c!1;                         // keep
  assert(len(second) == 0)
}
