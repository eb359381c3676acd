/* What the core API and Sysman say about the device. */
#include "fixture.h"

#include <level_zero/sealevel_extensions.h>
#include <level_zero/zes_api.h>
#include <unistd.h>

DEVICE_TEST(a_query_with_little_room_writes_only_that_much)
{
    static ze_driver_extension_properties_t extensions[3];
    uint32_t total = 0;
    uint32_t count = 2;
    assert_ok(zeDriverGetExtensionProperties(fixture.driver, &total, extensions));
    assert_true(total > COUNT(extensions));
    assert_ok(zeDriverGetExtensionProperties(fixture.driver, &count, extensions));
    assert_int_equal(count, 2);
    assert_true(extensions[1].name[0] && !extensions[2].name[0]);
}

DEVICE_TEST(a_sub_slice_has_at_least_the_local_memory_of_a_group)
{
    sealevel_sub_slice_properties_t sub_slice = {.stype = SEALEVEL_STRUCTURE_TYPE_SUB_SLICE_PROPERTIES};
    ze_base_properties_t unknown = {.stype = (ze_structure_type_t)0x7fff0001, .pNext = &sub_slice};
    ze_device_compute_properties_t compute = {STYPE(DEVICE_COMPUTE_PROPERTIES), .pNext = &unknown};
    assert_true(has_extension(SEALEVEL_SUB_SLICE_PROPERTIES_EXT_NAME));
    assert_ok(zeDeviceGetComputeProperties(fixture.device, &compute));
    assert_true(sub_slice.sharedLocalMemory >= compute.maxSharedLocalMemory && compute.maxSharedLocalMemory > 0);
}

DEVICE_TEST(native_vector_widths_fill_one_register)
{
    ze_device_vector_width_properties_ext_t widths = {STYPE(DEVICE_VECTOR_WIDTH_PROPERTIES_EXT)};
    assert_ok(zeDeviceGetVectorWidthPropertiesExt(fixture.device, &(uint32_t){1}, &widths));
    assert_int_equal(widths.native_vector_width_float, fixture.is_cpu ? fixture.properties.physicalEUSimdWidth : 1);
    assert_int_equal(widths.native_vector_width_int, widths.native_vector_width_float);
}

DEVICE_TEST(an_error_leaves_its_reason)
{
    const char *reason;
    assert_refused(zeKernelSetArgumentValue(new_kernel("churn"), 7, 0, NULL), INVALID_KERNEL_ARGUMENT_INDEX);
    assert_ok(zeDriverGetLastErrorDescription(fixture.driver, &reason));
    assert_string_equal(reason, "churn has 2 arguments, so none with the index 7");
}

static zes_device_handle_t sysman_device(void)
{
    zes_driver_handle_t drivers[8];
    uint32_t count = COUNT(drivers);
    zes_device_handle_t device = NULL;
    zes_uuid_t uuid;
    memcpy(uuid.id, fixture.properties.uuid.id, sizeof uuid.id);
    assert_ok(zesInit(0));
    assert_ok(zesDriverGet(&count, drivers));
    while (count && zesDriverGetDeviceByUuidExp(drivers[--count], uuid, &device, &(ze_bool_t){0}, &(uint32_t){0})) {
    }
    assert_non_null(device);
    return device;
}

DEVICE_TEST(sysman_describes_the_same_device_and_changes_nothing)
{
    zes_device_properties_t properties = {.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    assert_ok(zesDeviceGetProperties(sysman_device(), &properties));
    assert_string_equal(properties.core.name, fixture.properties.name);
    assert_refused(zesDeviceReset(sysman_device(), false), UNSUPPORTED_FEATURE);
}

DEVICE_TEST(sysman_reports_the_memory_that_the_core_does)
{
    ze_device_memory_properties_t memory = {STYPE(DEVICE_MEMORY_PROPERTIES)};
    zes_mem_state_t state = {.stype = ZES_STRUCTURE_TYPE_MEM_STATE};
    zes_mem_handle_t module;
    uint32_t count = 1;
    assert_ok(zeDeviceGetMemoryProperties(fixture.device, &count, &memory));
    assert_ok(zesDeviceEnumMemoryModules(sysman_device(), &count, &module));
    skip_unless(count || fixture.is_cpu, "the device has no telemetry");
    assert_ok(zesMemoryGetState(module, &state));
    assert_int_equal(state.size, memory.totalSize);
    assert_in_range(state.free, 1, state.size);
}

DEVICE_TEST(sysman_sees_the_engine_at_work)
{
    zes_engine_handle_t engine;
    zes_engine_stats_t before;
    zes_engine_stats_t after;
    uint32_t count = 1;
    assert_ok(zesDeviceEnumEngineGroups(sysman_device(), &count, &engine));
    skip_unless(count, "the device has no counter of its activity");
    kernel_t kernel = new_kernel("churn");
    list_t list = new_synchronous_list();
    set_argument(kernel, 0, zeroed(sizeof(uint32_t)));
    set_argument(kernel, 1, 1000000U);
    assert_ok(zesEngineGetActivity(engine, &before));
    do {
        launch(list, kernel, 1, NULL, NULL);
        assert_ok(zesEngineGetActivity(engine, &after));
    } while (after.activeTime == before.activeTime && after.timestamp - before.timestamp < 10000000);
    assert_true(after.activeTime > before.activeTime && after.timestamp > before.timestamp);
}

DEVICE_TEST(sysman_lists_this_process_as_a_user_of_the_cpu)
{
    static zes_process_state_t processes[1024];
    uint32_t count = COUNT(processes);
    skip_unless(fixture.is_cpu, "a GPU's driver gives process IDs from outside any container");
    assert_ok(zesDeviceProcessesGetState(sysman_device(), &count, processes));
    uint32_t index = 0;
    while (index < count && processes[index].processId != (uint32_t)getpid())
        index++;
    assert_true(index < count && processes[index].memSize > 0);
}
