#include "protocol/base/worker.h"

#include <errno.h>
#include <event2/event.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

#include "protocol/base/file.h"
#include "protocol/base/log.h"
#include "protocol/base/scratch.h"
#include "protocol/base/string_list.h"
#include "protocol/base/timer.h"

/* More than one, so that a large package does not hold up the comparisons of small jobs. */
#define THREAD_COUNT 4

#define REMOVE_AGAIN_MS 1000

struct work_item {
    struct call call;
    const struct work_type *type;
    void *payload;
    work_done_fn *done;
    void *context;
    bool runs_alone;
    atomic_bool cancelled;
    struct work_item *prev, *next;
};

struct workers {
    pthread_t threads[THREAD_COUNT];
    int wake_fd;
    struct event *wake;
    struct string_list leftovers; /* trees whose removal found no descriptor */
    struct timer *remove_again;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct work_item *queued;
    struct work_item *finished;
    bool has_lone_item; /* one that `runs_alone` is started and not yet released */
    bool closing;
};

static struct work_item *first_startable(const struct workers *workers)
{
    struct work_item *item = workers->queued;

    while (item && item->runs_alone && workers->has_lone_item && !workers->closing)
        item = item->next;
    return item;
}

/* Waits for an item. NULL means that there will be no more. */
static struct work_item *next_item(struct workers *workers)
{
    struct work_item *item;

    pthread_mutex_lock(&workers->lock);
    while (!(item = first_startable(workers)) && !workers->closing)
        pthread_cond_wait(&workers->changed, &workers->lock);
    if (item) {
        DL_DELETE(workers->queued, item);
        workers->has_lone_item |= item->runs_alone;
    }
    pthread_mutex_unlock(&workers->lock);
    return item;
}

static void allow_next_lone_item(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    workers->has_lone_item = false;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_signal(&workers->changed);
}

static void *serve(void *context)
{
    struct workers *workers = context;
    struct work_item *item;

    while ((item = next_item(workers))) {
        if (!item->cancelled)
            item->type->work(item->payload);
        pthread_mutex_lock(&workers->lock);
        bool is_first = !workers->finished; /* else the loop has been woken already */
        DL_APPEND(workers->finished, item);
        pthread_mutex_unlock(&workers->lock);
        if (is_first)
            eventfd_write(workers->wake_fd, 1);
    }
    return NULL;
}

static void hand_back_finished(struct workers *workers)
{
    struct work_item *item, *next;

    pthread_mutex_lock(&workers->lock);
    struct work_item *finished = workers->finished;
    workers->finished = NULL;
    pthread_mutex_unlock(&workers->lock);

    DL_FOREACH_SAFE (finished, item, next) {
        if (item->done && !item->cancelled)
            item->done(item->context, item->payload);
        item->type->release(item->payload);
        if (item->runs_alone)
            allow_next_lone_item(workers);
        free(item);
    }
}

static void on_wake(evutil_socket_t fd, short what, void *context)
{
    eventfd_t count;

    (void)what;
    eventfd_read(fd, &count);
    hand_back_finished(context);
}

static void cancel_item(struct call *call)
{
    ((struct work_item *)call)->cancelled = true;
}

static struct call *add_item(struct workers *workers, const struct work_type *type, void *payload,
                             work_done_fn *done, void *context, bool runs_alone)
{
    struct work_item *item = xcalloc(1, sizeof *item);

    *item = (struct work_item){.call = {cancel_item},
                               .type = type,
                               .payload = payload,
                               .done = done,
                               .context = context,
                               .runs_alone = runs_alone};
    pthread_mutex_lock(&workers->lock);
    DL_APPEND(workers->queued, item);
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_signal(&workers->changed);
    return &item->call;
}

struct call *worker_run(struct loop *loop, const struct work_type *type, void *payload,
                        work_done_fn *done, void *context)
{
    return add_item(loop->workers, type, payload, done, context, false);
}

struct call *worker_run_alone(struct loop *loop, const struct work_type *type, void *payload,
                              work_done_fn *done, void *context)
{
    return add_item(loop->workers, type, payload, done, context, true);
}

struct removal {
    struct workers *workers;
    char *path;
    bool is_put_off;
};

static void remove_tree(void *payload)
{
    struct removal *removal = payload;
    struct error error;

    if (file_remove_tree(removal->path, &error))
        return;
    removal->is_put_off = error.cause == EMFILE || error.cause == ENFILE;
    if (!removal->is_put_off)
        log_warning("%s", error.text);
}

static void release_removal(void *payload)
{
    struct removal *removal = payload;

    if (removal->is_put_off) {
        string_list_add(&removal->workers->leftovers, removal->path);
        timer_ensure(removal->workers->remove_again, REMOVE_AGAIN_MS);
    }
    free(removal->path);
    free(removal);
}

void worker_remove_tree(struct loop *loop, const char *path)
{
    static const struct work_type type = {remove_tree, release_removal};

    if (scratch_remove(path))
        return;
    struct removal *removal = xcalloc(1, sizeof *removal);

    *removal = (struct removal){.workers = loop->workers, .path = xstrdup(path)};
    worker_run(loop, &type, removal, NULL, NULL);
}

static void remove_leftovers(void *context)
{
    struct loop *loop = context;
    struct string_list *leftovers = &loop->workers->leftovers;

    for (size_t i = 0; i < leftovers->count; i++)
        worker_remove_tree(loop, leftovers->items[i]);
    string_list_clear(leftovers);
}

struct workers *workers_new(struct loop *loop)
{
    struct workers *workers = xcalloc(1, sizeof *workers);
    sigset_t all, before;

    workers->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (workers->wake_fd < 0)
        abort();
    workers->wake = allocated(
        event_new(loop->events, workers->wake_fd, EV_READ | EV_PERSIST, on_wake, workers));
    event_add(workers->wake, NULL);
    workers->remove_again = timer_new(loop, remove_leftovers, loop);
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->changed, NULL);

    /* The threads inherit this mask, which leaves every signal to the loop. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        if (pthread_create(&workers->threads[i], NULL, serve, workers) != 0)
            abort();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return workers;
}

void workers_free(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    workers->closing = true;
    pthread_cond_broadcast(&workers->changed);
    pthread_mutex_unlock(&workers->lock);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        pthread_join(workers->threads[i], NULL);

    hand_back_finished(workers);
    timer_free(workers->remove_again);
    string_list_clear(&workers->leftovers);
    event_free(workers->wake);
    close(workers->wake_fd);
    pthread_cond_destroy(&workers->changed);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}
