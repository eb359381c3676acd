#include "device/thread.h"

#include "base/macros.h"
#include <pthread.h>
#include <signal.h>

enum { STACK_BYTES = 8 << 20 };

bool sl_start_thread(void *(*function)(void *argument), void *argument)
{
    /* These belong to the thread that causes them. */
    static const int own_signals[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP, SIGPROF};
    sigset_t blocked;
    sigset_t earlier;
    sigfillset(&blocked);
    for (size_t i = 0; i < SL_COUNT(own_signals); i++)
        sigdelset(&blocked, own_signals[i]);

    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_sigmask(SIG_BLOCK, &blocked, &earlier);
    bool has_started = pthread_create(&thread, &attributes, function, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    pthread_attr_destroy(&attributes);
    return has_started;
}
