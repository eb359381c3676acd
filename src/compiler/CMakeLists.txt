find_program(SEALEVEL_LLVM_CONFIG llvm-config-19 REQUIRED)

function(sl_llvm_config variable)
    execute_process(COMMAND ${SEALEVEL_LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
    separate_arguments(output UNIX_COMMAND "${output}")
    set(${variable} ${output} PARENT_SCOPE)
endfunction()

sl_llvm_config(llvm_include --includedir)
sl_llvm_config(llvm_libraries --link-static --libfiles native nvptx passes irreader bitreader linker object)

# Linked statically: a client's LD_LIBRARY_PATH must not swap the LLVM that we run on.
add_library(sl_llvm INTERFACE)
target_include_directories(sl_llvm SYSTEM INTERFACE ${llvm_include})
target_link_libraries(sl_llvm INTERFACE ${llvm_libraries} stdc++ z zstd m ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS *.c spirv/*.c lower/*.c builtins/*.c cpu/*.c ptx/*.c)
add_library(sl_compiler STATIC ${sources})
target_link_libraries(sl_compiler PUBLIC sl_base sl_llvm)

include(builtins/builtins.cmake OPTIONAL)
include(ptx/ptx.cmake OPTIONAL)
