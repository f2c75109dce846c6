import json
import random
import time

import pytest

from aissert.checks.folding import FoldedText, fold
from aissert.checks.quotes import QuoteSource, says_enough, source_of
from aissert.core.request import escape_json

TABLE = "| Sport | Day |\n|:---|---:|\n| Golf | June 1 |\n| **Tennis** | June 2 |\n"
STEPS = (
    "## Steps\n\n1. Open the [user guide](https://x.test/v2).\n2. 2 eggs go in\n   - Stir well\n"
)


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("The App\n  crashed.", "the app crashed"),
        ("Cafe\u0301 closed", "CAF\u00c9"),
        ("It\u2019s \u201cdone\u201d \u2013 yes\u2026", 'it\'s "done" - yes...'),
        ("**Where:** `v4.1` on _iOS_", "Where: v4.1 on iOS"),
        ("plain words", "**plain** words"),
        ("Die Straße", "STRASSE"),
        ("これは**重要**です", "は重要で"),
        ("蔵書は5万冊です", "5万冊"),
        ("ร้านปิดวันจันทร์", "ปิดวัน"),
        ("cats and a cat", "cat"),
        ("It costs 15.", "costs 15"),
        ("pages 3-5", "5"),
        ("Maria's phone", "Maria"),
        ("Dit is \u0149 boot", "is \u0149 boot"),
    ],
)
def test_found(text, quote):
    assert QuoteSource(text).holds(quote)


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("a b", ""),
        ("a - b", " - "),
        ("**a**", "**"),
        ("unsafe", "safe"),
        ("cannot", "can"),
        ("can\u2019t", "can"),
        ("cafe\u0301", "cafe"),
        ("150 users", "50 users"),
        ("3.5 kg", "5 kg"),
        ("costs 1,200", "costs 1"),
        ("at -5 degrees", "5 degrees"),
        ("380円", "80円"),
        ("x\u00b2", "x2"),
        ("\uff15 kg", "5 kg"),
        ("2*3", "23"),
        ("2 * 3", "2 3"),
        ("user_id", "userid"),
    ],
)
def test_not_found(text, quote):
    assert not QuoteSource(text).holds(quote)


def passages(text, quote):
    source = QuoteSource(text)
    spans = source.spans(quote)
    assert source.holds(quote) == bool(spans)
    assert source.first(quote) == (spans[0] if spans else None)
    return [text[start:end] for start, end in spans]


