/* A cached object with a reference count. Readers take a reference to use it; the last
 * reference to be dropped frees it. The cache holds one reference until it evicts the object.
 *
 * The bug: a reader tests the count and raises it in two steps, so it can revive an object
 * that has just been freed. With -DMENDED the two are one step. */
byte references = 1;
bool freed;

inline drop() {
    atomic {
        references--;
        freed = freed || references == 0
    }
}

active [2] proctype reader() {
    if
#ifdef MENDED
    :: atomic { references > 0 -> references++ };
#else
    :: references > 0 -> references++;
#endif
       assert(!freed);
       drop()
    :: else
    fi
}

active proctype cache() {
    drop()
}
