if(NOT SEALEVEL_DRIVERS)
    return()
endif()

sl_add_fuzzer(inputs inputs.c sl_runtime sl_api_support)
target_sources(fuzz_inputs PRIVATE devices.c settings.c ${PROJECT_SOURCE_DIR}/src/loader/order.c)

sl_add_fuzzer(handles handles.c ze_loader sl_base)
add_dependencies(fuzz_handles ze_sealevel_cpu)