@pytest.mark.parametrize(
    ("text", "quote", "found"),
    [
        ("So: one\ntwo.", r"one\ntwo", ["one\ntwo"]),
        ("So: one\r\n\ttwo.", r"one\r\n\ttwo", ["one\r\n\ttwo"]),
        ("The café shut.", r"caf\u00e9 shut", ["café shut"]),
        ("Pay $5 to a@b if x < 3.", r"\u00245 to a\u0040b if x \u003c 3", ["$5 to a@b if x < 3"]),
        ('He said "stop" twice.', r"said \"stop\" twice", ['said "stop" twice']),
        ("A 😀 face.", r"\ud83d\ude00 face", ["😀 face"]),
        ("Open C:\\new\\data now.", r"C:\\new\\data now", ["C:\\new\\data now"]),
        (
            r'{"text": "one\ntwo \"caf\u00e9\" x"}',
            'one two "café" x',
            [r"one\ntwo \"caf\u00e9\" x"],
        ),
        (r"It costs \$5 \- today.", "costs $5 - today", [r"costs \$5 \- today"]),
        ("The ferry, an old one, is late.", "The ferry ... is late", ["The ferry", "is late"]),
        ("The ferry, an old one, is late.", "The ferry…is late.", ["The ferry", "is late"]),
        (
            "The ferry, an old one, is late.",
            "ferry [...] old [\u2026] late",
            ["ferry", "old", "late"],
        ),
        ("The ferry, an old one, is late.", "ferry (...) one . . . late", ["ferry", "one", "late"]),
        ("The ferry, an old one, is late.", '"...an old one..."', ["an old one"]),
        ("It sails. No dogs. It is late.", "It sails.... It is late.", ["It sails", "It is late"]),
        ("Do not ever use it.", "Do not ... use it", ["Do not", "use it"]),
        ("Tea, not coffee, is served.", "Tea ... is served", ["Tea", "is served"]),
        ("It runs without a key and is free.", "It runs ... is free", ["It runs", "is free"]),
        ("Wait... then go.", "Wait\u2026 then", ["Wait... then"]),
        ("渡轮很旧，今天晚点。", "渡轮……晚点", ["渡轮", "晚点"]),
        ("It is late, they say", "It is late.", ["It is late"]),
        ("It is late", "\u201cIt is late.\u201d", ["It is late"]),
        ("It is late", "'It is late'.", ["It is late"]),
        ('He said "stop".', 'He said "stop."', ['He said "stop']),
        ('Click "Save" now', "Click 'Save' now", ['Click "Save" now']),
        ("It is late. It is cold.", "late It is cold", ["late. It is cold"]),
        ("图书馆周一闭馆，周二开", "「周一闭馆。」", ["周一闭馆"]),
        (TABLE, "Golf June 1", ["Golf | June 1"]),
        (TABLE, "Golf: June 1; Tennis - June 2.", ["Golf | June 1 |\n| **Tennis** | June 2"]),
        (TABLE, "Day Golf", ["Day |\n|:---|---:|\n| Golf"]),
        (TABLE, "|Golf|June 1|", ["Golf | June 1"]),
        (TABLE, "Sport Day ... Tennis June 2", ["Sport | Day", "Tennis** | June 2"]),
        (STEPS, "Steps: Open the user guide", ["Steps\n\n1. Open the [user guide"]),
        (STEPS, "1. Open the user guide", ["1. Open the [user guide"]),
        (STEPS, "guide. 2 eggs", ["guide](https://x.test/v2).\n2. 2 eggs"]),
        (STEPS, "guide (https://x.test/v2)", ["guide](https://x.test/v2)"]),
        (STEPS, "go in, stir well", ["go in\n   - Stir well"]),
        ("- [x] tea\n- [ ] milk", "tea milk", ["tea\n- [ ] milk"]),
        ("• tea\n• milk", "- tea\n- milk", ["tea\n• milk"]),
        ("> It is\r\n> > late", "It is late", ["It is\r\n> > late"]),
        ("Run:\n```sh\nmake all\n```", "Run: make all", ["Run:\n```sh\nmake all"]),
        ("See [the guide][1] first", "See the guide first", ["See [the guide][1] first"]),
        ("It is old.[3] It sails.", "old. It sails", ["old.[3] It sails"]),
        ("Tom &amp; Al&#39;s caf&eacute;", "Tom & Al's café", ["Tom &amp; Al&#39;s caf&eacute;"]),
        ("if a < b", "a &lt; b", ["a < b"]),
        (
            '<td>Golf</td><td class="d">June 1</td>',
            "Golf, June 1",
            ['Golf</td><td class="d">June 1'],
        ),
        ("Mini GolfJune 1Tennis club", "June 1", ["June 1"]),
        ("Mini GolfJune 1Tennis club", "Mini Golf", ["Mini Golf"]),
        ("Mini GolfJune 1Tennis club", "Golf June 1", ["GolfJune 1"]),
        ("Golf12 June", "12 June", ["12 June"]),
        ("Red. A red wine. RED.", "red.", ["Red.", "RED."]),
        ("Red. A red wine.", "red", ["Red", "red"]),
        ("a x a y b, a z b", "a ... b", ["a", "b", "a", "b"]),
        (
            "Stra\u00dfe\u2026 **e\u0301te\u0301**   \u200bist \ufb01n",
            "été ist",
            ["e\u0301te\u0301**   \u200bist"],
        ),
    ],
)
def test_a_faithful_quote_is_found_where_it_stands(text, quote, found):
    assert passages(text, quote) == found


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        (TABLE, "Golf June 2"),
        (TABLE, "June 1 Golf"),
        (TABLE, "Sport Golf"),
        (STEPS, "3. Open the user guide"),
        (STEPS, "[user guide](https://x.test/v3)"),
        (STEPS, "guide. 3 eggs"),
        ("- [x] tea", "[ ] tea"),
        ("| low | -5 |", "low 5"),
        ("| low | 5 |", "low -5"),
        ("| low | -$5 |", "low $5"),
        ("owes -$5 now", "$5 now"),
        ("owes $5 now", "-$5 now"),
        ("-5 degrees", "5 degrees."),
        ("| dose | .5 |", "dose 5"),
        ("take 5 mg", ".5 mg."),
        ("| 1 | 200 |", "1,200"),
        ("| 1 | 5 |", "1.5"),
        ("| 1 | 5 |", "15"),
        ("costs 1.5 now", "costs 1."),
        ("costs 15 now", "costs 1..."),
        ("costs 15k now", "costs 15."),
        ("a 5' pole", 'a 5" pole'),
        ("| age | < 5 |", "age > 5"),
        ("| age | > 5 |", "age 5"),
        ("| age | 5 |", "age > 5"),
        ("x &lt; 5", "x > 5"),
        ("x <= 5", r"x \u003c 5"),
        ("x != 5", "x = 5."),
        ("x - y", "x y"),
        ("x y", "x - y"),
        ("a || b", "a b"),
        ("if !ready", "if ready"),
        ("x > 5", "x ... < ... 5"),
        ("- do not\n- use it", "do use it"),
        ("do use it", "do not use it."),
        ("It doesn't work", "It does work."),
        ("We can't", "We can."),
        ("| it is | unsafe |", "it is safe"),
        ("it is **un**safe here", "safe here."),
        ("a non-refundable fare", "refundable fare"),
        ("a nonSmoking room", "Smoking room"),
        ("It is not safe", "It is not. Safe"),
        ("JavaScript runs", "Java"),
        ("an iPhone case", "Phone case"),
        ("commit abc123", "commit abc"),
        ("C:\\new", "ew"),
        ("now here", "nowhere."),
        ("The ferry is late", "The fer..."),
        ("The ferry is late", "late ... ferry"),
        ("The ferry is late", "ferry ... ferry"),
        ("The ferry is late", "..."),
        ("Do not use it.", "Do ... use it"),
        ("Do **not** use it.", "Do [...] use it"),
        ("Do\nnot\nuse it.", "Do ... use it"),
        ("Do not use it. Others use it.", "Do ... use it"),
        ("Do not use it.", "... use it"),
        ("Do not use it.", "Do..."),
        ("You really shouldn\u2019t ever use it.", "You ... use it"),
        ("It has no known side effects.", "It has \u2026 side effects"),
        ("Run it without a key.", "Run it ... a key"),
        ("Das ist nicht sicher.", "Das ist ... sicher"),
        ("请不要使用它", "请……使用它"),
    ],
)
def test_a_quote_that_says_something_else_is_refused(text, quote):
    assert passages(text, quote) == []


