/* Sysman's view of a back end's sensors. A part whose sensor is absent is not listed, and nothing can be set. */
#include "runtime/driver.h"

enum { UNKNOWN = -1 };

static const struct sl_device *device_of(const void *handle)
{
    return ((const struct sl_component *)handle)->device;
}

static bool has_sensor(const struct sl_device *device, enum sl_sensor sensor)
{
    uint64_t value;
    return sl_device_read(device, sensor, &value);
}

static ze_result_t read_sensor(const void *handle, enum sl_sensor sensor, uint64_t *value)
{
    if (!sl_device_read(device_of(handle), sensor, value))
        return sl_error(ZE_RESULT_ERROR_NOT_AVAILABLE, "the sensor no longer answers");
    return ZE_RESULT_SUCCESS;
}

static double read_or_unknown(const void *handle, enum sl_sensor sensor)
{
    uint64_t value;
    return sl_device_read(device_of(handle), sensor, &value) ? (double)value : UNKNOWN;
}

static ze_result_t list_one(zes_device_handle_t hDevice, enum sl_sensor sensor, uint32_t *count, void *handles)
{
    struct sl_device *device = sl_device_from_handle(hDevice);
    if (sl_answer_count(count, handles, has_sensor(device, sensor)))
        *(void **)handles = &device->processor;
    return ZE_RESULT_SUCCESS;
}

static uint64_t microseconds(void)
{
    return sl_clock_now() / 1000;
}

/* ---- Memory */

ze_result_t sl_zesDeviceEnumMemoryModules(zes_device_handle_t hDevice, uint32_t *pCount, zes_mem_handle_t *phMemory)
{
    return list_one(hDevice, SL_SENSOR_FREE_MEMORY, pCount, phMemory);
}

