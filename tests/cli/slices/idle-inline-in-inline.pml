// slice: --assertions
// verdict: assertion
// The inner call shrinks to the skip that it holds, which is then printed as part of the outer inline.
byte x;

inline idle() {
  true
}

inline work(v) {
  if
  :: idle()
  :: v = 1 // keep
  fi
}

active proctype P() {
  work(x);
  assert(x == 1)
}
