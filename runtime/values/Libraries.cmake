# The libraries behind values/. The two for floats are header-only.
find_package(FastFloat REQUIRED)
find_package(dragonbox REQUIRED)
target_include_directories(weir_runtime SYSTEM PRIVATE
  $<TARGET_PROPERTY:FastFloat::fast_float,INTERFACE_INCLUDE_DIRECTORIES>
  $<TARGET_PROPERTY:dragonbox::dragonbox,INTERFACE_INCLUDE_DIRECTORIES>)

# Only UPPER and LOWER use it, so from the archive it costs other programs nothing.
find_library(UTF8PROC_LIBRARY NAMES libutf8proc.a utf8proc REQUIRED)
target_link_libraries(weir_runtime PUBLIC ${UTF8PROC_LIBRARY})
