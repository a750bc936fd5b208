#include "core/os/poller.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

int poller_open(void) {
    return epoll_create1(EPOLL_CLOEXEC);
}

bool poller_add(int poller, struct pollfd wanted, void *owner) {
    struct epoll_event event = {(uint32_t)wanted.events, {.ptr = owner}};
    return epoll_ctl(poller, EPOLL_CTL_ADD, wanted.fd, &event) == 0;
}

void poller_remove(int poller, int descriptor) {
    epoll_ctl(poller, EPOLL_CTL_DEL, descriptor, NULL);
}

size_t poller_ready(int poller, void *owners[POLLER_EVENTS], bool waits) {
    struct epoll_event events[POLLER_EVENTS];
    int count = epoll_wait(poller, events, POLLER_EVENTS, waits ? -1 : 0);
    for (int i = 0; i < count; i++)
        owners[i] = events[i].data.ptr;
    return count > 0 ? (size_t)count : 0;
}

int doorbell_open(void) {
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

void doorbell_ring(int doorbell) {
    eventfd_write(doorbell, 1);
}

void doorbell_clear(int doorbell) {
    eventfd_read(doorbell, &(eventfd_t){0});
}
