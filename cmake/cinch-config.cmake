# find_package(cinch) gives the target cinch::cinch.
if(TARGET cinch::cinch)
  return()
endif()
include(${CMAKE_CURRENT_LIST_DIR}/cinch-targets.cmake)

# A process has one C++ runtime, which must be the newer of the compiler's and ours.
block()
  get_filename_component(ours ${CMAKE_CURRENT_LIST_DIR}/../../cinch/libstdc++.so.6 ABSOLUTE)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
                  OUTPUT_VARIABLE theirs OUTPUT_STRIP_TRAILING_WHITESPACE)
  foreach(runtime theirs ours)
    file(REAL_PATH "${${runtime}}" file)
    string(REGEX MATCH "[0-9][0-9.]*$" ${runtime}_version "${file}")
  endforeach()
  if(EXISTS ${ours} AND ours_version VERSION_GREATER_EQUAL theirs_version)
    set_property(TARGET cinch::cinch APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${ours})
  endif()
endblock()
