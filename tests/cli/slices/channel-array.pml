// slice: --assertions
// verdict: assertion
// A channel is followed through an array.
chan lines[2] = [1] of { byte };
chan chosen[1];
active proctype Sender() {
  chosen[0] = lines[1];  // keep
  lines[0]!7;            // keep
  chosen[0]!8            // keep
}
active proctype Idle() {
  lines[0]?_
}
active proctype Receiver() {
  byte got;
  lines[1]?got;
  assert(got != 8)
}
