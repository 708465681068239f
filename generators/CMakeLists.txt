add_library(hldump_halide STATIC
            allocations.cpp attach.cpp direct_dumps.cpp extern_reads.cpp inject_records.cpp instrument.cpp
            late_expr.cpp layout.cpp lowering_target.cpp marker_links.cpp markers.cpp needs.cpp plan.cpp
            reachability.cpp ring_slot.cpp runtime_calls.cpp slides.cpp windows.cpp)
add_library(hldump::halide ALIAS hldump_halide)
target_include_directories(hldump_halide PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(hldump_halide PUBLIC Halide::Halide hldump_runtime)
hldump_tune_halide_program(hldump_halide)
set_target_properties(hldump_halide PROPERTIES EXCLUDE_FROM_ALL ON)
