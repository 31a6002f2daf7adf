find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF)
target_compile_options(nanobind-static PRIVATE -Wno-shadow $<$<CONFIG:Release>:-O1>)
# Its sources are not ours to lint.
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_definitions(_core PRIVATE CINCH_VERSION="${PROJECT_VERSION}")
target_include_directories(_core PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
if(NOT SKBUILD)
  # Outside a wheel the module shares its protobuf with conda's onnx package, which loads libonnx.
  # That and libonnx_proto each register ONNX's schema, and protobuf aborts on the second.
  target_link_libraries(_core PRIVATE -Wl,--no-as-needed ONNX::onnx -Wl,--as-needed)
endif()
target_link_libraries(_core PRIVATE cinch_library cinch_jobs cinch_values)
target_link_options(_core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/module.map)
add_dependencies(_core cinch)

if(SKBUILD)
  find_program(PATCHELF patchelf REQUIRED)
  install(FILES cinch_command.py DESTINATION .)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
    [[${Python_EXECUTABLE}]] [[${CMAKE_CURRENT_SOURCE_DIR}/wheel/bundle.py]]
    --module [[$<TARGET_FILE:_core>]] --program [[$<TARGET_FILE:cinch>]]
    --patchelf [[${PATCHELF}]] --nm [[${CMAKE_NM}]] --strip [[${CMAKE_STRIP}]]
    \"\${CMAKE_INSTALL_PREFIX}/cinch\")")
  return()
endif()

# With this folder on its path, Python imports the package from the sources.
set(package ${CMAKE_CURRENT_BINARY_DIR}/cinch)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
# The engine looks there for its GPU backend.
file(CREATE_LINK ${PROJECT_BINARY_DIR}/lib ${CMAKE_CURRENT_BINARY_DIR}/lib SYMBOLIC)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cinch cinch/*.py)
foreach(name ${files})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/cinch/${name} ${package}/${name} SYMBOLIC)
endforeach()
