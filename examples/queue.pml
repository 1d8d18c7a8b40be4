/* A boss queues two jobs, and two workers take one each. A lock guards the queue,
 * and a worker that finds it empty sleeps until the boss wakes it. */
byte jobs;
bool locked;
bool asleep[2];

inline lock()   { d_step { !locked; locked = true } }
inline unlock() { locked = false }

active [2] proctype worker() {
    lock();
    if
    :: jobs == 0 ->
       asleep[_pid] = true;
       unlock();
       !asleep[_pid];
       lock()
    :: else
    fi;
    assert(jobs > 0);
    jobs--;
    unlock()
}

inline add_job() {
    lock();
    jobs++;
    d_step { asleep[0] = false; asleep[1] = false };
    unlock()
}

active proctype boss() {
    add_job();
    add_job()
}
