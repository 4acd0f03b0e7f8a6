"""Times each row's two sides one after the other, and prints a Markdown table."""

import sys
import warnings
from collections import defaultdict
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Case, Post, case_modules, median_seconds, seconds_per_request
from tests.support import server


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def resident_megabytes(process, field):
    with suppress(OSError):  # only Linux tells
        return int(Path(f"/proc/{process.pid}/status").read_text().split(field)[1].split()[0]) / 1024
    return float("nan")


class Measured(NamedTuple):
    case: Case
    ours: float
    theirs: float
    peak: float

    @property
    def ratio(self):
        return self.theirs / self.ours


def measure(case, galton, glue):
    request, peer = case.sides()
    with suppress(OSError):
        Path(f"/proc/{galton.process.pid}/clear_refs").write_text("5")  # resets the peak
    ours = seconds_per_request(galton.http.base_url.port, request, case.throughput)
    peak = resident_megabytes(galton.process, "VmHWM:")
    if isinstance(peer, Post):
        return Measured(case, ours, seconds_per_request(glue().http.base_url.port, peer, case.throughput), peak)
    return Measured(case, ours, median_seconds(peer), peak)


def row(measured):
    """Of several families, the times are those of the middle one by ratio."""
    measured = sorted(measured, key=lambda one: one.ratio)
    worst, middle, best = measured[0], measured[len(measured) // 2], measured[-1]
    case, misses = middle.case, sum(one.ratio < one.case.target for one in measured)
    name, ratio, verdict = case.name, f"{middle.ratio:.1f}x", "**missed**" if misses else "met"
    if len(measured) > 1:
        name += f", {len(measured)} families"
        ratio += f" ({worst.ratio:.1f} {worst.case.family} to {best.ratio:.1f})"
        verdict += f" by {misses}" if misses else ""
    cells = [name, case.peer_name, duration(middle.ours), duration(middle.theirs), ratio]
    return f"| {' | '.join(cells)} | {case.target:g}x {verdict} | {middle.peak:.0f} |"


def main(words):
    warnings.simplefilter("ignore")
    with ExitStack() as stack:
        glue = cache(lambda: stack.enter_context(server(command=(sys.executable, "-m", "benchmarks.glue"))))
        print("| Work | Peer | Galton | Peer's time | Ratio | Target | Peak MB |\n|" + " --- |" * 7)
        for module in case_modules():
            rows = defaultdict(list)
            for case in module.cases():
                if all(word.lower() in f"{module.__name__} {case.name} {case.family}".lower() for word in words):
                    rows[case.name].append(case)
            if rows:
                with server(time_limit=600) as galton:  # a fresh one, so that its memory is these rows' own
                    for cases in rows.values():
                        print(row(measure(case, galton, glue) for case in cases), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
