"""Which random schedules to run. RANDOM_SCHEDULES is a count, or a range such as 200-399."""

import os

HALIDE = int(os.environ["HALIDE_MAJOR"])

# Seeds that fail with no hldump in the program, by cause. They are known up to 399 for Halide 21, and
# among the usual seeds for the others. Any other seed that fails, with hldump or without, fails the test.
WRONG_OUTPUT = "Halide's output differs from that of the unscheduled pipeline"
ASYNC_REFUSED = "Halide refuses a producer between an async stage's storage and its computation"
EXCUSED = {
    14: {"random": {WRONG_OUTPUT: [7]}, "varied": {WRONG_OUTPUT: [0]}},
    19: {"random": {WRONG_OUTPUT: [7]}, "varied": {ASYNC_REFUSED: [0]}},
    21: {
        "random": {WRONG_OUTPUT: [7, 53, 67, 115, 171, 201, 294]},
        "varied": {WRONG_OUTPUT: [159, 197], ASYNC_REFUSED: [0, 7, 80, 144, 154, 168, 225, 294, 297]},
    },
}

USUAL = {"random": range(12), "varied": range(6)}
AHEAD_OF_TIME = [2, 3, 4, 5, 6, 25]

# Chosen for what Halide 21 makes of them.
HARD = {
    "random": [
        # A stage slides inside a production that has an overhang or is warming up.
        *(442, 446, 681, 711, 739, 760, 807),
        # Such a stage's producer is needed only for what a later production keeps.
        *(847, 1247),
        # Halide stores garbage while a window warms up.
        *(1262, 2311),
    ],
    # An async stage is in a loop that warms up a window.
    "varied": [459],
}


def chosen_range():
    setting = os.environ.get("RANDOM_SCHEDULES")
    if setting is None:
        return None
    first, dash, last = setting.partition("-")
    return range(int(first), int(last) + 1) if dash else range(int(first))


def seeds_of(kind):
    excused = {seed for seeds in EXCUSED.get(HALIDE, EXCUSED[21])[kind].values() for seed in seeds}
    seeds = {*(chosen_range() or USUAL[kind]), *(HARD[kind] if HALIDE >= 21 else [])}
    return sorted(seeds - excused)
