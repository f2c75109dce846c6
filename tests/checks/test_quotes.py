import pytest

from aissert.checks.quotes import QuoteSource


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
