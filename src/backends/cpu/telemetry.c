/* The CPU's sensors, from procfs and sysfs. They describe the whole machine; clock, energy and temperature are those of
 * its first core or package. */
#include "backends/cpu/cpu.h"

#include "backends/cpu/machine.h"
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_PACKAGE "/sys/class/powercap/intel-rapl:0"

enum { PATH_SIZE = 96, MAX_MONITORS = 32 };

/* The first line of /proc/stat adds up all processors, in ticks. */
static uint64_t read_busy_microseconds(void)
{
    enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, INTERRUPT, SOFT_INTERRUPT, COLUMNS };
    char text[256];
    if (!sl_read_text("/proc/stat", text, sizeof text))
        return 0;
    char *column = text + strcspn(text, " ");
    uint64_t busy = 0;
    for (int i = 0; i < COLUMNS; i++) {
        uint64_t ticks = strtoull(column, &column, 10);
        busy += i == IDLE || i == IO_WAIT ? 0 : ticks;
    }
    return busy * 1000000 / (uint64_t)(sysconf(_SC_CLK_TCK) * sysconf(_SC_NPROCESSORS_ONLN));
}

static uint64_t read_thermometer(const char *file)
{
    for (int i = 0; i < MAX_MONITORS; i++) {
        char path[PATH_SIZE];
        char name[32];
        snprintf(path, sizeof path, "/sys/class/hwmon/hwmon%d/name", i);
        if (!sl_read_text(path, name, sizeof name) || !strstr("\ncoretemp\nk10temp\nzenpower\ncpu_thermal\n", name))
            continue;
        snprintf(path, sizeof path, "/sys/class/hwmon/hwmon%d/%s", i, file);
        return sl_read_number(path, "");
    }
    return 0;
}

static uint64_t read_megahertz(const char *path)
{
    return sl_read_number(path, "") / 1000;
}

/* 0 for a sensor that is absent. */
static uint64_t read_value(enum sl_sensor sensor)
{
    switch (sensor) {
    case SL_SENSOR_FREE_MEMORY: return sl_machine_free_memory();
    case SL_SENSOR_BUSY_TIME: return read_busy_microseconds();
    case SL_SENSOR_CLOCK:
        return read_megahertz(SL_FIRST_CPU "/cpufreq/scaling_cur_freq") ?: sl_read_number("/proc/cpuinfo", "cpu MHz");
    case SL_SENSOR_LOWEST_CLOCK: return read_megahertz(SL_FIRST_CPU "/cpufreq/cpuinfo_min_freq");
    case SL_SENSOR_HIGHEST_CLOCK: return read_megahertz(SL_FIRST_CPU "/cpufreq/cpuinfo_max_freq");
    case SL_SENSOR_ENERGY: return sl_read_number(FIRST_PACKAGE "/energy_uj", "");
    case SL_SENSOR_POWER_LIMIT: return sl_read_number(FIRST_PACKAGE "/constraint_0_power_limit_uw", "") / 1000;
    case SL_SENSOR_TEMPERATURE: return read_thermometer("temp1_input");
    case SL_SENSOR_HIGHEST_TEMPERATURE: return read_thermometer("temp1_crit");
    default: return 0;
    }
}

static bool read_sensor(struct sl_backend_device *device, enum sl_sensor sensor, uint64_t *value)
{
    (void)device;
    *value = read_value(sensor);
    return *value != 0;
}

static bool has_loaded_driver(uint32_t process)
{
    char path[PATH_SIZE];
    char line[512];
    snprintf(path, sizeof path, "/proc/%u/maps", process);
    FILE *maps = fopen(path, "re");
    bool has_loaded = false;
    while (maps && !has_loaded && fgets(line, sizeof line, maps))
        has_loaded = strstr(line, "/libze_sealevel_cpu.so");
    if (maps)
        fclose(maps);
    return has_loaded;
}

/* Those that have loaded this driver, as far as the user may see them, with their resident memory. */
static ze_result_t list_processes(struct sl_backend_device *device, struct sl_process *processes, uint32_t room,
                                  uint32_t *count)
{
    (void)device;
    DIR *folder = opendir("/proc");
    if (!folder)
        return sl_error(ZE_RESULT_ERROR_NOT_AVAILABLE, "/proc cannot be read: %m");
    *count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        uint32_t id = (uint32_t)strtoul(entry->d_name, NULL, 10);
        if (!id || !has_loaded_driver(id) || (*count)++ >= room)
            continue;
        char path[PATH_SIZE];
        snprintf(path, sizeof path, "/proc/%u/statm", id);
        processes[*count - 1] = (struct sl_process){id, sl_read_number(path, " ") * sl_cpu.page_size};
    }
    closedir(folder);
    return ZE_RESULT_SUCCESS;
}

const struct sl_telemetry sl_cpu_telemetry = {.read = read_sensor, .list_processes = list_processes};
