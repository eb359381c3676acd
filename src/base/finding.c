#include "base/finding.h"

#include "base/log.h"
#include "base/settings.h"
#include <stdio.h>

void sl_record_finding(const char *text)
{
    char path[4096];
    if (!sl_setting_text("SEALEVEL_VALIDATION_REPORT", path, sizeof path))
        return;
    FILE *file = fopen(path, "a");
    if (!file) {
        sl_log(SL_LOG_WARNING, "cannot write to SEALEVEL_VALIDATION_REPORT, %s", path);
        return;
    }
    fprintf(file, "%s\n", text);
    fclose(file);
}
