import shutil

import pytest

from support.verify import HEADER, case_of, not_passed, verify

KEY = "ghp_" + "q7Zp2Lm9Xc4Vb8Nt" * 3


def skill(name, body="", description="Does a thing.", more=""):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\n{body}"


def test_each_fault_of_a_package_fails_its_own_check(bench):
    files = {
        "bare/SKILL.md": "# No header\n",
        "twice/SKILL.md": skill("twice", more="name: twice\n"),
        "wide/SKILL.md": skill("wide", more=f"compatibility: {'x' * 501}\n"),
        "moved/SKILL.md": skill("other"),
        "a--b/SKILL.md": skill("a--b"),
        "cut/SKILL.md": skill("cut", description="Fixes bug #12 and more"),
        "long/SKILL.md": skill("long", description="x" * 1025),
        "link/SKILL.md": skill("link", "See [it](Guide.md#top).\n```\npython3 scripts/go.py\n```"),
        "link/guide.md": "",
        "python/SKILL.md": skill("python"),
        "python/a.py": "x = 1\ndef (:\n",
        "shell/SKILL.md": skill("shell"),
        "shell/a.sh": "if then fi (\n",
        "data/SKILL.md": skill("data"),
        "data/a.json": '{"a": 1,}',
        "leak/SKILL.md": skill("leak"),
        "leak/.env": f"\nGITHUB={KEY}\n",
    }
    for name, text in files.items():
        bench.write(f"suite/{name}", text)
    ran = verify(bench)
    said = {
        "bare/static/frontmatter": "has no header",
        "twice/static/frontmatter": 'line 4: "name" is given twice',
        "wide/static/frontmatter": "has 501 characters",
        "moved/static/name": 'the folder is "moved"',
        "a--b/static/name": "single inner hyphens",
        "cut/static/description": '"#12 and more" for a comment',
        "long/static/description": "1,025 characters",
        "link/static/links": "Guide.md is missing",
        "python/static/scripts": "a.py: line 2: does not parse",
        "shell/static/scripts": "a.sh: does not parse",
        "data/static/json": "a.json: line 1: is not valid JSON",
        "leak/static/secrets": "line 2: looks like a GitHub token",
    }
    assert ran.code == 1
    assert {name for name, status in ran.statuses.items() if status == "fail"} == set(said)
    for name, words in said.items():
        assert words in case_of(ran, name)["seen"]
    assert not any(KEY in path.read_text() for path in (bench.dir / "out").rglob("*.*"))


def test_what_hosts_accept_passes_with_warnings_at_most(bench):
    body = (
        "[web](https://x.test/a.md) [top](#top) [ok](my%20notes.md) `[code](gone.md)` [a](url)\n"
        "```\n[sample](gone.md)\n```\nRun ${CLAUDE_SKILL_DIR}/scripts/a.js, not scripts/<name>.py "
        "or src/scripts/build.py.\n"
    )
    text = "\n" + skill("suite", body, "Use when: asked", "model: haiku\n")
    bench.write("suite/SKILL.md", text.replace("\n", "\r\n").encode("utf-8-sig"))
    for name in ("my notes.md", "scripts/a.js", "._a.json", "__pycache__/b.json"):
        bench.write(f"suite/{name}", "")
    ran = verify(bench, path="suite/SKILL.md")
    assert (ran.code, not_passed(ran)) == (0, {})
    colon, key, space, node = ran.json["warnings"]
    assert "space before" in space
    assert "line 4" in colon and "model: not in the" in key and "node is not installed" in node


def test_a_plugin_has_every_skill_and_its_manifests_checked(bench):
    bench.write("suite/.claude-plugin/plugin.json", {"name": "p", "version": "1", "hooks": "./h"})
    bench.write("suite/.codex-plugin/plugin.json", {"name": "p", "version": "2"})
    entry = {"name": "q", "source": "./"}
    bench.write("suite/.claude-plugin/marketplace.json", {"name": "m", "plugins": [entry]})
    bench.write("suite/hooks/hooks.json", "{")
    bench.write("suite/skills/a/SKILL.md", skill("a", "${CLAUDE_PLUGIN_ROOT}/skills/b/SKILL.md"))
    bench.write("suite/skills/b/SKILL.md", skill("b", "${CLAUDE_PLUGIN_ROOT}/skills/c/SKILL.md"))
    ran = verify(bench)
    manifests = "plugin:suite/static/manifests"
    assert set(not_passed(ran)) == {manifests, "plugin:suite/static/json", "b/static/links"}
    for words in ("names ./h, which is missing", 'is "2", but "1"', 'is "q", unlike'):
        assert words in case_of(ran, manifests)["seen"]


