/* A layer's place in the chain of tables. */
#pragma once

#include "support/tables.h"

/* Generated for each layer. */
extern const struct sl_tables sl_layer_tables;
/* The next layer's functions, or the loader's. */
extern SL_HIDDEN struct sl_tables sl_below;

ze_result_t sl_layer_interpose(enum sl_table table, ze_api_version_t version, void *inout);
