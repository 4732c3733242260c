# A user's project, which scripts/test-packages builds against an installed libmpsparse.
cmake_minimum_required(VERSION 3.22)
project(client LANGUAGES C)

find_package(mpsparse 0.1 REQUIRED)
add_executable(client client.c)
target_link_libraries(client PRIVATE mpsparse::mpsparse)
add_executable(static client.c)
target_link_libraries(static PRIVATE mpsparse::static)

find_package(mpsparse 0.1 REQUIRED COMPONENTS mpi)
add_executable(on_ranks on_ranks.c)
target_link_libraries(on_ranks PRIVATE mpsparse::mpi)
