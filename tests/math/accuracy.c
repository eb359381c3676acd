/* Measures each floating-point function against MPFR, on each device, and prints its largest error. */
#include "device.h"
#include "reference.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define ROUNDED 0.5 /* to nearest, ties to even */

enum shape { X, X_REAL, X_INT, TO_INT, XN, XY, XY_INT, XYZ };
enum form { FULL, HALF, NATIVE, GPU_NATIVE };

static const struct subject {
    const char *name;
    void (*reference)(struct evaluation *e);
    enum shape shape;
    enum format_name format;
    unsigned width;
    enum form form;
    double limit;     /* a vector's is its scalar's */
    double gpu_limit; /* of a native_ form */
} subjects[] = {
#define SUBJECT(kernel, name, shape, type, ...) {#kernel, reference_##name, shape, FORMAT_##type, __VA_ARGS__},
#define FUNCTION(name, shape, for_half, for_float, for_double)       \
    SUBJECT(name##_half, name, shape, half, 1, FULL, for_half, 0)    \
    SUBJECT(name##_float, name, shape, float, 1, FULL, for_float, 0) \
    SUBJECT(name##_double, name, shape, double, 1, FULL, for_double, 0)
#define RELAXED(name, shape, limit, gpu_limit)                         \
    SUBJECT(half_##name##_float, name, shape, float, 1, HALF, 8192, 0) \
    SUBJECT(native_##name##_float, name, shape, float, 1, NATIVE, limit, gpu_limit)
#define VECTOR(name, shape, type, width) SUBJECT(name##_##type##width, name, shape, type, width, FULL, 0, 0)
#include "functions.def"
};

enum { SUBJECT_COUNT = sizeof subjects / sizeof *subjects };

struct operands {
    double x, y, z;
    int n;
};

/* A subject as one device is held to it. */
static struct subject on_device(const struct subject *subject, unsigned device)
{
    struct subject held = *subject;
    const struct subject *scalar = subjects;
    while (scalar->reference != subject->reference || scalar->format != subject->format)
        scalar++;
    if (subject->width > 1)
        held.limit = scalar->limit;
    if (subject->form == NATIVE && !is_cpu(device)) {
        held.form = GPU_NATIVE;
        held.limit = subject->gpu_limit;
    }
    return held;
}

/* Every pair of special values. */
static struct operands special_operands(const struct format *format, size_t index)
{
    size_t first = index % SPECIAL_COUNT, second = index / SPECIAL_COUNT;
    int extreme = second % 2 ? INT32_MAX : INT32_MIN;
    return (struct operands){special_value(format, first), special_value(format, second),
                             special_value(format, random_bits() % SPECIAL_COUNT),
                             second < 2 ? extreme : (int)second - SPECIAL_COUNT / 2};
}

static struct operands random_operands(const struct format *format)
{
    struct operands o = {.x = random_value(format)};
    o.y = random_value(format);
    o.z = random_value(format);
    o.n = random_int(-20, 20);
    /* An exponent that takes x to anywhere in the type's range. */
    double exponent = (2.2 * random_fraction() - 1.2) * format->max_exponent / log2(fabs(o.x));
    switch (random_int(0, 5)) {
    case 0:
    case 1:
        o.y = round_to(format, o.x < 0 ? rint(exponent) : exponent);
        o.n = fabs(exponent) < INT32_MAX ? (int)exponent : o.n;
        break;
    case 2:
        o.y = round_to(format, o.x * ldexp(random_fraction() - 0.5, random_int(-6, 4)));
        o.n = random_int(-3 * format->max_exponent, 3 * format->max_exponent);
        break;
    case 3: o.z = round_to(format, -o.x * o.y); break;
    }
    return o;
}

static size_t special_count(const struct subject *subject)
{
    return subject->shape < XN ? SPECIAL_COUNT : SPECIAL_COUNT * SPECIAL_COUNT;
}

/* Given enough samples, a function of one half gets them all. */
static struct operands choose_operands(const struct subject *subject, size_t index)
{
    const struct format *format = &formats[subject->format];
    if (index < special_count(subject))
        return special_operands(format, index);
    struct operands o = random_operands(format);
    union {
        uint16_t bits;
        _Float16 value;
    } half = {(uint16_t)index};
    if (subject->format == FORMAT_half && sample_count() > UINT16_MAX)
        o.x = isnan((double)half.value) ? NAN : (double)half.value;
    return o;
}

static bool is_plain(const struct format *format, double value)
{
    return fabs(value) >= smallest_normal(format) && fabs(value) <= 1 / smallest_normal(format);
}

/* The half_ and native_ forms may flush denormals, and their trigonometry takes arguments up to 2^16. A GPU's
 * instructions for sines and logarithms have an absolute error, and its sines a short range. */
static void relax(const struct subject *subject, struct evaluation *e, struct operands o)
{
    void (*function)(struct evaluation *) = subject->reference;
    bool is_periodic = function == reference_sin || function == reference_cos || function == reference_tan;
    bool is_logarithm = function == reference_log || function == reference_log2 || function == reference_log10;
    e->is_undefined = !is_plain(e->format, o.x) || (subject->shape == XY && !is_plain(e->format, o.y)) ||
                      !is_plain(e->format, mpfr_get_d(e->result, MPFR_RNDN)) || (is_periodic && fabs(o.x) > 0x1p16);
    if (subject->form != GPU_NATIVE)
        return;
    e->error_scale = is_periodic || is_logarithm ? 1 : 0;
    e->is_undefined |= is_periodic && fabs(o.x) > (function == reference_tan ? 1 : M_PI);
    e->is_undefined |= function == reference_powr && fabs(o.y) > 16;
}

static void evaluate(const struct subject *subject, struct evaluation *e, struct operands o)
{
    mpfr_set_d(e->x, o.x, MPFR_RNDN);
    mpfr_set_d(e->y, o.y, MPFR_RNDN);
    mpfr_set_d(e->z, o.z, MPFR_RNDN);
    mpfr_setsign(e->y, e->y, signbit(o.y), MPFR_RNDN); /* a NaN's sign counts for copysign */
    e->n = o.n;
    mpfr_set_zero(e->result, 1);
    mpfr_set_zero(e->second, 1);
    e->integer = 0;
    e->error_scale = 0;
    e->is_undefined = e->ignores_integer = e->ignores_zero_sign = false;
    subject->reference(e);
    if (subject->form != FULL)
        relax(subject, e, o);
}

/* In ULP. What OpenCL prescribes exactly, such as a zero's sign, errs by infinity if it is missed. */
static double error_of(const struct evaluation *e, const mpfr_t truth, double found, double limit, bool is_prescribed)
{
    const struct format *format = e->format;
    double nearest = round_to(format, mpfr_get_d(truth, MPFR_RNDN));
    if (isnan(nearest) || isnan(found))
        return isnan(nearest) && isnan(found) ? 0 : INFINITY;
    if (found == 0 && nearest == 0 && !e->ignores_zero_sign && !signbit(found) != !signbit(nearest))
        return INFINITY;
    if (isinf(nearest) && found == nearest)
        return 0;
    if (!e->error_scale && (!mpfr_regular_p(truth) || (is_prescribed && !mpfr_cmp_d(truth, nearest))))
        return found == nearest ? 0 : INFINITY;

    int scale = INT16_MIN;
    if (e->error_scale)
        frexp(e->error_scale, &scale);
    long exponent = mpfr_regular_p(truth) && mpfr_get_exp(truth) > scale ? mpfr_get_exp(truth) : scale;
    int place = last_place(format, exponent < format->max_exponent ? exponent : format->max_exponent);

    /* An overflow counts as the power of two after the largest number. */
    MPFR_DECL_INIT(difference, 64);
    mpfr_set_d(difference, isinf(found) ? copysign(1, found) : found, MPFR_RNDN);
    mpfr_mul_2si(difference, difference, isinf(found) ? format->max_exponent : 0, MPFR_RNDN);
    bool is_inexact = mpfr_sub(difference, difference, truth, MPFR_RNDZ);
    mpfr_mul_2si(difference, difference, -place, MPFR_RNDN);
    bool is_tie = !is_inexact && mpfr_cmp_d(difference, copysign(0.5, mpfr_sgn(difference))) == 0;
    if (limit == ROUNDED && is_tie && fmod(ldexp(found, -place), 2) != 0)
        return INFINITY;
    return fabs(mpfr_get_d(difference, MPFR_RNDA));
}

static double sample_error(const struct subject *subject, const struct evaluation *e, struct operands o,
                           const char *out, size_t index, size_t count)
{
    const struct format *format = e->format;
    const int *integers = (const int *)(out + 2 * count * format->size);
    if (e->is_undefined)
        return 0;
    if (!e->ignores_integer && integers[index] != e->integer)
        return INFINITY;
    bool is_prescribed = o.x == 0 || isinf(o.x) || (subject->shape == XY && (o.y == 0 || isinf(o.y)));
    return fmax(error_of(e, e->result, load_real(format, out, index), subject->limit, is_prescribed),
                error_of(e, e->second, load_real(format, out, count + index), subject->limit, is_prescribed));
}

static struct buffer pack(const struct format *format, const struct operands *operands, size_t count)
{
    struct buffer in = {.size = count * (3 * format->size + sizeof(int))};
    in.data = malloc(in.size);
    int *integers = (int *)((char *)in.data + 3 * count * format->size);
    for (size_t i = 0; i < count; i++) {
        store_real(format, in.data, i, operands[i].x);
        store_real(format, in.data, count + i, operands[i].y);
        store_real(format, in.data, 2 * count + i, operands[i].z);
        integers[i] = operands[i].n;
    }
    return in;
}

/* Prints the largest error, and where it was found. */
static double measure(const struct subject *subject, unsigned device, const struct operands *operands, size_t count)
{
    const struct format *format = &formats[subject->format];
    struct buffer in = pack(format, operands, count), out = {.size = count * (2 * format->size + sizeof(int))};
    out.data = malloc(out.size);
    run_kernel(device, subject->name, count / subject->width, in, out);

    /* An exact function gets room for a double's whole range, so that its reference is not rounded twice. */
    struct evaluation e = {.format = format};
    mpfr_inits2(53, e.x, e.y, e.z, NULL);
    mpfr_inits2(subject->limit == ROUNDED ? 4400 : format->precision + 30, e.result, e.second, NULL);
    double largest = 0;
    size_t worst = 0;
    for (size_t i = 0; i < count; i++) {
        evaluate(subject, &e, operands[i]);
        double error = sample_error(subject, &e, operands[i], out.data, i, count);
        worst = error > largest ? i : worst;
        largest = fmax(error, largest);
    }
    struct operands o = operands[worst];
    print_message("%s errs by %.2f ULP of %g on %s: x %a, y %a, z %a, n %d give %a\n", subject->name, largest,
                  subject->limit, device_name(device), o.x, o.y, o.z, o.n, load_real(format, out.data, worst));
    mpfr_clears(e.x, e.y, e.z, e.result, e.second, NULL);
    free(in.data);
    free(out.data);
    return largest;
}

static void error_is_within_the_limit(void **state)
{
    const struct subject *subject = *state;
    size_t unit = GROUP_SIZE * subject->width;
    size_t count = (special_count(subject) + sample_count() + unit - 1) / unit * unit;
    struct operands *operands = calloc(count, sizeof *operands);
    restart_random();
    for (size_t i = 0; i < count; i++)
        operands[i] = choose_operands(subject, i);
    bool is_within = true;
    for (unsigned device = 0; device < device_count(); device++) {
        struct subject held = on_device(subject, device);
        is_within &= measure(&held, device, operands, count) <= held.limit;
    }
    free(operands);
    assert_true(is_within);
}

static int set_up(void **state)
{
    (void)state;
    return open_devices("accuracy") ? 0 : -1;
}

/* An argument such as "exp*" chooses the functions. */
int main(int argc, char **argv)
{
    struct CMUnitTest tests[SUBJECT_COUNT];
    for (size_t i = 0; i < SUBJECT_COUNT; i++)
        tests[i] = (struct CMUnitTest){subjects[i].name, error_is_within_the_limit, NULL, NULL, (void *)&subjects[i]};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, set_up, close_devices);
}
