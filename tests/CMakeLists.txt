find_package(GTest REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)
find_library(GMPXX_LIBRARY gmpxx REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)

# One program for each folder, which tests the folder of src/ that has its name.
foreach(module numeric graph query io bound lp hull inn refine search library)
  file(GLOB sources CONFIGURE_DEPENDS ${module}/*.cpp)
  add_executable(test_${module} ${sources})
  target_include_directories(test_${module} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(test_${module} PRIVATE -O1)
  target_link_libraries(test_${module} PRIVATE cinch_search GTest::gtest_main GTest::gmock
                                               ${MPFR_LIBRARY})
  add_test(NAME ${module} COMMAND test_${module})
endforeach()

target_link_libraries(test_library PRIVATE cinch_library)
target_link_libraries(test_hull PRIVATE ${GMPXX_LIBRARY} ${GMP_LIBRARY})
