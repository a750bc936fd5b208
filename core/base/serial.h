/* A meter for the CPU time that only one thread can spend at a time: under a source's lock, in an
 * ordered step, in setting up, or at the end of a barrier. It costs nothing until it is started.
 * Safe from any thread. */
#pragma once

#include <stdatomic.h>

#include <stdint.h>

/* Before any other thread runs. */
void serial_meter_start(void);

/* Of all the CPU time since then, from 0 to 1. */
double serial_share(void);

/* Around such work. They nest. */
void serial_enter(void);
void serial_leave(void);

/* Around work within that which other threads share. Give serial_resume what serial_pause gave. */
unsigned serial_pause(void);
void serial_resume(unsigned depth);

/* From now on this thread's serial work is that of one of several things that go side by side, of
 * which only the longest counts. `own` is that thing's time so far; NULL ends it. */
void serial_attribute(atomic_int_least64_t *own);
