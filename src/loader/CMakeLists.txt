set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
sl_generate(loader ${generated} OUTPUTS exports.c own_functions.h routes.c)
sl_generate(wrapping ${generated} OUTPUTS unwrappers.c)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/system_[a-z]+\\.c$")
sl_add_drop_in(ze_loader ${sources} $<IF:$<BOOL:${WIN32}>,system_windows.c,system_linux.c>
    ${generated}/exports.c ${generated}/own_functions.h ${generated}/routes.c ${generated}/unwrappers.c)
target_include_directories(ze_loader PRIVATE ${generated})
target_link_libraries(ze_loader PUBLIC sl_api PRIVATE "$<$<BOOL:${WIN32}>:cfgmgr32;setupapi>")
add_library(LevelZero::ze_loader ALIAS ze_loader)
