set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
sl_generate(signatures ${generated} OUTPUTS types.h signatures.c)
add_library(sl_layer_common STATIC common/call.c common/layer.c ${generated}/types.h ${generated}/signatures.c)
target_include_directories(sl_layer_common PUBLIC ${generated})
target_link_libraries(sl_layer_common PUBLIC sl_api_support sl_base)

foreach(layer validation tracing)
    sl_generate(${layer} ${generated}/${layer} OUTPUTS entry_points.c)
    file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.c)
    sl_add_drop_in(ze_${layer}_layer ${sources} ${generated}/${layer}/entry_points.c)
    target_link_libraries(ze_${layer}_layer PRIVATE sl_layer_common)
    # It keeps its records until the process ends, and reports then, however often the loader is unloaded.
    target_link_options(ze_${layer}_layer PRIVATE $<$<NOT:$<BOOL:${WIN32}>>:LINKER:-z,nodelete>)
endforeach()

# A call passes through every checker's file, so optimising across them takes a third off its cost.
include(CheckIPOSupported)
check_ipo_supported(RESULT has_ipo)
if(has_ipo AND NOT WIN32)
    set_target_properties(ze_validation_layer PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
endif()
