/* Waiting on many descriptors at once. A poller and a doorbell are descriptors themselves: each is
 * -1, with errno set, if it cannot be made, can be waited on, and ends with close(). Safe from any
 * thread. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

int poller_open(void);

/* False for what cannot be waited on, such as a regular file. */
bool poller_add(int poller, struct pollfd wanted, void *owner);
void poller_remove(int poller, int descriptor);

enum { POLLER_EVENTS = 64 };

/* Gives the owners of the descriptors that are ready, and returns how many. */
size_t poller_ready(int poller, void *owners[POLLER_EVENTS], bool waits);

/* A doorbell is readable from when it is rung until it is cleared. */
int doorbell_open(void);
void doorbell_ring(int doorbell);
void doorbell_clear(int doorbell);