/* The API has no name for an unknown kind of memory. Only stacked memory has a bus of a thousand bits. */
ze_result_t sl_zesMemoryGetProperties(zes_mem_handle_t hMemory, zes_mem_properties_t *pProperties)
{
    const struct sl_capabilities *caps = device_of(hMemory)->capabilities;
    bool is_system_memory = caps->flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
    *pProperties = (zes_mem_properties_t){.stype = pProperties->stype,
                                          .pNext = pProperties->pNext,
                                          .type = caps->memory_bus_bits >= 1024 ? ZES_MEM_TYPE_HBM : ZES_MEM_TYPE_DDR,
                                          .location = is_system_memory ? ZES_MEM_LOC_SYSTEM : ZES_MEM_LOC_DEVICE,
                                          .physicalSize = caps->memory_bytes,
                                          .busWidth = is_system_memory ? UNKNOWN : (int32_t)caps->memory_bus_bits,
                                          .numChannels = UNKNOWN};
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesMemoryGetState(zes_mem_handle_t hMemory, zes_mem_state_t *pState)
{
    pState->health = ZES_MEM_HEALTH_UNKNOWN;
    pState->size = device_of(hMemory)->capabilities->memory_bytes;
    return read_sensor(hMemory, SL_SENSOR_FREE_MEMORY, &pState->free);
}

/* ---- Engines */

ze_result_t sl_zesDeviceEnumEngineGroups(zes_device_handle_t hDevice, uint32_t *pCount, zes_engine_handle_t *phEngine)
{
    return list_one(hDevice, SL_SENSOR_BUSY_TIME, pCount, phEngine);
}

ze_result_t sl_zesEngineGetProperties(zes_engine_handle_t hEngine, zes_engine_properties_t *pProperties)
{
    *pProperties = (zes_engine_properties_t){
        .stype = pProperties->stype, .pNext = pProperties->pNext, .type = ZES_ENGINE_GROUP_ALL};
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesEngineGetActivity(zes_engine_handle_t hEngine, zes_engine_stats_t *pStats)
{
    SL_TRY(read_sensor(hEngine, SL_SENSOR_BUSY_TIME, &pStats->activeTime));
    pStats->timestamp = microseconds();
    return ZE_RESULT_SUCCESS;
}

/* ---- Clocks */

static bool is_memory_clock(zes_freq_handle_t handle)
{
    return (const void *)handle == &device_of(handle)->memory;
}

ze_result_t sl_zesDeviceEnumFrequencyDomains(zes_device_handle_t hDevice, uint32_t *pCount,
                                             zes_freq_handle_t *phFrequency)
{
    struct sl_device *device = sl_device_from_handle(hDevice);
    struct sl_component *clocks[2];
    uint32_t total = 0;
    if (has_sensor(device, SL_SENSOR_CLOCK))
        clocks[total++] = &device->processor;
    if (has_sensor(device, SL_SENSOR_MEMORY_CLOCK))
        clocks[total++] = &device->memory;
    uint32_t count = sl_answer_count(pCount, phFrequency, total);
    for (uint32_t i = 0; i < count && i < total; i++)
        phFrequency[i] = (zes_freq_handle_t)clocks[i];
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesFrequencyGetRange(zes_freq_handle_t hFrequency, zes_freq_range_t *pLimits)
{
    bool is_memory = is_memory_clock(hFrequency);
    pLimits->min = read_or_unknown(hFrequency, is_memory ? SL_SENSOR_LOWEST_MEMORY_CLOCK : SL_SENSOR_LOWEST_CLOCK);
    pLimits->max = read_or_unknown(hFrequency, is_memory ? SL_SENSOR_HIGHEST_MEMORY_CLOCK : SL_SENSOR_HIGHEST_CLOCK);
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesFrequencyGetProperties(zes_freq_handle_t hFrequency, zes_freq_properties_t *pProperties)
{
    zes_freq_range_t range;
    SL_TRY(sl_zesFrequencyGetRange(hFrequency, &range));
    *pProperties =
        (zes_freq_properties_t){.stype = pProperties->stype,
                                .pNext = pProperties->pNext,
                                .type = is_memory_clock(hFrequency) ? ZES_FREQ_DOMAIN_MEMORY : ZES_FREQ_DOMAIN_GPU,
                                .min = range.min,
                                .max = range.max};
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesFrequencyGetState(zes_freq_handle_t hFrequency, zes_freq_state_t *pState)
{
    pState->currentVoltage = pState->request = pState->tdp = pState->efficient = UNKNOWN;
    pState->actual =
        read_or_unknown(hFrequency, is_memory_clock(hFrequency) ? SL_SENSOR_MEMORY_CLOCK : SL_SENSOR_CLOCK);
    pState->throttleReasons = 0;
    return ZE_RESULT_SUCCESS;
}

/* ---- Power */

ze_result_t sl_zesDeviceEnumPowerDomains(zes_device_handle_t hDevice, uint32_t *pCount, zes_pwr_handle_t *phPower)
{
    return list_one(hDevice, SL_SENSOR_ENERGY, pCount, phPower);
}

ze_result_t sl_zesDeviceGetCardPowerDomain(zes_device_handle_t hDevice, zes_pwr_handle_t *phPower)
{
    uint32_t count = 1;
    SL_TRY(sl_zesDeviceEnumPowerDomains(hDevice, &count, phPower));
    return count ? ZE_RESULT_SUCCESS
                 : sl_error(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "the device has no energy counter");
}

ze_result_t sl_zesPowerGetProperties(zes_pwr_handle_t hPower, zes_power_properties_t *pProperties)
{
    *pProperties = (zes_power_properties_t){.stype = pProperties->stype,
                                            .pNext = pProperties->pNext,
                                            .defaultLimit = UNKNOWN,
                                            .minLimit = UNKNOWN,
                                            .maxLimit = UNKNOWN};
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesPowerGetEnergyCounter(zes_pwr_handle_t hPower, zes_power_energy_counter_t *pEnergy)
{
    SL_TRY(read_sensor(hPower, SL_SENSOR_ENERGY, &pEnergy->energy));
    pEnergy->timestamp = microseconds();
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesPowerGetLimits(zes_pwr_handle_t hPower, zes_power_sustained_limit_t *pSustained,
                                 zes_power_burst_limit_t *pBurst, zes_power_peak_limit_t *pPeak)
{
    uint64_t limit;
    if (!sl_device_read(device_of(hPower), SL_SENSOR_POWER_LIMIT, &limit))
        return sl_error(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "the device does not tell its power limit");
    if (pSustained)
        *pSustained = (zes_power_sustained_limit_t){.enabled = true, .power = (int32_t)limit, .interval = UNKNOWN};
    if (pBurst)
        *pBurst = (zes_power_burst_limit_t){.enabled = false, .power = UNKNOWN};
    if (pPeak)
        *pPeak = (zes_power_peak_limit_t){.powerAC = UNKNOWN, .powerDC = UNKNOWN};
    return ZE_RESULT_SUCCESS;
}

/* ---- Temperature */

ze_result_t sl_zesDeviceEnumTemperatureSensors(zes_device_handle_t hDevice, uint32_t *pCount,
                                               zes_temp_handle_t *phTemperature)
{
    return list_one(hDevice, SL_SENSOR_TEMPERATURE, pCount, phTemperature);
}

ze_result_t sl_zesTemperatureGetProperties(zes_temp_handle_t hTemperature, zes_temp_properties_t *pProperties)
{
    double highest = read_or_unknown(hTemperature, SL_SENSOR_HIGHEST_TEMPERATURE);
    *pProperties = (zes_temp_properties_t){.stype = pProperties->stype,
                                           .pNext = pProperties->pNext,
                                           .type = ZES_TEMP_SENSORS_GPU,
                                           .maxTemperature = highest < 0 ? 0 : highest / 1000};
    return ZE_RESULT_SUCCESS;
}

ze_result_t sl_zesTemperatureGetState(zes_temp_handle_t hTemperature, double *pTemperature)
{
    uint64_t thousandths;
    SL_TRY(read_sensor(hTemperature, SL_SENSOR_TEMPERATURE, &thousandths));
    *pTemperature = (double)thousandths / 1000;
    return ZE_RESULT_SUCCESS;
}
