// slice: --property never
// verdict: cycle
// The label marks the end of the first process, which stays there as long as the second exists.
active proctype First() {
  if
  :: accept: skip
  fi
}
active proctype Second() {
  false  // keep
}
never {
  do
  :: true
  od
}
