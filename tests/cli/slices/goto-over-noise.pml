// slice: --assertions
// verdict: assertion
// A jump that passes only what is dropped goes too.
byte x, noise;
active proctype P() {
  if
  :: noise == 0 -> goto quiet  // drop
  :: else
  fi;
  noise = 3;                   // drop
quiet:
  if
  :: x == 0 -> goto test       // keep
  :: else
  fi;
  x = 5;                       // keep
test:
  assert(x == 5)
}
