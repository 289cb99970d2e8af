# The libraries behind values/. The two for floats are header-only.
find_package(FastFloat REQUIRED)
find_package(dragonbox REQUIRED)
target_include_directories(weir_runtime SYSTEM PRIVATE
  $<TARGET_PROPERTY:FastFloat::fast_float,INTERFACE_INCLUDE_DIRECTORIES>
  $<TARGET_PROPERTY:dragonbox::dragonbox,INTERFACE_INCLUDE_DIRECTORIES>)

# Its one object joins the runtime's archive, so that a program links with -lweir -lm alone. Only
# UPPER and LOWER use it, so it costs other programs nothing.
find_library(UTF8PROC_ARCHIVE libutf8proc.a REQUIRED)
add_custom_command(OUTPUT utf8proc.o COMMAND ${CMAKE_AR} x ${UTF8PROC_ARCHIVE} utf8proc.o
                   DEPENDS ${UTF8PROC_ARCHIVE} VERBATIM)
target_sources(weir_runtime PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/utf8proc.o)
