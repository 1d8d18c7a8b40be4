// slice: --assertions
// verdict: ok
// Fields, and elements with constant indices, are apart.
typedef Account { byte balance; byte visits }
Account accounts[2];
active proctype P() {
  accounts[0].balance = 3;  // keep
  accounts[0].visits++;     // drop
  accounts[1].balance = 4;  // drop
  assert(accounts[0].balance == 3)
}
