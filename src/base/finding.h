#pragma once

/* Adds a line to the file that SEALEVEL_VALIDATION_REPORT names, by which `sealevel check` learns of a fault. */
void sl_record_finding(const char *text);
