// Measures the error of each function in CASES, against long double.

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

extern int64_t bias;

typedef long double real;

static real reciprocal(real x, real y) { return 1 / x; }
static real quotient(real x, real y) { return x / y; }
static real root(real x, real y) { return sqrtl(x); }
static real reciprocal_root(real x, real y) { return 1 / sqrtl(x); }
static real ln(real x, real y) { return logl(x); }
static real lg(real x, real y) { return log10l(x); }

struct sequence {
    const char *name;
    uint64_t (*run)(uint64_t, uint64_t);
    real (*truth)(real, real);
    int width, precision, flushes;
    double ulps, worst;
};

static uint64_t state = 1;

static uint64_t random_bits(void) {
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static real decode(const struct sequence *s, uint64_t bits) {
    union { uint64_t bits; _Float16 half; float single; double wide; } number = {bits};
    return s->width == 16 ? number.half : s->width == 32 ? number.single : number.wide;
}

static void measure(struct sequence *s, uint64_t a, uint64_t b) {
    int top = 1 << (s->width - s->precision - 1), bottom = 2 - top;
    real x = decode(s, a), y = decode(s, b), expected = s->truth(x, y), actual = decode(s, s->run(a, b));
    real least = ldexpl(1, bottom), beyond = ldexpl(1, top);
    if (s->flushes && ((x && fabsl(x) < least) || (y && fabsl(y) < least) || (expected && fabsl(expected) < 2 * least)))
        return;
    double error = isnan(expected) && isnan(actual) ? 0 : INFINITY;
    if (!isnan(expected) && !isnan(actual) && !signbit(expected) == !signbit(actual)) {
        // Infinity counts as the number after the largest.
        real want = fminl(fabsl(expected), beyond), got = fminl(fabsl(actual), beyond);
        error = ldexpl(fabsl(got - want), s->precision - 1 - ilogbl(fmaxl(want, least)));
    }
    if (error > s->ulps) {
        printf("%s(%La, %La) gives %La, not %La: %g ulps\n", s->name, x, y, actual, expected, error);
        exit(1);
    }
    s->worst = fmax(s->worst, error);
}

// Both signs of zero, infinity and NaN, and the ends of the denormal and normal ranges.
static uint64_t special(const struct sequence *s, int index) {
    uint64_t sign = 1ull << (s->width - 1), normal = 1ull << (s->precision - 1), infinity = sign - normal;
    uint64_t one = sign / 2 - normal;
    uint64_t all[] = {0, 1, normal - 1, normal, one - 1, one, infinity - normal, infinity - 1, infinity, sign - 1};
    return all[index / 2] | (index % 2 ? sign : 0);
}

static void test(struct sequence s) {
    int64_t biases[] = {BIASES};
    for (int side = 0; side < 2; side++) {
        bias = biases[side];
        for (int i = 0; i < 400; i++)
            measure(&s, special(&s, i / 20), special(&s, i % 20));
        // The first of these are all the halfs, and the least denormals of the other types.
        for (uint64_t i = 0; i < (s.width == 16 ? 65536 : 2000000); i++) {
            uint64_t denormal = random_bits() >> (65 - s.precision);
            measure(&s, i, random_bits());
            measure(&s, random_bits(), random_bits());
            measure(&s, denormal, random_bits());
            measure(&s, random_bits(), denormal);
        }
    }
    printf("%s: %.3f ulps\n", s.name, s.worst);
}

int main(void) {
#define CASE(name, ...)                                                                                                \
    uint64_t name(uint64_t, uint64_t);                                                                                 \
    test((struct sequence){#name, name, __VA_ARGS__});
    CASES
}
