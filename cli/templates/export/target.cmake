# {signature}, for {platform}.

# The header checks the architecture and the float ABI. Only the flags tell one core from another.
get_directory_property(dunnock_flags COMPILE_OPTIONS)
string(REGEX MATCHALL "-mcpu=[a-z0-9-]+" dunnock_cores "${{CMAKE_C_FLAGS}} ${{dunnock_flags}}")
if(dunnock_cores AND NOT "{cores}" STREQUAL "" AND NOT DUNNOCK_ANY_CORE)
  list(GET dunnock_cores -1 dunnock_core)
  if(NOT dunnock_core MATCHES "^-mcpu=({cores})$")
    message(FATAL_ERROR "lib{name}.a is for {platform}, and this build has ${{dunnock_core}}. "
      "Export it again with the right --cpu.")
  endif()
endif()

if(DEFINED ZEPHYR_CURRENT_MODULE_DIR)
  zephyr_library_import({name} "${{CMAKE_CURRENT_LIST_DIR}}/lib{name}.a")
  zephyr_include_directories("${{CMAKE_CURRENT_LIST_DIR}}")
else()
  add_library({name} STATIC IMPORTED GLOBAL)
  set_target_properties({name} PROPERTIES
    IMPORTED_LOCATION "${{CMAKE_CURRENT_LIST_DIR}}/lib{name}.a"
    INTERFACE_INCLUDE_DIRECTORIES "${{CMAKE_CURRENT_LIST_DIR}}")
  if(DUNNOCK_ANY_CORE)
    set_property(TARGET {name} PROPERTY INTERFACE_COMPILE_DEFINITIONS DUNNOCK_ANY_CORE)
  endif()
endif()
