// Threads by Linux's system calls, for AArch64, ARM and RISC-V.

enum { CELLS = 1 << 12 };

// `system_call` passes three arguments. After `clone`, the new thread jumps to the third of them.
#if defined __aarch64__
enum { WRITE = 64, EXIT_GROUP = 94, YIELD = 124, CLONE = 220 };
__asm__("system_call: mov x8, x3; svc 0; cbnz x0, 1f; cmp x8, 220; b.ne 1f; br x2; 1: ret");
#elif defined __arm__
enum { WRITE = 4, EXIT_GROUP = 248, YIELD = 158, CLONE = 120 };
__asm__("system_call: mov r12, r7; mov r7, r3; svc 0; cmp r0, 0; cmpeq r7, 120; bxeq r2; mov r7, r12; bx lr");
#else
enum { WRITE = 64, EXIT_GROUP = 94, YIELD = 124, CLONE = 220 };
__asm__("system_call: mv a7, a3; ecall; bnez a0, 1f; li t0, 220; bne a7, t0, 1f; jr a2; 1: ret");
#endif
long system_call(long first, long second, long third, long number);

static void spawn(void (*function)(void)) {
    // CLONE_VM, CLONE_FS, CLONE_FILES, CLONE_SIGHAND, CLONE_THREAD and CLONE_SYSVSEM.
    enum { AS_THREAD = 0x50f00 };
    static _Alignas(16) char stacks[8][1 << 14];
    static int used;
    system_call(AS_THREAD, (long)stacks[++used], (long)function, CLONE);
}

static void yield(void) { system_call(0, 0, 0, YIELD); }

static void fail(const char *complaint) {
    for (; *complaint; complaint++)
        system_call(1, (long)complaint, 1, WRITE);
    system_call(1, 0, 0, EXIT_GROUP);
}

int main(void);

void _start(void) { system_call(main(), 0, 0, EXIT_GROUP); }
