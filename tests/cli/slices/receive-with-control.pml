// slice: --assertions
// verdict: ok
// The dropped step takes atomic control, and then no sender can move; so a skip must take it instead.
chan c = [0] of { bit };
byte noise;
active proctype Sender() {
  c!1
}
active proctype Receiver() {
  atomic {
    noise++;   // drop
    if
    :: c?_ -> assert(false)
    :: true
    fi
  }
}
