// Has threads count in neighbouring cells with each function in CASES, and looks for lost updates.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum kind { UP, DOWN, FLOAT };
enum { THREADS = 4, CELLS = 1 << 16, STEPS = 60 };

static _Alignas(16) unsigned char memory[16 * CELLS];
static void (*volatile count)(void *);
static int size;
static pthread_barrier_t start;

// No cell is counted often enough to wrap, so there are many. Threads that keep pace fight over the same few.
static void *work(void *unused) {
    pthread_barrier_wait(&start);
    for (int group = 0; group < CELLS; group += 256)
        for (int step = 0; step < STEPS; step++)
            for (int cell = group; cell < group + 256; cell++)
                count(memory + cell * size);
    return NULL;
}

static double value(unsigned char *cell, enum kind kind) {
    union { unsigned __int128 bits; _Float16 half; float single; double wide; } number = {0};
    for (int i = 0; i < size; i++)
        number.bits |= (unsigned __int128)(unsigned char)(kind == DOWN ? ~cell[i] : cell[i]) << 8 * i;
    return kind != FLOAT ? number.bits : size == 2 ? number.half : size == 4 ? number.single : number.wide;
}

static void test(const char *name, void (*function)(void *), int bytes, enum kind kind) {
    count = function;
    size = bytes;
    memset(memory, kind == DOWN ? 255 : 0, sizeof memory);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int cell = 0; cell < CELLS; cell++)
        if (value(memory + cell * size, kind) != THREADS * STEPS) {
            printf("%s lost an update\n", name);
            exit(1);
        }
}

int main(void) {
    pthread_barrier_init(&start, NULL, THREADS);
#define CASE(name, bytes, kind)                                                                                        \
    void name(void *);                                                                                                 \
    test(#name, name, bytes, kind);
    CASES
}
