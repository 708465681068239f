"""chart.py BENCH.json OUT.svg: draws the time over the limit's for 48 MB of float32 on disk."""

import json
import sys
from pathlib import Path

LAYOUTS = ["dense", "padded", "flipped_y", "interleaved3", "transposed", "permuted"]
PEERS = ["image_io", "libtiff", "matio", "numpy", "tifffile"]
COLOURS = {"hldump": "#1b6ec2", "best other library": "#9aa5b1", "Halide's own": "#d9822b"}
LEFT, WIDTH, BAR, GROUP = 110, 520, 13, 54


def ratios(report: Path) -> dict[str, list[float]]:
    rows = {row["name"].split("/iterations")[0]: row for row in json.loads(report.read_text())["benchmarks"]}
    result = {}
    for layout in LAYOUTS:
        row = rows[f"dump/disk/48MB/{layout}/f32/odd/tiff/new"]
        result[layout] = [ms / row["limit"] for ms in (row["hldump"], min(row[p] for p in PEERS), row["Halide"])]
    return result


def draw(by_layout: dict[str, list[float]]) -> str:
    scale = WIDTH / max(max(values) for values in by_layout.values())
    height = 60 + GROUP * len(by_layout)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 680 {height}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="10" y="20" font-size="14">Time to dump 48 MB of float32, over that of one write (dashed)</text>',
    ]
    for index, (name, colour) in enumerate(COLOURS.items()):
        parts.append(f'<rect x="{LEFT + 150 * index}" y="32" width="10" height="10" fill="{colour}"/>')
        parts.append(f'<text x="{LEFT + 150 * index + 15}" y="41">{name}</text>')
    for group, (layout, values) in enumerate(by_layout.items()):
        top = 56 + GROUP * group
        parts.append(f'<text x="{LEFT - 8}" y="{top + 25}" text-anchor="end">{layout.replace("_", " ")}</text>')
        for index, (value, colour) in enumerate(zip(values, COLOURS.values(), strict=True)):
            y = top + index * (BAR + 1)
            parts.append(f'<rect x="{LEFT}" y="{y}" width="{value * scale:.1f}" height="{BAR}" fill="{colour}"/>')
            parts.append(f'<text x="{LEFT + max(value, 1) * scale + 5:.1f}" y="{y + 11}">{value:.1f}</text>')
    parts.append(f'<path d="M{LEFT + scale:.1f} 50V{height - 8}" stroke="#222" stroke-dasharray="3"/></svg>')
    return "\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(draw(ratios(Path(sys.argv[1]))))
