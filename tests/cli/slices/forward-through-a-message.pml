// slice: --forward --at 7
// verdict: ok
// What a write affects, and what that needs.
chan c = [1] of { byte };
byte source, sink, other, limit;
active proctype Sender() {
  source = 3;                   // keep
  other = 4;                    // drop
  c!source                      // keep
}
active proctype Receiver() {
  limit = 2;                    // keep
  c?sink;                       // keep
  printf("%d\n", sink + limit)  // keep
}
