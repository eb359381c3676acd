#include "base/per_thread.h"

#include <pthread.h>
#include <stdlib.h>

static unsigned long create_key(struct sl_per_thread *variable)
{
    pthread_key_t key;
    unsigned long earlier = 0;
    if (pthread_key_create(&key, variable->destroy) == 0 &&
        !atomic_compare_exchange_strong(&variable->key, &earlier, key + 1UL))
        pthread_key_delete(key);
    return variable->key;
}

void *sl_per_thread_get(struct sl_per_thread *variable)
{
    unsigned long key = atomic_load_explicit(&variable->key, memory_order_acquire) ?: create_key(variable);
    if (!key)
        return NULL;
    void *block = pthread_getspecific((pthread_key_t)(key - 1));
    if (block)
        return block;
    block = calloc(1, variable->size);
    if (block && pthread_setspecific((pthread_key_t)(key - 1), block) == 0)
        return block;
    free(block);
    return NULL;
}
