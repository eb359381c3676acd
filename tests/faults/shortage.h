/* Takes the place of the C library's functions that give memory, threads and files in memory, and makes some fail. */
#pragma once

#include <stdbool.h>

/* From now on only the requests count that come straight from a library with this in its name. */
void confine_shortage(const char *library);
/* After `granted` more requests, of any thread, refuses the next one, or all until the shortage is ended. */
void begin_shortage(long granted, bool lasts);
/* Whether a request was refused since the last call. One that has not begun yet stays planned. */
bool end_shortage(void);
/* Likewise for good. Whether a request was ever refused. */
bool cancel_shortage(void);
