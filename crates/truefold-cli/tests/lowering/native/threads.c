// Has threads count in neighbouring cells with each function in CASES, and looks for lost updates.
// It needs no C library. One of the files `threads_*.c` goes before it, and gives `spawn`, `yield` and `fail`.

enum kind { UP, DOWN, FLOAT };
enum { THREADS = 4, STEPS = 60 };

static _Alignas(16) volatile unsigned char memory[16 * CELLS];
static void (*volatile count)(volatile void *);
static int size;
static _Atomic int arrivals;

// Waits until all threads have come here.
static void meet(void) {
    int goal = (arrivals++ / THREADS + 1) * THREADS;
    while (arrivals < goal)
        yield();
}

// No cell is counted often enough to wrap, so there are many. Threads that keep pace fight over the same few.
static void work(void) {
    meet();
    for (int group = 0; group < CELLS; group += 256)
        for (int step = 0; step < STEPS; step++)
            for (int cell = group; cell < group + 256; cell++)
                count(memory + cell * size);
    meet();
}

static void help(void) {
    for (;;)
        work();
}

// One byte of a cell that has been counted 240 times.
static unsigned char expected(int byte, enum kind kind) {
    unsigned top = size == 2 ? 0x5b80 : size == 4 ? 0x4370 : 0x406e;
    if (kind == FLOAT)
        return byte < size - 2 ? 0 : top >> 8 * (byte - size + 2);
    return (byte == 0 ? THREADS * STEPS : 0) ^ (kind == DOWN ? 255 : 0);
}

static void test(const char *complaint, void (*function)(volatile void *), int bytes, enum kind kind) {
    count = function;
    size = bytes;
    for (int i = 0; i < size * CELLS; i++)
        memory[i] = kind == DOWN ? 255 : 0;
    work();
    for (int i = 0; i < size * CELLS; i++)
        if (memory[i] != expected(i & (size - 1), kind))
            fail(complaint);
}

int main(void) {
    for (int i = 1; i < THREADS; i++)
        spawn(help);
#define CASE(name, bytes, kind)                                                                                        \
    void name(volatile void *);                                                                                        \
    test(#name " lost an update\n", name, bytes, kind);
    CASES
    return 0;
}
