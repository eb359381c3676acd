/* A scene on a mock driver under the validation layer. */
#pragma once

#include "mock/fixture.h"

extern struct mock *mock;
extern struct scene scene;

/* Turns on the layer and one of upstream's switches. */
void validate(const char *checker);

/* Part of a pattern: an object's origin, which must lie in this program. */
#define MADE_BY(function) "made by " #function " at [^\\n]*test_validation(.exe)?\\+0x"

#define REFUSED(call, error, pattern)         \
    do {                                      \
        expect_message(pattern);              \
        EQUAL(call, ZE_RESULT_ERROR_##error); \
    } while (0)
