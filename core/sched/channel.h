/* Channels: messages in order from thread to thread, virtual or not. A sender waits while more than
 * the capacity lies before and including its message, so with a capacity of zero it waits for a
 * receiver. A task of the pool may only use the calls that never wait. */
#pragma once

#include "core/sched/vthread.h"

/* The first member of something from malloc. A channel owns it from sending to receiving. */
struct message {
    struct message *next;
    size_t weight; /* above zero */
};

enum { SYNCHRONOUS = 0 };

struct channel *channel_create(size_t capacity);
void channel_destroy(struct channel *channel);

/* False if the channel was closed first, or abandoned or the sender cancelled while it waited. */
bool channel_send(struct channel *channel, struct message *message);

/* Sending in two steps, of which only the second waits. */
bool channel_put(struct channel *channel, struct message *message);
bool channel_await_room(struct channel *channel);
bool channel_is_full(struct channel *channel);

/* NULL at the deadline, on cancellation, and once the channel is spent. Only a virtual thread may
 * have a deadline other than NEVER. */
struct message *channel_receive(struct channel *channel, int64_t deadline);

/* Never waits. */
struct message *channel_poll(struct channel *channel);

/* Waits until there is a message, the channel is spent, or `*stop` is set and channel_wake called.
 */
void channel_await_message(struct channel *channel, const atomic_bool *stop);
void channel_wake(struct channel *channel);

/* Nothing more can be sent; what is there can still be received. */
void channel_close(struct channel *channel);

/* Closes, and drops what is there. */
void channel_abandon(struct channel *channel);

/* Closed and empty. */
bool channel_is_spent(struct channel *channel);
