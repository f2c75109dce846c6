import pytest

from aissert.grading.parts import pieces
from support.bench import item, lines


def test_a_long_list_of_facts_goes_in_even_batches(bench):
    facts = [f"Fact {n} holds." for n in range(60)]
    bench.golden(item(lines(*facts[:45]), *facts))
    ran = bench.eval()
    assert (ran.code, ran.value("recall"), ran.value("precision")) == (0, 0.75, 1)
    assert [len(job["payload"]["facts"]) for job in bench.jobs("recall")] == [20, 20, 20]
    assert sorted(len(job["payload"]["facts"]) for job in bench.jobs("precision")) == [22, 23]
    assert bench.run("check", "run", "--json").json == ran.json


def test_a_long_output_is_extracted_in_pieces_and_recalled_whole(bench):
    said = [f"Claim {n} {'is long ' * 30}." for n in range(60)]
    output = lines(*said, said[0], "Made up.")
    bench.golden(item(lines(*said), said[0], said[-1]))
    bench.rules({"role": "target", "reply": output})
    ran = bench.eval()
    assert (ran.value("precision"), ran.value("recall")) == (60 / 61, 1)
    parts = [job["payload"]["output"] for job in bench.jobs("extractor")]
    assert len(parts) == 3 and "".join(sorted(parts, key=output.index)) == output
    assert [job["payload"]["text"] for job in bench.jobs("recall")] == [output]
    claims = ran.json["cases"][0]["iterations"][0]["claims"]
    assert [claim["id"] for claim in claims] == [f"f{n}" for n in range(1, 62)]


def test_one_failed_batch_is_an_error_and_is_the_only_one_asked_again(bench):
    facts = [f"Fact {n} holds." for n in range(30)]
    bench.golden(item("Fact 0 holds.", *facts), recall=0)
    bench.rules({"role": "recall", "when": "Fact 29", "reply": "no"})
    assert (bench.eval().code, bench.rules(), bench.forget_jobs()) == (2, None, None)
    assert bench.eval().value("recall") == 1 / 30 and len(bench.jobs()) == 1


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("Words here.\n\n" * 300 + "## Next\n" + "More.\n" * 900, "here.\n\n"),
        ("It costs 1.5 units. " * 900, "units. "),
        ("\u96e8\u304c\u964d\u3063\u305f\u3002" * 2000, "\u3002"),
        ("x" * 13000, "x"),
    ],
    ids=["heading", "sentence", "no spaces", "no break"],
)
def test_pieces_end_at_the_best_break_and_lose_nothing(text, ending):
    parts = list(pieces(text))
    assert "".join(parts) == text and max(map(len, parts)) <= 6000
    assert len(parts) > 1 and parts[0].endswith(ending)
