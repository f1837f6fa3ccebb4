// Threads by the C library.

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 1 << 16 };

static void *start(void *function) {
    ((void (*)(void))function)();
    return NULL;
}

static void spawn(void (*function)(void)) {
    pthread_t thread;
    pthread_create(&thread, NULL, start, (void *)function);
}

static void yield(void) { sched_yield(); }

static void fail(const char *complaint) {
    fputs(complaint, stdout);
    exit(1);
}
