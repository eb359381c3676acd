/* The error and gamma functions. */
#include "exponential.h"

#if BITS == 32
double sl_lgamma_r_f64(double x, int *sign);
double sl_tgamma_f64(double x);

real FUNCTION(erf)(real x)
{
    const real saturated = 3.92f;
    real a = fabs(x), z = a * a;
    real result = a * (polynomial(z, erf_terms) / polynomial(z, erf_denominator_terms));
    return copysign(a > saturated ? 1 : at_most(result, 1), x);
}

real FUNCTION(erfc)(real x)
{
    enum { HEADROOM = 32 }; /* keeps the power of two normal, down to where the result is zero */
    real a = at_most(fabs(x), 10.1f);
    struct exponent e = nearest_exponent(a * a, -LOG2_E);
    real r = mad(e.n, -LN_2_TAIL, fma(-a, a, e.n * -LN_2_HEAD));
    real ratio = polynomial(a, erfc_terms) / polynomial(a, erfc_denominator_terms);
    real result = mad(r, polynomial(r, exp_terms), 1) * ratio * power_of(e, HEADROOM) * power_of_two(-HEADROOM);
    return x < 0 ? 2 - result : result;
}

real FUNCTION(lgamma_r)(real x, int *sign)
{
    return (real)sl_lgamma_r_f64(x, sign);
}

real FUNCTION(tgamma)(real x)
{
    return (real)sl_tgamma_f64(x);
}
#else
double libclc_erf(double x) __asm__("_Z3erfd");
double libclc_erfc(double x) __asm__("_Z4erfcd");
double libclc_lgamma_r(double x, int *sign) __asm__("_Z8lgamma_rdPi");

real FUNCTION(erf)(real x)
{
    return copysign(libclc_erf(x), x); /* it loses a zero's sign */
}

real FUNCTION(erfc)(real x)
{
    return libclc_erfc(x);
}

real FUNCTION(lgamma_r)(real x, int *sign)
{
    return libclc_lgamma_r(x, sign);
}

/* Steps to 1 + f, with f within 1/2 of zero, by gamma(x + 1) = x gamma(x). */
INLINE real gamma_by_recurrence(real x)
{
    real f = x - rint(x), above = 1, below = 1;
    for (real t = x - 1; t > f; t -= 1)
        above *= t;
    for (real t = x; t <= f; t += 1)
        below *= t;
    return above / (below * mad(f, polynomial(f, gamma_terms), 1));
}

/* Stirling's series, and the reflection formula. The power is taken in two halves, since it overflows first. */
INLINE real gamma_by_series(real x)
{
    real a = at_most(fabs(x), 200);
    real half = FUNCTION(powr)(a, mad(a, 0.5, -0.25));
    real rest = half * FUNCTION(exp)(-a) * polynomial(1 / a, stirling_terms);
    return x < 0 ? PI / (FUNCTION(sinpi)(x) * a * rest) / half : rest * half;
}

/* libclc's is exp(lgamma(x)), which errs by hundreds of ULP. */
real FUNCTION(tgamma)(real x)
{
    bool is_exact_factorial = x == trunc(x) && x > 0 && x < 24;
    real result = fabs(x) < 8 || is_exact_factorial ? gamma_by_recurrence(x) : gamma_by_series(x);
    return x < 0 && x == trunc(x) ? NAN : result;
}
#endif

real FUNCTION(lgamma)(real x)
{
    int sign;
    return FUNCTION(lgamma_r)(x, &sign);
}
