add_subdirectory(base)
add_subdirectory(problem)
add_subdirectory(runner)
