hldump_add_pytest(report . ENVIRONMENT HLDUMP=$<TARGET_FILE:hldump_cli> RUN_CORNERS=$<TARGET_FILE:run_corners>)
set_tests_properties(report PROPERTIES COST 70)
