/* The true value of each function, from MPFR. */
#pragma once

#include "format.h"
#include <mpfr.h>
#include <stdbool.h>

struct evaluation {
    const struct format *format;
    mpfr_t x, y, z;
    int n;

    /* These start as zero. */
    mpfr_t result, second;
    int integer;
    bool is_undefined;    /* OpenCL allows any result */
    bool ignores_integer; /* or any integer */
    bool ignores_zero_sign;
    double error_scale; /* the error counts in ULP of this, where it is above the result */
};

#define FUNCTION(name, ...) void reference_##name(struct evaluation *e);
#define RELAXED(...)
#define VECTOR(...)
#include "functions.def"
#undef FUNCTION
#undef RELAXED
#undef VECTOR
void reference_divide(struct evaluation *e);
void reference_recip(struct evaluation *e);
