hldump_add_pytest(viewer . ENVIRONMENT HLDUMP=$<TARGET_FILE:hldump_cli> RUN_CORNERS=$<TARGET_FILE:run_corners>)
set_tests_properties(viewer PROPERTIES COST 70)
