import shutil

import pytest

from support.bench import item, lines


@pytest.fixture
def shard(bench):
    """Five items, of which item n covers n of 4 facts, and a way to run a shard of them."""
    facts = ["One.", "Two.", "Three.", "Four."]
    bench.golden(*(item(lines("Hello.", *facts[:n]), *facts) for n in range(5)), recall=0.5)
    canary = bench.canary()

    def run(which, *more, folder=None):
        folder = folder or f"shards/{which[0]}"
        return bench.eval("--canary", canary, "--run-dir", folder, "--shard", which, *more)

    return run


def untimed(results):
    for usage in (results["usage"], results["usage"]["target"], results["usage"]["judges"]):
        usage.update(p50_seconds=None, p95_seconds=None)
    return results


def test_merged_shards_give_the_results_of_one_run(bench, shard):
    parts = [shard(which) for which in ("1/3", "2/3", "3/3")]
    assert [list(part.statuses) for part in parts] == [["a", "d"], ["b", "e"], ["c"]]
    assert [part.code for part in parts] == [1, 0, 0] and "`merge`" in parts[0].err
    whole = bench.eval("--canary", bench.canary())
    words = ("merge", "shards/3", "shards/1", "shards/2", "--run-dir", "all", "--json")
    merged = bench.run(*words)
    assert (merged.code, merged.value("recall")) == (0, 0.5)
    assert untimed(merged.json) == untimed(whole.json)
    assert bench.run(*words).json == merged.json
    shutil.rmtree(bench.dir / "shards")
    assert bench.run("check", "all", "--json").json == merged.json
    assert bench.read("all/outputs/c/1.md") == lines("Hello.", "One.", "Two.")
    bench.forget_jobs()
    assert bench.eval("--canary", bench.canary(), "--run-dir", "all").code == 0
    assert bench.jobs() == []


@pytest.mark.parametrize(
    ("second", "said"),
    [
        (None, "Shard 2/2 is missing"),
        (["1/2"], "is shard 1/2, and so is"),
        (["2/3"], "in its number of shards"),
        (["2/2", "--iterations", "2"], "in its iterations"),
        (["2/2", "--model", "other"], "in its backends or models"),
        (["2/2", "--canary", "off"], "in its canary"),
        (["2/2", "--max-calls", "4"], "unfinished"),
    ],
)
def test_a_missing_or_mismatched_shard_is_an_error(bench, shard, second, said):
    shard("1/2")
    if second:
        shard(*second, folder="other")
    ran = bench.run("merge", "shards/1", *["other"] * bool(second), "--run-dir", "all")
    assert ran.code == 2 and said in ran.err and not (bench.dir / "all").exists()


def test_shards_of_different_skills_do_not_merge(bench, shard):
    shard("1/2")
    bench.write("golden/skill/more.md", "More.")
    shard("2/2")
    ran = bench.run("merge", "shards/1", "shards/2", "--run-dir", "all")
    assert ran.code == 2 and "in its skill" in ran.err
    assert "--shard 1/2" in bench.run("check", "shards/1").err


@pytest.mark.parametrize("which", ["0/2", "3/2", "2", "1/6"])
def test_a_shard_that_cannot_be_costs_no_call(bench, shard, which):
    ran = shard(which)
    assert (ran.code, bench.jobs()) == (2, []) and "--shard" in ran.err
