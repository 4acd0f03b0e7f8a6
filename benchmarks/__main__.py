"""Times each row's two sides one after the other, and prints a Markdown table."""

import sys
import warnings
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from benchmarks.harness import Post, case_modules, median_seconds, seconds_per_request
from tests.support import server


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def resident_megabytes(process, field):
    with suppress(OSError):  # only Linux tells
        return int(Path(f"/proc/{process.pid}/status").read_text().split(field)[1].split()[0]) / 1024
    return float("nan")


def measure(case, galton, glue):
    request, peer = case.sides()
    with suppress(OSError):
        Path(f"/proc/{galton.process.pid}/clear_refs").write_text("5")  # resets the peak
    ours = seconds_per_request(galton.http.base_url.port, request, case.throughput)
    peak = resident_megabytes(galton.process, "VmHWM:")
    if isinstance(peer, Post):
        return ours, seconds_per_request(glue().http.base_url.port, peer, case.throughput), peak
    return ours, median_seconds(peer), peak


def main(words):
    warnings.simplefilter("ignore")
    with ExitStack() as stack:
        galton = stack.enter_context(server(time_limit=600))
        glue = cache(lambda: stack.enter_context(server(command=(sys.executable, "-m", "benchmarks.glue"))))
        print("| Work | Peer | Galton | Peer's time | Ratio | Target | Peak MB |\n|" + " --- |" * 7)
        for module in case_modules():
            for case in module.cases():
                if all(word.lower() in f"{module.__name__} {case.name}".lower() for word in words):
                    ours, theirs, peak = measure(case, galton, glue)
                    ratio = f"{theirs / ours:.1f}x" + ("" if theirs / ours >= case.target else " **miss**")
                    cells = [case.name, case.peer_name, duration(ours), duration(theirs), ratio]
                    print("|", " | ".join([*cells, f"{case.target:g}x", f"{peak:.0f}"]), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
