#include "format.h"

#include <math.h>
#include <stdlib.h>

const struct format formats[FORMAT_COUNT] = {{"half", 2, 11, 16}, {"float", 4, 24, 128}, {"double", 8, 53, 1024}};

void store_real(const struct format *format, void *array, size_t index, double value)
{
    switch (format->size) {
    case 2: ((_Float16 *)array)[index] = (_Float16)value; break;
    case 4: ((float *)array)[index] = (float)value; break;
    default: ((double *)array)[index] = value;
    }
}

double load_real(const struct format *format, const void *array, size_t index)
{
    switch (format->size) {
    case 2: return (double)((const _Float16 *)array)[index];
    case 4: return ((const float *)array)[index];
    default: return ((const double *)array)[index];
    }
}

double round_to(const struct format *format, double value)
{
    return format->size == 2 ? (double)(_Float16)value : format->size == 4 ? (double)(float)value : value;
}

double smallest_normal(const struct format *format)
{
    return ldexp(1, 2 - format->max_exponent);
}

int last_place(const struct format *format, long exponent)
{
    long lowest = 3 - format->max_exponent;
    return (int)(exponent < lowest ? lowest : exponent) - format->precision;
}

static uint64_t random_state;

void restart_random(void)
{
    random_state = 0;
}

uint64_t random_bits(void)
{
    uint64_t bits = random_state += 0x9e3779b97f4a7c15;
    for (int i = 0; i < 2; i++)
        bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    return bits ^ bits >> 32;
}

int random_int(int low, int high)
{
    return low + (int)(random_bits() % (uint64_t)(high - low + 1));
}

double random_fraction(void)
{
    return ldexp((double)(random_bits() >> 11), -53);
}

double special_value(const struct format *format, size_t index)
{
    double step = ldexp(1, -format->precision), normal = smallest_normal(format);
    const double magnitudes[SPECIAL_COUNT / 2] = {0,
                                                  INFINITY,
                                                  NAN,
                                                  2 * step * normal,
                                                  normal * (1 - 2 * step),
                                                  normal,
                                                  ldexp(1 - step, format->max_exponent),
                                                  0.5,
                                                  1 - step,
                                                  1,
                                                  1 + 2 * step,
                                                  1.5,
                                                  2,
                                                  2.5,
                                                  3,
                                                  1 / step - 1};
    return index % 2 ? -magnitudes[index / 2] : magnitudes[index / 2];
}

static double random_magnitude(const struct format *format)
{
    static const double logarithms_of_two[] = {1, M_LN2, M_LN2 / M_LN10};
    double nudge = 1 + ldexp(random_fraction() - 0.5, -random_int(0, format->precision));
    switch (random_int(0, 9)) {
    case 0:
    case 1:
        return ldexp(1 + random_fraction(),
                     random_int(-format->max_exponent - format->precision, format->max_exponent - 1));
    case 2: return ldexp(1 + random_fraction(), random_int(-format->precision, format->precision));
    case 3: return nudge;
    case 4: return nudge * random_int(1, 24) / 2;
    case 5: return M_PI_2 * floor(ldexp(1 + random_fraction(), random_int(0, format->precision - 6)));
    case 6:
        return (format->max_exponent + (format->precision + 4) * random_fraction() - 4) *
               logarithms_of_two[random_int(0, 2)];
    case 7: return ldexp(random_fraction(), random_int(3, 10));
    default: return ldexp(random_fraction(), random_int(0, 2));
    }
}

double random_value(const struct format *format)
{
    double magnitude = round_to(format, random_magnitude(format));
    return random_bits() & 1 ? -magnitude : magnitude;
}

size_t sample_count(void)
{
    const char *setting = getenv("SEALEVEL_MATH_SAMPLES");
    return setting ? strtoul(setting, NULL, 10) : 2000;
}
