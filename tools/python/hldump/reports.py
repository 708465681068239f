"""What `check`, `diff` and `why` return. Each field is the key of that name in the command's JSON."""

from dataclasses import dataclass
from typing import Any

Coord = tuple[int, ...]
Number = int | float


@dataclass(frozen=True, repr=False)
class Report:
    text: str
    """What the tool prints, which is also `str(report)`."""
    json: dict[str, Any]
    warnings: list[str]

    def __str__(self) -> str:
        return self.text.rstrip("\n")

    def __repr__(self) -> str:
        # One line with the verdict first, since pytest shows little more of a failed assert.
        opening = " | ".join(" ".join(line.split()) for line in self.text.split("\n\n")[0].splitlines())
        return f"<{type(self).__name__}: {opening}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


@dataclass(frozen=True)
class Coverage:
    examined: int
    unselected: int
    filtered: int
    not_stored: int
    one_sided: int


@dataclass(frozen=True)
class NamedValue:
    name: str
    value: str


@dataclass(frozen=True)
class Reached:
    stage: str
    count: int
    coord: Coord
    stored: Number
    expected: str | None


@dataclass(frozen=True)
class Disagreement:
    coord: Coord
    records: list[int]
    values: list[Number]


@dataclass(frozen=True)
class Finding:
    kind: str
    stage: str | None
    update: int | None
    coord: Coord | None
    source: str | None
    source_text: str | None
    label: str | None
    frame: int
    pipeline: str | None
    input: str | None
    inherited: bool
    nan: int
    inf: int
    disagreements: int
    disagreement: Disagreement | None
    # Where a definition is to blame.
    expression: str | None
    operands: list[NamedValue] | None
    iteration: list[NamedValue] | None
    likely_causes: list[str] | None
    reached: Reached | None
    # Where the call failed or did not finish.
    result: int | None
    message: str | None
    last_finished: str | None


@dataclass(frozen=True)
class Checked:
    stages: int
    values: int
    inputs: int
    verified: int
    undecided: int


@dataclass(frozen=True, repr=False)
class CheckReport(Report):
    """True if the run is clean."""

    clean: bool
    first: Finding | None
    findings: list[Finding]
    checked: Checked
    undecided: dict[str, int]
    folded: int
    gaps: list[str]
    coverage: Coverage
    notes: list[str]

    def __bool__(self) -> bool:
        return self.clean


@dataclass(frozen=True)
class StageName:
    stage: str
    frame: int
    pipeline: str | None


@dataclass(frozen=True)
class Difference:
    coord: Coord
    a: Number
    b: Number


@dataclass(frozen=True)
class FirstDifference(Difference, StageName):
    stage_b: str


@dataclass(frozen=True)
class Region:
    min: Coord
    extent: Coord


@dataclass(frozen=True)
class Side:
    type: str
    region: Region
    computed: int


@dataclass(frozen=True)
class StageDiff(StageName):
    stage_b: str
    a: Side
    b: Side
    compared: int
    differing: int
    non_finite: int
    first: Difference | None
    max_abs: float
    max_rel: float
    max_ulp: float | None
    psnr: float


@dataclass(frozen=True, repr=False)
class DiffReport(Report):
    """True if the runs are equal."""

    equal: bool
    first: FirstDifference | None
    compared: int
    stages: list[StageDiff]
    only_in_a: list[StageName]
    only_in_b: list[StageName]
    permute: list[int] | None
    gaps: list[str]
    coverage: Coverage
    notes: list[str]

    def __bool__(self) -> bool:
        return self.equal