def test_any_run_of_words_is_found_at_its_own_offsets_however_it_is_escaped():
    chance = random.Random(1)
    stems = [
        "Stra\u00dfe",
        "cafe\u0301",
        "\u1112\u1161\u11ab",
        "$",
        "a@b",
        "İ",
        "ﬁ",
        "😀x",
        "कीमत",
        'q"',
    ]
    joints = [" ", "  ", "\n", "\r\n", "\u2026 ", " **", "** ", "\u00a0", " \u200b", " < ", "\t"]
    for _ in range(200):
        text, spans = "", []
        for number in range(12):
            word = f"w{chance.choice(stems)}{number}x"
            spans.append((len(text), len(text) + len(word)))
            text += word + chance.choice(joints)
        first, last = sorted(chance.choices(spans, k=2))
        quote = text[first[0] : last[1]]
        for form in (quote, fold(quote), json.dumps(quote)[1:-1], escape_json(quote)[1:-1]):
            assert QuoteSource(text).spans(form) == [(first[0], last[1])], (text, form)


def test_folding_keeps_an_operator_only_after_a_number():
    assert fold("2  * 3, x * y, 4\n * z\n* 5 a_b _c_ ~~D~~") == "2 * 3, x y, 4 * z 5 a_b c d"


def test_a_phrase_that_an_author_forbids_is_not_read_loosely():
    text = FoldedText("Keep **Thinking** hard.")
    assert text.holds("keep thinking") and not text.holds("Thinking...")


def test_thousands_of_quotes_in_a_long_text_are_all_placed_in_little_time():
    lines = [f"| item {n} | costs {n % 97} coins |" for n in range(12_000)]
    text = "\n".join([*lines, lines[7]])
    source, started = QuoteSource(text), time.process_time()
    for n in range(7, 12_000, 11):
        for quote in (f"item {n} | costs {n % 97}", f"item {n}: costs {n % 97}."):
            found = [text[start:end] for start, end in source.spans(quote)]
            assert found == [f"item {n} | costs {n % 97}"] * (2 if n == 7 else 1)
        assert not source.holds(f"item {n} costs {n % 97 + 1}")
    assert time.process_time() - started < 5


@pytest.mark.parametrize("unit", [" * ", "\\", "[", "](", "<a b=", "- ", " ", "#", "a ", "Aa", "&"])
def test_no_run_of_marks_takes_quadratic_time(unit):
    source, started = QuoteSource(f"start {unit * 30_000} middle end"), time.process_time()
    assert source.holds("start ... end") and not source.holds("start end")
    assert time.process_time() - started < 2


def test_a_text_is_prepared_once():
    assert source_of("".join(["a ", "b"])) is source_of("a b")


@pytest.mark.parametrize(
    ("quote", "fact", "enough"),
    [
        ("the", "The ferry is late.", False),
        ("Of the...", "The ferry is late.", False),
        (r"is\nthe", "The ferry is late.", False),
        ("it's", "The ferry is late.", False),
        ("A", "A ferry is late.", False),
        ("de la", "Le bac est en retard.", False),
        ("und die", "Die Fähre ist spät.", False),
        ("и в", "Паром опаздывает.", False),
        ("的", "渡轮晚点。", False),
        ("です。", "船は遅い。", False),
        ("में", "नाव देर से है।", False),
        ("...", "It is.", False),
        ("No", "No cars are taken.", True),
        ("42", "The answer is 42.", True),
        ("red", "The ferry is red.", True),
        ("the ferry", "The ferry is late.", True),
        ("晚点", "渡轮晚点。", True),
        ("it is", "It is.", True),
        ("A", "The grade is A.", True),
        ("It was", "The ferry was late.", True),
    ],
)
def test_function_words_alone_show_nothing(quote, fact, enough):
    assert says_enough(quote, fact, "Was the ferry late?\n- **It was.**\n") is enough
