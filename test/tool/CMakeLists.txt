hldump_add_pytest(tool . ENVIRONMENT HLDUMP=$<TARGET_FILE:hldump_cli> ${writers})
