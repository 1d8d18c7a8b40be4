// slice: --assertions
// verdict: ok
// Unless an `else` can tell that it is open.
byte level, noise;
active proctype P() {
  do
  :: level == 0 ->  // keep
     noise = 1      // drop
  :: else -> assert(false)
  od
}
