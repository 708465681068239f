// How frames are kept where there are only named arrays: as "<pipeline>/frame<N>/<stage>".
#pragma once

#include "reader/dump.h"

namespace hldump::tool {

std::string name_in_frame_folder(const Frame &frame, const Stage &stage);

// Stages that all have such names go back into frames; any others make one frame.
std::vector<Frame> frames_of(std::vector<Stage> stages);

} // namespace hldump::tool
