"""`verify` on what real repositories hold: marketplaces, loose mentions, cases and waivers."""

import zipfile

import pytest

from support.verify import TOTAL, case_of, not_passed, verify, write_suite

KEY = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


def skill(name, body=""):
    return f"---\nname: {name}\ndescription: Answers riders.\n---\n{body}\n"


def warnings(ran):
    return "\n".join(map(str, ran.json["warnings"]))


def test_a_path_that_is_only_mentioned_is_a_warning_and_a_link_still_fails(bench):
    body = "In your project:\n```sh\nnode scripts/fill.js\n```\nThere is no `scripts/start.py`."
    bench.write("suite/SKILL.md", skill("suite", body))
    ran = verify(bench)
    assert ran.code == 0 and len(ran.json["warnings"]) == 2
    assert "line 7: mentions scripts/fill.js" in warnings(ran)
    bench.write("suite/SKILL.md", skill("suite", f"{body} See [it](scripts/start.py)."))
    ran = verify(bench)
    assert not_passed(ran) == {"suite/static/links": "fail"} and "start.py" not in warnings(ran)


def test_a_marketplace_has_its_plugins_verified_and_namesakes_told_apart(bench):
    plugins = [
        {"name": "bus", "source": "./plugins/bus"},
        {"name": "tram", "source": "tram"},
        {"name": "loose", "source": "./", "strict": False, "skills": ["./more/far/ferry"]},
        {"name": "far", "source": {"source": "github", "repo": "qa/far"}},
    ]
    listing = {"name": "town", "metadata": {"pluginRoot": "./plugins"}, "plugins": plugins}
    bench.write("suite/.claude-plugin/marketplace.json", listing)
    bench.write("suite/plugins/bus/.claude-plugin/plugin.json", {"name": "Bus!"})
    bench.write("suite/plugins/tram/hooks/hooks.json", "{")
    bench.write("suite/more/far/ferry/SKILL.md", skill("ferry"))
    for plugin in ("bus", "tram"):
        bench.write(f"suite/plugins/{plugin}/skills/depot/SKILL.md", skill("depot", "[a](a.md)"))
        waive = [{"check": "depot/static/links", "reason": "Built later."}] * (plugin == "bus")
        own = {"static": {"files": ["SKILL.md"]}, "waive": waive}
        bench.write(f"suite/plugins/{plugin}/skills/depot/verify.json", own)
    ran = verify(bench)
    failed = {"plugin:bus/static/manifests", "plugin:tram/static/json", "tram:depot/static/links"}
    assert set(not_passed(ran)) == failed
    assert {"ferry/static/name", "bus:depot:depot/static/files"} <= set(ran.statuses)
    assert len(ran.json["warnings"]) == 1 and "is kept elsewhere" in warnings(ran)
    alone = verify(bench, "--skill", "bus:depot")
    assert alone.code == 0 and "bus:depot:depot/static/files" in alone.statuses


def test_the_zip_leaves_out_and_names_what_is_not_to_be_shipped(bench):
    bench.write("suite/SKILL.md", skill("suite", "Read far.md."))
    kept = ["SKILL.md", ".env.example", "notes.md", "near.md"]
    apart = {
        ".env": f"GITHUB={KEY}\n",
        "scripts/.env.local": "A=1",
        "evals/evals.json": "{}",
        "evals/files/x.csv": "",
        "queries.json": [{"query": "Bus?", "should_trigger": True}],
    }
    for name, text in {**apart, ".env.example": "A=", "notes.md": ""}.items():
        bench.write(f"suite/{name}", text)
    outside = bench.write("private/far.md", "")
    links = {"near.md": "notes.md", "far.md": outside, "all": outside.parent}
    links |= {"key.csv": "evals/files/x.csv", "vars": ".env"}
    for name, target in links.items():
        (bench.dir / "suite" / name).symlink_to(target)
    ran = verify(bench, "--package", "a.zip")
    assert ran.code == 0
    with zipfile.ZipFile(bench.dir / "a.zip") as archive:
        assert set(archive.namelist()) == {f"suite/{name}" for name in kept}
    named = [".env", "all", "evals", "far.md", "key.csv", "queries.json", ".env.local", "vars"]
    assert len(ran.json["warnings"]) == len(named)
    assert all(f"{name}: " in warnings(ran) for name in named)
    assert warnings(ran).count("SKILL.md names it") == 1


def test_a_waiver_takes_only_its_findings_which_stay_in_sight(bench):
    waivers = [
        {"check": "*/static/secrets", "match": "sample.txt", "reason": "A revoked sample."},
        {"check": "plan/*total", "reason": "Known since May."},
        {"check": "skill/static/links", "match": "scripts/theirs.js", "reason": "The user's."},
        {"check": "skill/static/name", "reason": "Mended since."},
        {"check": "skill/static/nmae", "reason": "A slip."},
    ]
    write_suite(bench, top={"waive": waivers}, invariants=[{**TOTAL, "value": 6}])
    bench.write("suite/skill/SKILL.md", skill("skill", "Run scripts/theirs.js."))
    bench.write("suite/skill/sample.txt", f"{KEY}\n" * 12)
    ran = verify(bench)
    assert ran.code == 0 and ran.value("pass_rate") == 1
    waived = case_of(ran, "skill/static/secrets")["waived"]
    assert len(waived) == 12 and waived[0]["reason"] == "A revoked sample."
    assert all(reason in bench.read("out/report.md") for reason in ("since May", "revoked sample"))
    stale, slip = map(str, ran.json["warnings"])
    assert "waive[3]" in stale and "no such finding" in stale and "is no check" in slip
    assert verify(bench, "--only", "static").json["warnings"] == []
    bench.write("suite/skill/z.txt", KEY)
    ran = verify(bench)
    seen = case_of(ran, "skill/static/secrets")["seen"]
    assert ran.code == 1 and "z.txt" in seen and "sample.txt" not in seen


@pytest.mark.parametrize("reason", [{}, {"reason": " "}])
def test_a_waiver_without_a_reason_is_refused(bench, reason):
    write_suite(bench, top={"waive": [{"check": "*", **reason}]})
    ran = verify(bench)
    assert ran.code == 2 and "waive[0].reason: is missing. Say why" in ran.err


def test_no_waiver_turns_an_error_into_a_pass(bench):
    write_suite(bench, top={"waive": [{"check": "*", "reason": "All."}]}, command=["no-such-tool"])
    assert verify(bench).code == 2