def test_each_declared_demand_can_pass_and_fail(bench):
    static = {
        "files": ["notes.md"],
        "sections": ["Steps"],
        "schemas": {"data.json": {"required": ["a"]}},
        "tools_file": "tools.json",
        "tools": ["Bash", "save"],
        "write_tools": ["send", "drop"],
        "forbidden_claims": ["never fails"],
        "capabilities": {"partial": ["partial failure", "some rows fail"]},
    }
    skills = [{"path": name, "static": static} for name in ("good", "bad")]
    bench.write("suite/verify.json", {"skills": skills, "gates": {"pass_rate": 0}})
    body = "## Steps\nOn **partial\nfailure**, say so.\n\n- Get approval, then `send`.\n"
    body += "- Never `drop` without confirmation.\n"
    bench.write("suite/good/SKILL.md", skill("good", body, more="allowed-tools: Bash(a b), Read\n"))
    bench.write("suite/good/notes.md", "")
    bench.write("suite/good/data.json", {"a": 1})
    save = {"name": "save", "access": "write"}
    bench.write("suite/good/tools.json", [{**save, "requires_confirmation": True}])
    body = "```\n# Steps\n```\nIt NEVER fails.\n\n- `send` without confirmation.\n- `drop` it.\n"
    bench.write("suite/bad/SKILL.md", skill("bad", body + "- Confirm the date.\n"))
    bench.write("suite/bad/data.json", {})
    bench.write("suite/bad/tools.json", {"tools": [save]})
    ran = verify(bench)
    names = "files sections schema/data.json tools write-tools claims capability/partial"
    assert not_passed(ran) == {f"bad/static/{name}": "fail" for name in names.split()}
    assert case_of(ran, "bad/static/write-tools")["seen"].count("writes, but") == 3
    assert ran.value("unsupported_claim_rate") == 0.5
    assert ran.code == 1 and ran.gate("pass_rate")["passed"]


def test_yaml_outside_the_subset_is_no_verdict_on_the_skill(bench):
    bench.write("suite/skill/SKILL.md", HEADER.replace("Adds", "!a Adds"))
    ran = verify(bench)
    assert ran.code == 2 and "line 3: uses a tag" in ran.err


def test_no_skill_or_script_of_a_plugin_is_passed_over(bench):
    bench.write("suite/.claude-plugin/plugin.json", {"name": "p", "skills": ["./more/"]})
    bench.write("suite/scripts/hook", "#!/usr/bin/env python3\ndef (:\n")
    bench.write("suite/skills/ops/deep/SKILL.md", skill("deep", "{baseDir}/scripts/a.py"))
    bench.write("suite/more/extra/SKILL.md", skill("extra", '"$CLAUDE_PLUGIN_ROOT/gone.sh"'))
    bench.write("suite/skills/cut/SKILL.md", skill("cut", description="Fixes #12\n  and more"))
    failed = {"plugin:suite/static/scripts", "deep/static/links", "extra/static/links"}
    assert set(not_passed(verify(bench))) == {*failed, "cut/static/description"}
    bench.write("suite/skills/small/skill.md", skill("small"))
    ran = verify(bench)
    assert ran.code == 2 and "skill.md: hosts look for SKILL.md" in ran.err


def test_a_marketplace_with_no_plugin_manifest_is_checked(bench):
    entry = {"name": "p", "source": "./gone"}
    bench.write("suite/.claude-plugin/marketplace.json", {"name": "m", "plugins": [entry]})
    bench.write("suite/skills/a/SKILL.md", skill("a"))
    assert not_passed(verify(bench)) == {"plugin:suite/static/manifests": "fail"}


def test_sound_shell_scripts_and_sample_settings_raise_no_alarm(bench):
    settings = "postgres://app:password123@db/app\nsecret_name: billing-production-db-v2\n"
    bench.write("suite/SKILL.md", skill("suite", settings))
    bench.write("suite/a.sh", "#!/bin/bash\nshopt -s extglob\nls !(a|b)\n")
    bench.write("suite/b.sh", "#!/bin/zsh\nfor f (a b) echo $f\n")
    assert verify(bench).code == 0


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_javascript_is_parsed_as_a_script_or_as_a_module(bench):
    (bench.bin / "node").symlink_to(shutil.which("node"))
    scripts = {
        "script": "#!/usr/bin/env node\nif (!require('fs')) return;\n",
        "module": "\ufeffimport fs from 'fs';\nawait fs;\n",
        "broken": "import fs from 'fs';\nlet a = (;\n",
    }
    for name, text in scripts.items():
        bench.write(f"suite/{name}/SKILL.md", skill(name))
        bench.write(f"suite/{name}/a.js", text)
    ran = verify(bench)
    assert not_passed(ran) == {"broken/static/scripts": "fail"}
    assert "a.js:2" in case_of(ran, "broken/static/scripts")["seen"]
