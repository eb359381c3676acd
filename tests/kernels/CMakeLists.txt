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

foreach(suite kernels vectoriser)
    set(folder ${PROJECT_SOURCE_DIR}/tests/${suite}/cases)
    if(EXISTS ${folder})
        add_kernel_cases(${suite}_cases ${folder} "")
        foreach(isa ${lower_levels})
            add_kernel_cases(${suite}_cases_${isa} ${folder} ${isa} --cpu-only)
        endforeach()
    endif()
endforeach()
