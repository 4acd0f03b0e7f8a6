import asyncio
import threading

import pytest

from galton.api.serving.machine import usable_cores, usable_memory
from galton.api.serving.memory import Claim, Memory
from galton.api.serving.pool import Pool, Share
from galton.api.serving.turns import Turns
from galton.engine.errors import Cancelled, Refusal
from galton.engine.job import Job, Workers
from galton.engine.run import run


@pytest.mark.parametrize(
    "files",
    [
        {"cpu.max": "50000 100000", "memory.max": "1000"},
        {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000", "memory/memory.limit_in_bytes": "1000"},
    ],
    ids=["cgroup v2", "cgroup v1"],
)
def test_a_containers_quotas_are_respected(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    assert (usable_cores(tmp_path), usable_memory(tmp_path)) == (1, 1000)


def test_no_quota(tmp_path):
    unlimited = (usable_cores(tmp_path), usable_memory(tmp_path))
    (tmp_path / "cpu.max").write_text("max 100000")
    (tmp_path / "memory.max").write_text("max")
    assert (usable_cores(tmp_path), usable_memory(tmp_path)) == unlimited


def test_memory_that_never_fits_differs_from_memory_that_is_taken():
    memory = Memory(10 * 2**20)
    first, second = Claim(memory), Claim(memory)
    first.grow(10 * 2**20, "one")
    second.grow(1000, "a little")
    for size, code in ((11 * 2**20, "limit"), (2 * 2**20, "busy")):
        with pytest.raises(Refusal) as caught:
            second.grow(size, "more")
        assert caught.value.code == code
    first.release()
    second.grow(2 * 2**20, "more")
    second.release()
    assert memory.in_use == 0


def test_a_new_run_goes_ahead_of_a_long_one():
    pool, order, gate = Pool(1), [], threading.Event()
    long, new = Share(pool), Share(pool)
    long.submit(gate.wait)
    futures = [long.submit(order.append, "long"), long.submit(order.append, "long"), new.submit(order.append, "new")]
    gate.set()
    for future in futures:
        future.result()
    assert order == ["new", "long", "long"]


def test_a_run_keeps_its_order_bounds_its_work_and_stops_when_cancelled():
    job, started, seen = Job(threads=Workers(Share(Pool(3)), 3)), [], []

    def consume():
        for number in run(lambda chunk: started.append(chunk) or sum(run(int, [chunk, 0])), range(10**12)):
            seen.append(number)
            job.cancelled = number == 50

    with pytest.raises(Cancelled):
        job.perform(consume)
    assert seen == list(range(51))
    assert len(started) < 60


def test_those_who_come_together_take_each_step_in_turn():
    turns, steps = Turns(), []

    async def request(name):
        async with turns:
            for step in "12":
                steps.append(name + step)
                await turns

    async def crowd():
        await asyncio.gather(*map(request, "abc"))

    asyncio.run(crowd())
    assert steps == ["a1", "b1", "c1", "a2", "b2", "c2"]
