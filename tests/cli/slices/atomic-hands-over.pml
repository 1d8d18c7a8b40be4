// slice: --assertions
// verdict: assertion
// The choice never blocks, but its send gives up control while x is 1.
chan c = [0] of { bit };
byte x;
active proctype Sender() {
  atomic {
    x = 1;
    if
    :: c!1  // keep
    :: true
    fi;
    x = 0
  }
}
active proctype Receiver() {
  c?_       // keep
}
active proctype Observer() {
  assert(x == 0)
}
