/* One device and one in-order queue. Any error ends the process. */
#pragma once

#include "job.h"

const char *device_open(const char *wanted); /* the first device whose name holds wanted; returns the name */
void *device_alloc(size_t size);
void *host_alloc(size_t size); /* pinned, where the API has that; never freed */
void device_free(void *memory);
void device_write(void *to, const void *from, size_t size); /* copies return when done */
void device_read(void *to, const void *from, size_t size);
void device_copy(void *to, const void *from, size_t size); /* within the device */
void *module_build(const void *code, size_t size);
void *kernel_create(void *module, const char *name);
void kernel_launch(void *kernel, const struct launch *launch); /* sets every argument; does not wait */
void device_wait(void);
void list_record(void *kernel, const struct launch *launch, int count); /* count launches, in order, closed once */
void list_replay(void);                                                 /* submits and waits */
