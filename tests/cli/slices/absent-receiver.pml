// slice: --assertions
// verdict: assertion
// An `else` beside a rendezvous sees that the receiver is not ready yet, so one skip stays.
chan c = [0] of { bit };
byte noise;
active proctype Sender() {
  if
  :: c!1
  :: else -> assert(false)  // keep
  fi
}
active proctype Receiver() {
  noise++;                  // drop
  c?_                       // keep
}
