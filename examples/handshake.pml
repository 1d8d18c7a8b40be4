/* Is every request answered? Only if the server gets its turn: try `check` with and without --fair. */
bool req, ack, tick;

active proctype client() { do :: req = true; ack; req = false; !ack od }
active proctype server() { do :: req -> ack = true; !req; ack = false od }
active proctype clock() { do :: tick = !tick od }

ltl served { [] (req -> <> ack) }
