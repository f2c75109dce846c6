"""A stored number as its cell shows it in English: 0.125 under `0.0%` is 12.5%."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

# 14 and 22 follow the reader's own settings, so they are given in ISO 8601.
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    **dict.fromkeys((5, 6, 42), "$#,##0;($#,##0)"),
    **dict.fromkeys((7, 8, 44), "$#,##0.00;($#,##0.00)"),
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd"),
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: "yyyy-mm-dd h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    **dict.fromkeys((37, 38, 41), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40, 43), "#,##0.00;(#,##0.00)"),
    47: "mm:ss.0",
    48: "0.0E+0",
}
_LONGEST_CODE = 255
_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^]]*\]|general|am/pm|a/p|e[+-]0+|y+|m+|d+|h+|s+|.', re.I | re.S
)
_OF_A_MOMENT = re.compile(r"y+|m+|d+|h+|s+|\[(h+|m+|s+)\]", re.I)
_CONDITION = re.compile(r"\[([<>=]{1,2})(-?[\d.]+)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">": operator.gt,
    ">=": operator.ge,
    "<>": operator.ne,
}
_DIGITS = ("0", "#", "?")
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)


def formatted(stored: str, code: str, from_1904: bool = False) -> str:
    """A value that the format cannot show, such as a date before 1900, is given plainly."""
    try:
        value = Decimal(f"{float(stored):.15g}")  # all the digits that Excel shows
    except ValueError:
        return stored
    try:
        tokens, amount = _section(_sections(code), value)
        if any(map(_OF_A_MOMENT.fullmatch, tokens)):
            return _moment(tokens, amount, from_1904).strip()
        return _amount(tokens, amount).strip()
    except (ArithmeticError, LookupError, ValueError):
        return _general(value)


@lru_cache(maxsize=256)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code if 0 < len(code) <= _LONGEST_CODE else "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections[:3]


def _section(sections: Sequence[list[str]], value: Decimal) -> tuple[list[str], Decimal]:
    """The part of the format for this value. The part for negatives shows their sign itself."""
    conditions = [next(filter(None, map(_CONDITION.match, part)), None) for part in sections]
    if any(conditions):
        fitting = (
            part
            for part, test in zip(sections, conditions)
            if test is None or _COMPARISONS[test[1]](value, Decimal(test[2]))
        )
        return next(fitting, ["General"]), value
    if value < 0 and len(sections) > 1:
        return sections[1], -value
    return sections[2 if value == 0 and len(sections) > 2 else 0], value


def _general(value: Decimal) -> str:
    return f"{value:f}" if -10 < value.adjusted() < 21 else f"{value:E}"


def _literal(token: str) -> str:
    if token[0] == "[":  # a colour, a condition, or a currency with its locale
        return token[2:-1].partition("-")[0] if token[1:2] == "$" else ""
    return {'"': token[1:-1], "\\": token[1:], "_": " ", "*": ""}.get(token[0], token)


def _amount(tokens: Sequence[str], value: Decimal) -> str:
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(
            _general(value) if t.lower() in ("general", "@") else _literal(t) for t in tokens
        )
    if "/" in tokens[places[0] : places[-1] + 2]:
        raise ValueError("a fraction")
    point = tokens.index(".") if "." in tokens else places[-1] + 1
    scaling = re.match(",*", "".join(tokens[places[-1] + 1 :]))
    scale = 2 * tokens.count("%") - 3 * len(scaling[0] if scaling else "")
    size, power = abs(value).scaleb(scale), 0
    step = Decimal(1).scaleb(-sum(place > point for place in places))
    if any(map(_is_exponent, tokens)) and size:
        power = _EXACT.quantize(size.scaleb(-size.adjusted()), step).adjusted() + size.adjusted()
    rounded = _EXACT.quantize(size.scaleb(-power), step)
    whole, _, decimals = f"{rounded:f}".partition(".")
    shown = [_exponent(t, power) if _is_exponent(t) else _literal(t) for t in tokens]
    shown = ["" if token == "," else text for token, text in zip(tokens, shown)]
    for place, digit in zip((p for p in places if p > point), decimals.rstrip("0").ljust(255)):
        shown[place] = digit.strip() or ("0" if tokens[place] == "0" else "")
    _place_whole(whole.lstrip("0"), [p for p in places if p < point], point, tokens, shown)
    if "." in tokens and not any(shown[place] for place in places if place > point):
        shown[point] = shown[point].removesuffix(".")
    return ("-" if value < 0 and rounded else "") + "".join(shown).strip()


def _place_whole(
    digits: str, places: Sequence[int], point: int, tokens: Sequence[str], shown: list[str]
) -> None:
    """Fill the places before the point from the right. The first takes all that is left."""
    if not places:
        shown[point] = f"{digits}."
        return
    digits = digits.rjust(sum(tokens[place] == "0" for place in places), "0")
    is_grouped = "," in tokens[places[0] : places[-1]]
    for place in reversed(places[1:]):
        shown[place], digits = ("", digits) if is_grouped else (digits[-1:], digits[:-1])
    shown[places[0]] = re.sub(r"\B(?=(\d{3})+$)", ",", digits) if is_grouped else digits


def _is_exponent(token: str) -> bool:
    return token[:2].lower() in ("e+", "e-")


def _exponent(token: str, power: int) -> str:
    sign = "-" if power < 0 else token[1].strip("-")
    return f"E{sign}{abs(power):0{len(token) - 2}}"


def _moment(tokens: Sequence[str], days: Decimal, from_1904: bool) -> str:
    if days < 0:
        raise ValueError("a date before the first")
    seconds = int(_EXACT.to_integral_value(days * 86400))
    # Excel counts a 29 February 1900, which never was.
    first = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if days < 60 else 30)
    at, words = first + timedelta(seconds=seconds), [token.lower() for token in tokens]
    half = "AM" if at.hour < 12 else "PM"
    hour = (at.hour - 1) % 12 + 1 if {"am/pm", "a/p"} & {*words} else at.hour
    month, day = _MONTHS.split()[at.month - 1], _DAYS.split()[at.weekday()]
    names = {"mmm": month[:3], "mmmm": month, "mmmmm": month[0], "ddd": day[:3], "dddd": day}
    names |= {"am/pm": half, "a/p": half[0], "y": f"{at:%y}", "yy": f"{at:%y}"}
    numbers = {"y": at.year, "m": at.month, "d": at.day, "h": hour, "s": at.second}
    elapsed = {"h": seconds // 3600, "m": seconds // 60, "s": seconds}
    units = {n: w.strip("[]")[0] for n, w in enumerate(words) if _OF_A_MOMENT.fullmatch(w)}
    order, shown = ["", *units.values(), ""], [names.get(t.lower(), _literal(t)) for t in tokens]
    for rank, (index, unit) in enumerate(units.items(), 1):
        word = words[index]
        is_minute = unit == "m" and (order[rank - 1] == "h" or order[rank + 1] == "s")
        if word not in names:
            number = elapsed[unit] if word[0] == "[" else at.minute if is_minute else numbers[unit]
            shown[index] = str(number).zfill(len(word.strip("[]")))
    return re.sub(r"(?<=:\d\d)\.0+", "", "".join(shown))  # to the second
