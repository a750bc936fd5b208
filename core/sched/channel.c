#include "core/sched/channel.h"

#include <stdlib.h>

#include "core/base/memory.h"

struct channel {
    size_t capacity;
    pthread_mutex_t lock;
    struct waitlist senders, receivers;
    struct message *first, *last;
    uint64_t sent, received; /* the weights so far */
    bool closed, abandoned;
};

struct channel *channel_create(size_t capacity) {
    struct channel *channel = memory_zeroed(1, sizeof *channel);
    channel->capacity = capacity;
    pthread_mutex_init(&channel->lock, NULL);
    waitlist_init(&channel->senders);
    waitlist_init(&channel->receivers);
    return channel;
}

void channel_destroy(struct channel *channel) {
    channel_abandon(channel);
    waitlist_release(&channel->senders);
    waitlist_release(&channel->receivers);
    pthread_mutex_destroy(&channel->lock);
    free(channel);
}

static bool enqueue(struct channel *channel, struct message *message) {
    if (channel->closed) {
        free(message);
        return false;
    }
    if (!channel->first)
        waitlist_wake_all(&channel->receivers);
    message->next = NULL;
    *(channel->first ? &channel->last->next : &channel->first) = message;
    channel->last = message;
    channel->sent += message->weight;
    return true;
}

static bool fits(const struct channel *channel, uint64_t sent) {
    return sent <= channel->received + channel->capacity;
}

static bool await_room(struct channel *channel) {
    uint64_t sent = channel->sent;
    while (!fits(channel, sent) && !channel->abandoned &&
           waitlist_wait(&channel->senders, &channel->lock, NEVER))
        continue;
    return fits(channel, sent) && !channel->abandoned;
}

static struct message *dequeue(struct channel *channel) {
    struct message *message = channel->first;
    if (!message)
        return NULL;
    channel->first = message->next;
    channel->received += message->weight;
    /* Waking senders for each free byte would cost a switch of threads for each message. */
    if (channel->capacity == SYNCHRONOUS || fits(channel, channel->sent + channel->capacity / 2))
        waitlist_wake_all(&channel->senders);
    return message;
}

bool channel_send(struct channel *channel, struct message *message) {
    pthread_mutex_lock(&channel->lock);
    bool sent = enqueue(channel, message) && await_room(channel);
    pthread_mutex_unlock(&channel->lock);
    return sent;
}

bool channel_put(struct channel *channel, struct message *message) {
    pthread_mutex_lock(&channel->lock);
    bool sent = enqueue(channel, message);
    pthread_mutex_unlock(&channel->lock);
    return sent;
}

bool channel_await_room(struct channel *channel) {
    pthread_mutex_lock(&channel->lock);
    bool room = await_room(channel);
    pthread_mutex_unlock(&channel->lock);
    return room;
}

bool channel_is_full(struct channel *channel) {
    pthread_mutex_lock(&channel->lock);
    bool full = !fits(channel, channel->sent);
    pthread_mutex_unlock(&channel->lock);
    return full;
}

struct message *channel_receive(struct channel *channel, int64_t deadline) {
    pthread_mutex_lock(&channel->lock);
    while (!channel->first && !channel->closed &&
           waitlist_wait(&channel->receivers, &channel->lock, deadline))
        continue;
    struct message *message = dequeue(channel);
    pthread_mutex_unlock(&channel->lock);
    return message;
}

struct message *channel_poll(struct channel *channel) {
    pthread_mutex_lock(&channel->lock);
    struct message *message = dequeue(channel);
    pthread_mutex_unlock(&channel->lock);
    return message;
}

void channel_await_message(struct channel *channel, const atomic_bool *stop) {
    pthread_mutex_lock(&channel->lock);
    while (!channel->first && !channel->closed && !*stop &&
           waitlist_wait(&channel->receivers, &channel->lock, NEVER))
        continue;
    pthread_mutex_unlock(&channel->lock);
}

static void change(struct channel *channel, bool closing, bool abandoning) {
    pthread_mutex_lock(&channel->lock);
    channel->closed |= closing;
    channel->abandoned |= abandoning;
    for (struct message *dropped; abandoning && (dropped = channel->first);) {
        channel->first = dropped->next;
        free(dropped);
    }
    waitlist_wake_all(&channel->senders);
    waitlist_wake_all(&channel->receivers);
    pthread_mutex_unlock(&channel->lock);
}

void channel_wake(struct channel *channel) {
    change(channel, false, false);
}

void channel_close(struct channel *channel) {
    change(channel, true, false);
}

void channel_abandon(struct channel *channel) {
    change(channel, true, true);
}

bool channel_is_spent(struct channel *channel) {
    pthread_mutex_lock(&channel->lock);
    bool spent = channel->closed && !channel->first;
    pthread_mutex_unlock(&channel->lock);
    return spent;
}
