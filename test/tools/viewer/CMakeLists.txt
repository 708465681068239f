hldump_add_pytest(server test_server.py ENVIRONMENT HLDUMP=$<TARGET_FILE:hldump_cli>)
hldump_add_pytest(viewer . ENVIRONMENT HLDUMP=$<TARGET_FILE:hldump_cli> RUN_CORNERS=$<TARGET_FILE:run_corners>
                                       PYTEST_ADDOPTS=--ignore-glob=*/test_server.py)
set_tests_properties(viewer PROPERTIES COST 70)
