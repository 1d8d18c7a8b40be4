// slice: --assertions
// verdict: assertion
// So does it when the receiver is busy with another option.
chan c = [0] of { bit };
byte noise;
active proctype Sender() {
  if
  :: c!1
  :: else -> assert(false)  // keep
  fi
}
active proctype Receiver() {
  do
  :: c?_                    // keep
  :: noise = 1;
     noise = 2              // drop
  od
}
