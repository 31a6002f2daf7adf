# One libFuzzer program for each source here. tests/fuzz/run builds and runs them.
add_custom_target(fuzzers)
foreach(name onnx property nnet tables witness)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE cinch_io)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
