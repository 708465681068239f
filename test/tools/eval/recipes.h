// Chooses random pipelines, and captures them.
#pragma once

#include "captured.h"
#include "support/random_pipeline.h"

namespace test {

// The first seed, and one past the last. RANDOM_PIPELINES may give a count, or a range such as 200-399.
inline std::pair<int, int> chosen_pipelines(int usual_count) {
    const char *setting = std::getenv("RANDOM_PIPELINES");
    const std::string text = setting != nullptr ? setting : std::to_string(usual_count);
    const size_t dash = text.find('-');
    return dash == std::string::npos ? std::pair(0, std::stoi(text))
                                     : std::pair(std::stoi(text), std::stoi(text.substr(dash + 1)) + 1);
}

inline tool::Dump capture_recipe(const Recipe &recipe) {
    const RandomPipeline pipeline = random_pipeline(recipe);
    return capture(pipeline.output, pipeline.size);
}

} // namespace test
