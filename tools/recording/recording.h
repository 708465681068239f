// Gives the interpreter a frame of a capture.
#pragma once

#include "eval/run.h"
#include "reader/dump.h"

namespace hldump::tool {

// Null for a frame without one. It is parsed once, however many frames share it. Refuses one that is damaged.
std::shared_ptr<const ir::Algorithm> algorithm_of(const Frame &frame);

// Null or refused likewise. It has all of the frame's stages, selected or not, and may outlive the frame.
std::shared_ptr<const eval::Run> run_of(const Frame &frame);

// Whether it is a Func such as image_im, which text for people leaves out unless it is asked for.
bool stands_for_input(const Frame &frame, const Stage &stage);

} // namespace hldump::tool
