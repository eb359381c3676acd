/* Where each operating system keeps drivers and layers, and how it tells the loader that its time is up. */
#pragma once

#include "base/portable/platform.h"

/* Calls sl_driver_add for each of the vendors' drivers, or of the names that they go by. */
void sl_system_list_drivers(void);
/* Folders for a library that is not beside the loader, nor where the system looks by itself. False after the last. */
bool sl_system_library_folder(unsigned index, char folder[SL_PATH_SIZE]);
/* Called once, when the loader opens. */
void sl_system_watch_exit(void);
