/* The order in which programs see the drivers. The loader's lock guards it. */
#pragma once

#include "loader/driver.h"

/* Ranks every driver. Call it whenever another has started. */
void sl_order_drivers(void);
/* The driver after `previous`, or with NULL the first. NULL after the last. */
struct sl_driver *sl_next_in_order(const struct sl_driver *previous);
