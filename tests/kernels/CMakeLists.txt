if(NOT SEALEVEL_DRIVERS)
    return()
endif()

set(levels "" scalar tuned)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(APPEND levels sse4)
endif()
set(python_path PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/vectoriser)

# add_at_each_level(NAME MODULE argument...): on every device, and on the CPU with each lower instruction set,
# and with every refinement of the tuner.
function(add_at_each_level name)
    foreach(level IN LISTS levels)
        string(JOIN _ test ${name} ${level})
        add_test(NAME ${test} COMMAND Python3::Interpreter -B -m ${ARGN} --loader $<TARGET_FILE:ze_loader>
                                      $<$<BOOL:${level}>:--cpu-only> COMMAND_EXPAND_LISTS)
        set(setting $<IF:$<STREQUAL:${level},tuned>,SEALEVEL_CPU_TUNING=eager,SEALEVEL_CPU_ISA=${level}>)
        set_tests_properties(${test} PROPERTIES ENVIRONMENT "${python_path};${setting}" COST 30)
        sl_preload_sanitizer(${test})
    endforeach()
endfunction()

add_at_each_level(kernels_cases runner --modules ${CMAKE_CURRENT_BINARY_DIR}/modules ${CMAKE_CURRENT_SOURCE_DIR}/cases)
# The cases for what stepwise code does in a way of its own.
file(GLOB stepwise_cases CONFIGURE_DEPENDS cases/subgroup-*.cl cases/group-*.cl cases/generic-*.cl cases/barrier-i*.cl
     cases/barrier-early-return.cl cases/work-item-queries.cl)
add_test(NAME kernels_cases_stepwise
         COMMAND Python3::Interpreter -B -m runner --modules ${CMAKE_CURRENT_BINARY_DIR}/modules --debug-info --cpu-only
                 --loader $<TARGET_FILE:ze_loader> ${stepwise_cases})
set_tests_properties(kernels_cases_stepwise PROPERTIES ENVIRONMENT "${python_path};SEALEVEL_DEBUGGER=1")
sl_preload_sanitizer(kernels_cases_stepwise)

set(random ${CMAKE_CURRENT_BINARY_DIR}/random)
file(GLOB generator CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/vectoriser/random_kernels/*.*)
add_custom_command(
    OUTPUT ${random}/0.json
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${random}
    COMMAND ${CMAKE_COMMAND} -E env CC=${CMAKE_C_COMPILER} ${python_path} $<TARGET_FILE:Python3::Interpreter> -B -m
            random_kernels write ${random} --count 40 --statements 6 60
    DEPENDS ${generator}
    VERBATIM)
add_custom_target(random_kernels ALL DEPENDS ${random}/0.json)
add_at_each_level(random_kernels random_kernels run ${random})
