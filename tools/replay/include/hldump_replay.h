// The main function of a program that runs a captured call again. hldump_add_replay writes the call.
#ifndef HLDUMP_REPLAY_H
#define HLDUMP_REPLAY_H

struct halide_filter_metadata_t;

namespace hldump {

// Takes what the pipeline's _metadata function returns, and its _argv function.
int replay_main(int argc, char **argv, const halide_filter_metadata_t *metadata, int (*pipeline)(void **));

} // namespace hldump

#endif
