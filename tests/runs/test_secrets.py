"""No secret is stored or shown, and hiding one changes no verdict."""

import html
import json
from urllib.parse import quote

import pytest

from aissert.checks.subject import Subject
from aissert.checks.vocabulary import parse_check, run_check
from aissert.core.request import escape_json
from aissert.core.secrets import hide
from aissert.formats.fields import Diagnostics, Fields
from support.bench import item

KEY = "sk-ant-api03-Zq8/Lm+Tw_4vXr7KpYd2Hn"
NO_KEY = {"type": "not_regex", "pattern": "sk-ant-[a-z0-9]+"}


def stored(bench, folder="run"):
    return "".join(p.read_text() for p in (bench.dir / folder).rglob("*") if p.is_file())


@pytest.mark.parametrize(
    ("name", "value", "is_hidden"),
    [
        ("MY_API_KEY", KEY, True),
        ("PGPASSWORD", "hunter2-x9", True),
        ("NPM_TOKEN_2", "abcdefghijklmnopq", True),
        ("TOKEN_URL", "https://me:pw12345678@host/x", True),
        ("AWS_SECRET_ACCESS_KEY", "/K7MDENG/bPxRfiCYzQ9", True),
        ("KEYCLOAK_URL", "https://login.example.test/auth", False),
        ("OAUTH_TOKEN_URL", "https://login.example.test/token", False),
        ("TOKENIZER_MODEL", "bert-base-uncased-v2", False),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/home/me/project-12/account.json", False),
        ("MAX_TOKENS", "100000000", False),
        ("DB_PASSWORD", "postgres", False),
    ],
)
def test_which_variables_hold_secrets(monkeypatch, name, value, is_hidden):
    monkeypatch.setenv(name, value)
    assert (hide(f"See {value}.") != f"See {value}.") == is_hidden


@pytest.mark.parametrize(
    "spell",
    [
        json.dumps,
        escape_json,
        html.escape,
        lambda key: json.dumps(json.dumps(key)).replace("/", "\\/"),
        lambda key: quote(key, safe=""),
        lambda key: key.replace("_", "\\_"),
        lambda key: f"{key[:24]}...",
    ],
)
def test_a_key_is_hidden_however_it_is_spelled(monkeypatch, spell):
    key = 'p4ss"w<rd$\\Zq8/Lm+Tw_4vXr7KpYd2\u00e9Hn'
    monkeypatch.setenv("A_SECRET", key)
    assert "Zq8" not in hide(spell(key)) and "[hidden]" in hide(spell(key))
    assert json.loads(hide(json.dumps([f'\\"{key}"']))) == ['\\"[hidden]"']


def test_a_check_sees_a_printed_key_then_and_later_and_a_new_check_cannot(bench):
    in_file = {**NO_KEY, "file": "log.txt"}
    bench.golden(item("Go.", checks=[NO_KEY], oracles=[in_file], criteria=["Here"]))
    bench.rules({"role": "target", "reply": f"Here: {KEY}", "write": {"log.txt": KEY}})
    bench.env["MY_API_KEY"] = KEY
    ran = bench.eval()
    del bench.env["MY_API_KEY"]
    for result in (ran, bench.run("check", "run", "--json")):
        assert (result.code, result.value("check_rate"), result.value("task_success_rate")) == (
            1,
            0,
            0,
        )
    assert "Zq8" not in stored(bench) + ran.out + ran.err + json.dumps(bench.jobs("recall"))
    assert "real secret key" in bench.jobs("recall")[0]["prompt"]
    newer = {"type": "not_contains", "value": "api03"}
    bench.golden(item("Go.", checks=[NO_KEY, newer], oracles=[in_file]))
    again = bench.eval("--regrade", "run", "--run-dir", "again")
    assert again.code == 2 and '"not_contains-2" is newer than the trial' in again.err


def test_a_key_in_given_outputs_or_in_the_manifest_is_not_stored(bench):
    other = "tok-from-the-manifest-7"
    checks = [{"type": "contains", "value": other}, NO_KEY]
    bench.golden(item("Go.", checks=checks), env={"SERVICE_TOKEN": other})
    bench.write("outputs/a.md", f"{KEY} and {other}")
    bench.env["MY_API_KEY"] = KEY
    assert bench.eval("--outputs", "outputs").value("check_rate") == 0.5
    assert bench.run("check", "run", "--json").value("check_rate") == 0.5
    assert "Zq8" not in stored(bench) and other not in stored(bench)


def test_a_key_that_a_script_prints_is_in_no_report_of_verify(bench):
    bench.write("s/SKILL.md", "---\nname: s\ndescription: Prints.\n---\nRun it.\n")
    bench.write("s/leak.py", "import os; print(os.environ['MY_API_KEY'])")
    case = {"id": "c", "command": ["python3", "leak.py"], "invariants": [NO_KEY]}
    bench.write("s/verify.json", {"cases": [case]})
    bench.env["MY_API_KEY"] = KEY
    ran = bench.run("verify", "s", "--run-dir", "run", "--json")
    assert ran.code == 1 and "[hidden]" in stored(bench), ran.err
    assert "Zq8" not in stored(bench) + ran.out + ran.err


@pytest.mark.parametrize(
    "check",
    [
        {"type": "not_regex", "pattern": "sk-ant-api03-\\w{3}"},
        {"type": "not_regex", "pattern": "[A-Z]q8.{20}"},
        {"type": "equals", "value": "Short."},
    ],
    ids=["its start", "its middle", "a text that is cut inside it"],
)
def test_a_check_never_quotes_a_piece_of_a_key(monkeypatch, check):
    monkeypatch.setenv("MY_API_KEY", KEY)
    rule = parse_check(Fields(check, "", Diagnostics()), "c")
    result = run_check(rule, Subject(f"{'x' * 58} {KEY} and more words"))
    assert not result.passed and "[hidden]" in result.detail and "q8" not in result.detail
