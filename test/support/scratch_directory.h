// A fixture that runs each test in an empty working directory.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include <gtest/gtest.h>

namespace test {

inline std::string read_file(const std::string &path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
}

inline std::set<std::string> files_in(const std::string &directory) {
    std::set<std::string> names;
    for (const auto &entry : std::filesystem::directory_iterator(directory)) {
        names.insert(entry.path().filename());
    }
    return names;
}

class InScratchDirectory : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_NE(mkdtemp(directory.data()), nullptr);
        std::filesystem::current_path(directory);
    }
    void TearDown() override {
        std::filesystem::current_path(previous);
        std::filesystem::remove_all(directory);
    }

private:
    std::filesystem::path previous = std::filesystem::current_path();
    std::string directory = std::filesystem::temp_directory_path() / "hldump-test-XXXXXX";
};

} // namespace test
