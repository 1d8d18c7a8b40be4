// slice: --property never
// verdict: cycle
// Control passes straight to the receiver, so the claim may never see that x is 1.
chan c = [0] of { bit };
byte x;
active proctype Sender() {
  atomic {
    x = 1;
    c!1  // keep
  }
}
active proctype Receiver() {
  atomic {
    if
    :: c?_
    :: true
    fi;
    x = 0
  }
}
never {
accept:
  do
  :: x == 0
  od
}
