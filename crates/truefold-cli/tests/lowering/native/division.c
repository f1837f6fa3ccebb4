// Compares each division in CASES with the CPU's own.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

extern int64_t bias;

struct division {
    const char *name;
    uint64_t (*run)(uint64_t, uint64_t);
    int is_signed, is_remainder, width, dividend_bits, divisor_bits;
};

static uint64_t state = 1, tried;

static uint64_t random_bits(void) {
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static __int128 extend(uint64_t value, int bits, int is_signed) {
    value <<= 64 - bits;
    return is_signed ? (__int128)((int64_t)value >> (64 - bits)) : (__int128)(value >> (64 - bits));
}

static void compare(const struct division *d, uint64_t a, uint64_t b) {
    __int128 x = extend(a, d->dividend_bits, d->is_signed), y = extend(b, d->divisor_bits, d->is_signed);
    if (y == 0 || (y == -1 && x == -((__int128)1 << (d->width - 1))))
        return;
    uint64_t expected = d->is_remainder ? x % y : x / y, actual = d->run(a, b);
    tried++;
    if (actual != expected) {
        printf("%s(%ld, %ld) gives %ld, not %ld, with bias %ld\n", d->name, (long)x, (long)y, actual, expected, bias);
        exit(1);
    }
}

// The powers of two, their neighbours, and the negations of all these.
static uint64_t boundary(int index) {
    uint64_t value = (1ull << index / 10) + index % 5 - 2;
    return index % 10 < 5 ? value : -value;
}

static void sample(const struct division *d) {
    for (int i = 0; i < 640; i++)
        for (int j = 0; j < 640; j++)
            compare(d, boundary(i), boundary(j));
    int magnitude = d->dividend_bits - d->is_signed;
    for (int i = 0; i < 300000; i++) {
        uint64_t b = random_bits() >> (64 - d->divisor_bits) >> random_bits() % d->divisor_bits;
        uint64_t a = magnitude ? random_bits() >> (64 - magnitude) : 0;
        uint64_t multiple = b ? a - a % b : a, signs = d->is_signed ? random_bits() : 0;
        uint64_t dividends[] = {a, multiple - 1, multiple, multiple + 1};
        for (int k = 0; k < 4; k++)
            compare(d, signs & 1 ? -dividends[k] : dividends[k], signs & 2 ? -b : b);
    }
}

// Every pair of operands. It is inlined so that the inner loop is vectorized.
static inline __attribute__((always_inline)) void exhaust(struct division d) {
    int32_t first = d.is_signed ? -(1 << (d.dividend_bits - 1)) : 0, end = first + (1 << d.dividend_bits);
    for (int32_t y = first; y < end; y++) {
        int wrong = y == -1;
        if (y != 0 && y != -1) {
            for (int32_t x = first; x < end; x++) {
                int32_t quotient = (double)x / y;
                wrong |= (int32_t)d.run(x, y) != (d.is_remainder ? x - quotient * y : quotient);
            }
            tried += end - first;
        }
        for (int32_t x = first; wrong && x < end; x++)
            compare(&d, x, y);
    }
}

#define CASE(name, is_signed, is_remainder, width, x, y, low, high)                                                    \
    uint64_t name(uint64_t, uint64_t);                                                                                 \
    static __attribute__((noinline)) void test_##name(void) {                                                          \
        struct division d = {#name, name, is_signed, is_remainder, width, x, y};                                       \
        for (int side = 0; side < 2; side++) {                                                                         \
            bias = side ? high : low;                                                                                  \
            x == y && x <= 16 ? exhaust(d) : sample(&d);                                                               \
        }                                                                                                              \
    }
CASES
#undef CASE

int main(void) {
#define CASE(name, ...) test_##name();
    CASES
    printf("%lu divisions are right\n", tried);
}
