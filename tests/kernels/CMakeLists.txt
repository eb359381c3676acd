if(NOT SEALEVEL_DRIVERS)
    return()
endif()

# add_kernel_cases(NAME FOLDER ISA [runner option...])
function(add_kernel_cases name folder isa)
    add_test(NAME ${name}
             COMMAND Python3::Interpreter -B -m runner --loader $<TARGET_FILE:ze_loader> --modules
                     ${CMAKE_CURRENT_BINARY_DIR}/modules ${ARGN} ${folder}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT SEALEVEL_CPU_ISA=${isa} COST 30)
endfunction()

set(lower_levels scalar)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(APPEND lower_levels sse4)
endif()

function(add_kernel_cases_at_each_level name folder)
    add_kernel_cases(${name} ${folder} "")
    foreach(isa ${lower_levels})
        add_kernel_cases(${name}_${isa} ${folder} ${isa} --cpu-only)
    endforeach()
endfunction()

add_kernel_cases_at_each_level(kernels_cases ${CMAKE_CURRENT_SOURCE_DIR}/cases)

set(random ${CMAKE_CURRENT_BINARY_DIR}/random)
file(GLOB generator CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/vectoriser/random_kernels/*.*)
add_custom_command(
    OUTPUT ${random}/random-0.cl
    COMMAND ${CMAKE_COMMAND} -E env CC=${CMAKE_C_COMPILER} $<TARGET_FILE:Python3::Interpreter> -B -m random_kernels ${random}
            --count 40 --statements 30
    DEPENDS ${generator}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/vectoriser
    VERBATIM)
add_custom_target(random_kernels ALL DEPENDS ${random}/random-0.cl)
add_kernel_cases_at_each_level(random_kernels ${random})
