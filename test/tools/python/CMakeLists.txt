set(package CMAKE=${CMAKE_COMMAND} BUILD=${PROJECT_BINARY_DIR})
foreach (name opening judging typing)
    hldump_add_pytest(python_${name} test_${name}.py ENVIRONMENT ${package})
endforeach ()

# These need the build's Halide to be the one that Python imports.
cmake_path(IS_PREFIX Python_SITEARCH "${Halide_DIR}" is_pythons_halide)
if (is_pythons_halide)
    hldump_add_pytest(python_capturing test_capturing.py ENVIRONMENT ${package})
endif ()
