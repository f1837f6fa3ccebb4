/* Runs each kernel optimized and plain, at each count from 0 to 100 and in several layouts, with no C library. */
#define PREFIX ours_
#define K(name, ...) long ours_##name(int, void *, void *, void *, int), plain_##name(int, void *, void *, void *, int);
#include "kernels.c"
#undef K
#define K(name, ...) {#name, ours_##name, plain_##name},
static const struct { const char *name; long (*ours)(int, void *, void *, void *, int), (*plain)(int, void *, void *, void *, int); } all[] = {
#include "kernels.c"
};
static long sys(long n, long a, long b, long c) {
#ifdef __aarch64__
  register long x8 __asm__("x8") = n ? 64 : 93, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory"); return x0;
#else
  long r = n ? 1 : 60; __asm__ volatile("syscall" : "+a"(r) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory"); return r;
#endif
}
static void say(const char *s) { long n = 0; while (s[n]) n++; sys(1, 1, (long)s, n); }
static void number(int v) { char t[] = {' ', '0' + v / 1000, '0' + v / 100 % 10, '0' + v / 10 % 10, '0' + v % 10, 0}; say(t); }
void *memset(void *p, int v, size_t n) { while (n--) ((char *)p)[n] = v; return p; }
void *memmove(void *p, const void *q, size_t n) { char *a = p; const char *b = q; if (a < b) for (size_t i = 0; i < n; i++) a[i] = b[i]; else while (n--) a[n] = b[n]; return p; }
void *memcpy(void *p, const void *q, size_t n) { char *a = p; const char *b = q; if (a != b && a < b + n && b < a + n) say("memcpy overlaps\n"); return memmove(p, q, n); }
enum { WORDS = 1024 };
static u64 seed[WORDS], memory[WORDS], expected[WORDS];
int run(void) {
  static const int gaps[][2] = {{2400, 4800}, {0, 4800}, {8, 2400}, {-8, 0}, {16, -16}, {-24, 24}, {-32, 2400}, {2400, -56}, {-64, 64}, {120, -120}, {-128, 400}, {400, 8}};
  u64 x = 1; int bad = 0;
  for (int i = 0; i < WORDS; i++) x = x * 6364136223846793005u + 1442695040888963407u, seed[i] = x ^ x >> 29;
  for (unsigned t = 0; t < sizeof all / sizeof *all; t++) {
    for (int n = 0; n <= 100; n++) for (unsigned g = 0; g < sizeof gaps / sizeof *gaps; g++) {
      char *a = (char *)memory + 256; int k = n * 7 + g * 13;
      for (int i = 0; i < WORDS; i++) memory[i] = seed[i];
      long want = all[t].plain(n, a, a + gaps[g][0], a + gaps[g][1], k);
      for (int i = 0; i < WORDS; i++) expected[i] = memory[i], memory[i] = seed[i];
      u64 differs = want != all[t].ours(n, a, a + gaps[g][0], a + gaps[g][1], k);
      for (int i = 0; i < WORDS; i++) differs |= memory[i] ^ expected[i];
      if (differs) { say(all[t].name), say(" differs at count, layout"), number(n), number(g), say("\n"); bad = 1; goto next; }
    }
    next:;
  }
  number(sizeof all / sizeof *all), say(bad ? " kernels, some wrong\n" : " kernels agree\n");
  return bad;
}
#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
void _start(void) { sys(0, run(), 0, 0); }
