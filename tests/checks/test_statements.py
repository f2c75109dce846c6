import time

import pytest

from aissert.checks.statements import has_question, statements

DOCUMENT = """\
# How to keep the database safe

Here is what you should do first:

1. Turn on TLS for every client. It costs very little time.
- [ ] Rotate the keys each month
- Too short

**What the other teams do**

```sh
echo this line is only code.
~~~
```

| The name of the setting | The value to use |
|---|:--:|
| ssl mode | verify full |

A title over a rule
-------------------
> Backups are kept for a week, and a restore of the largest
> one takes an hour.

Would you like to know more? Thanks!
"""


def said(text):
    return [text[start:end] for start, end in statements(text)]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_prose_list_items_and_rows_are_statements(newline):
    assert [found.replace(newline, "\n") for found in said(DOCUMENT.replace("\n", newline))] == [
        "Turn on TLS for every client.",
        "It costs very little time.",
        "Rotate the keys each month",
        "| ssl mode | verify full |",
        "Backups are kept for a week, and a restore of the largest\n> one takes an hour.",
    ]


@pytest.mark.parametrize(
    "sentences",
    [
        ["We met Dr. J. Smith and Sen. Lee of the U.S. Navy today.", "He paid 3.50 for it."],
        ["Take some fruit, e.g. Apples or pears, etc. and go.", "See Fig. 2 on p. 14 too."],
        ["The shop shuts at 5 p.m.", "It opens on Jan. 3 again."],
        ["Open https://x.test/a.b?c=d!e in a browser.", "Then edit main.py and v1.2.3 too."],
        ["Write `a ? b. C : d` in the file.", "it is all lower case.", "so is this one here."],
        [
            'She asked "why?" and then left... or ran.',
            'He only said "so be it."',
            "That was the end!",
        ],
        ["**Never turn off TLS.**", "It is old and tested.[2]", "It is fast as well."],
        ["图书馆周一不开门。", "门票是3.5元一张！", "彼は「行く。」と言いました。"],
        ["यह नाव देर से है।", "वह नाव समय पर है।"],
    ],
)
def test_sentences_end_where_a_reader_ends_them(sentences):
    joint = "" if sentences[0].endswith("。") else " "
    assert said(joint.join(sentences)) == sentences


@pytest.mark.parametrize(
    "text",
    [
        "",
        "It is late.",
        "好的。谢谢。",
        "ขอบคุณครับ",
        "1. --- *** | | |",
        "**These are the steps to take:**",
        "请按照以下步骤操作：",
        "**Which month do you want to go?**",
        "你想几月份去旅行？",
        "````\n```\nThis is still the code.\n````",
        "- ```\n  This code is never closed.",
    ],
)
def test_what_states_nothing(text):
    assert said(text) == []


def test_what_only_looks_like_code_or_a_heading_is_a_statement():
    lines = ["```x``` is not a fence here.", "#1 is the best seller", "This ends a long section."]
    assert said("\n".join([*lines, "---"])) == lines


@pytest.mark.parametrize("unit", ["word ", "字"])
def test_a_long_line_without_punctuation_is_cut_and_nothing_is_lost(unit):
    pieces = said(unit * 2000)
    assert max(map(len, pieces)) <= 300 and min(map(len, pieces)) > 100
    assert unit[4:].join(pieces) == (unit * 2000).strip()


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("When?", True),
        ("I can help. **Which month?** Tell me 😊", True),
        ("- Where to?!\n- Fine", True),
        ('"Which one?"', True),
        ("¿Cuándo quieres ir?", True),
        ("你想去哪里？好。", True),
        ("いつ行きますか。", True),
        ("متى تسافر؟", True),
        ("Open https://x.test/?q=1 now.", False),
        ("Use `a ? b : c` or `x?` here.", False),
        ("```\nwhy?\n```", False),
        ('The form says "Are you sure?"', False),
        ("???", False),
    ],
)
def test_questions(text, asks):
    assert has_question(text) is asks


@pytest.mark.parametrize(
    "unit", [".", "a. ", "Dr. ", "`", "](", " ", "- ", "\n", "*", "| ", "a" * 60 + "\n"]
)
def test_time_is_linear(unit):
    text, started = (
        f"It starts {unit * (30_000 // len(unit))}x\n{unit * (30_000 // len(unit))}x",
        time.process_time(),
    )
    spans = statements(text)
    assert not has_question(text) and spans == sorted(spans)
    assert time.process_time() - started < 3
