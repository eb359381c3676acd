#pragma once

#include "program/build.h"

/* Starts a compiler and gives the socket to it, or -1. The compiler ends when the socket is closed. */
int sl_spawn_compiler(struct sl_failure *failure);
