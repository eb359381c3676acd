/* Runs the suite's kernels on every device, through the public API. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Builds NAME.spv, from the folder `math` beside the program's own, for each device. False if there is no device. */
bool open_devices(const char *module_name);
int close_devices(void **state);

unsigned device_count(void);
const char *device_name(unsigned device);
bool is_cpu(unsigned device);

enum { GROUP_SIZE = 64 };

struct buffer {
    void *data;
    size_t size;
};

/* On the device of that index. `items` is a multiple of GROUP_SIZE. */
void run_kernel(unsigned index, const char *name, size_t items, struct buffer in, struct buffer out);
