"""The parts of running on Windows that any system can check."""

import ctypes
import os
import re

import pytest

from aissert.core import files, windows
from aissert.core.errors import AissertError
from aissert.core.request import TARGET, Request, Slot
from aissert.runs.folder import new_folder
from support.bench import item

JSON = '{"allow": ["Bash(a & b)"], "at": "100%"}\n'
NODE_LAUNCHER = r"""@ECHO off
IF EXIST "%dp0%\node.exe" (
  SET "_prog=%dp0%\node.exe"
) ELSE (
  SET "_prog=node"
)
endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%"  "%dp0%\lib\host.js" %*
"""


def program(path, text=""):
    path.write_bytes(text.replace("\n", "\r\n").encode())
    path.chmod(0o755)
    return str(path)


def test_an_npm_launcher_is_passed_by_so_that_json_arrives_whole(tmp_path):
    node, env = program(tmp_path / "node.exe"), {"PATH": str(tmp_path)}
    program(tmp_path / "script.cmd", NODE_LAUNCHER)
    program(tmp_path / "native.CMD", '@ECHO off\n"%dp0%\\lib\\host.exe"   %*\n')
    script, native = str(tmp_path / "lib/host.js"), str(tmp_path / "lib/host.exe")
    assert windows.launch_line(["script.cmd", JSON, ""], None, env) == [node, script, JSON, ""]
    assert windows.launch_line(["./native.CMD", JSON], tmp_path, env) == [native, JSON]


def test_another_batch_file_gets_every_argument_in_quotes(tmp_path):
    batch = program(tmp_path / "my tool.bat", "@tool %*")
    line = windows.launch_line([batch, "a & b", "", "C:\\dir\\"], None, {"COMSPEC": "cmd.exe"})
    assert line == f'"cmd.exe" /d /v:off /s /c ""{batch}" "a & b" "" "C:\\dir\\\\""'


@pytest.mark.parametrize("word", ['say "a" & b', "%PATH%", "two\nlines"])
def test_an_argument_that_cmd_would_act_on_is_refused(tmp_path, word):
    with pytest.raises(AissertError, match=r"tool\.cmd: is a batch file"):
        windows.launch_line([program(tmp_path / "tool.cmd", "@tool %*"), word], None, {})


@pytest.mark.skipif(ctypes.sizeof(ctypes.c_void_p) != 8, reason="the sizes are those of 64 bits")
def test_the_job_limits_have_the_layout_that_windows_expects():
    assert ctypes.sizeof(windows._ExtendedLimits) == 144 and windows._BasicLimits.flags.offset == 16


def test_a_file_that_is_open_elsewhere_is_waited_for_and_then_named(tmp_path, monkeypatch):
    replace, refusals = os.replace, [PermissionError(13, "Access is denied")] * 5

    def reluctant(draft, path):
        if refusals:
            raise refusals.pop()
        replace(draft, path)

    monkeypatch.setattr(os, "replace", reluctant)
    monkeypatch.setattr(files, "_REPLACE_TRIES", 3)
    with pytest.raises(PermissionError, match=r"report\.md"):
        files.write(tmp_path / "report.md", "first")
    files.write(tmp_path / "report.md", "second")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["second"]


def test_the_names_that_aissert_makes_up_are_legal_everywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    odd = 'kit:con/<a>|"b"?*. ' * 20
    for name in (
        new_folder(odd).name,
        Request(Slot(odd, 1, TARGET), "ab" * 32, "", "", None, {}).id,
    ):
        assert re.fullmatch(r"[\w-]{1,64}", name)


def test_a_run_is_utf8_whatever_the_systems_encoding(bench):
    bench.golden(item("Żółć 東京.", "Żółć 東京.", "Ἀθῆναι."))
    bench.env.update(LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0", PYTHONIOENCODING="cp1252")
    assert bench.eval().value("recall") == 0.5
    assert bench.read("run/outputs/a/1.md") == "Żółć 東京."
    assert "Ἀθῆναι." in bench.run("check", "run", "--json").out
    assert "Ἀθῆναι." in bench.read("run/report.html")
