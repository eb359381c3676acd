/* The three floating-point types, held as doubles on the host, and operands that are hard for them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum format_name { FORMAT_half, FORMAT_float, FORMAT_double, FORMAT_COUNT };

struct format {
    const char *name;
    size_t size;
    int precision;
    int max_exponent; /* 2^max_exponent is the first power of two that overflows */
};

extern const struct format formats[FORMAT_COUNT];

void store_real(const struct format *format, void *array, size_t index, double value);
double load_real(const struct format *format, const void *array, size_t index);
double round_to(const struct format *format, double value);
double smallest_normal(const struct format *format);
/* The exponent of the last place of numbers from 2^(exponent - 1) up to 2^exponent. */
int last_place(const struct format *format, long exponent);

/* The same sequence in every run. */
void restart_random(void);
uint64_t random_bits(void);
/* From `low` to `high`, both included. */
int random_int(int low, int high);
double random_fraction(void);

enum { SPECIAL_COUNT = 32 };
/* Zeros, infinities, NaN, the ends of the ranges, small integers and halves. */
double special_value(const struct format *format, size_t index);
/* Any bits, moderate numbers, and neighbours of 1, of integers, of multiples of pi / 2 and of the limits of exp. */
double random_value(const struct format *format);

/* How many random operands a function gets: SEALEVEL_MATH_SAMPLES, or a quick default. */
size_t sample_count(void);
