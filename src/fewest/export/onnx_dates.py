"""Dates from text in ONNX, which can match a pattern but cannot cut out what it matched.

So each digit is found by asking: four patterns, one for each of its bits. No text is ever cast,
and so no cell can stop the graph.
"""

from collections.abc import Callable
from functools import reduce
from operator import add

import numpy as np

from fewest.export import spellings
from fewest.export.graph import Tensor
from fewest.export.parts import DAYS_BEFORE_1970
from fewest.tables.values.dates import MONTHS, WEEKDAYS
from fewest.tables.values.types import ColumnType

_BITS = {1: "[13579]", 2: "[2367]", 4: "[4567]", 8: "[89]"}
_DIGITS_OF = spellings.DIGITS_OF | {"H": (1, 2), "M": (2, 2), "S": (2, 2), "h": (1, 2), "i": (2, 2)}
"""The last two are the hours and minutes of an offset from UTC."""
_FRACTION_DIGITS = 6


def days(text: Tensor, learned: ColumnType) -> Tensor:
    """Since 1970, in UTC; NaN where the text is no date."""
    layouts = spellings.date_layouts(learned)
    space = f"[ {spellings.spaces(learned)}]"

    def matches(**given: str) -> Tensor:
        pattern = _pattern(layouts, given).replace("[ ]", space)
        return text.to("RegexFullMatch", pattern=pattern).as_double()

    def number(field: str) -> Tensor:
        fewest, most = _DIGITS_OF[field]
        return _sum_of_digits(
            lambda at, digit: matches(
                **{field: rf"\d{{{max(fewest - at - 1, 0)},{most - at - 1}}}{digit}\d{{{at}}}"}
            ),
            10.0 ** np.arange(most),
        )

    last, short = spellings.last_year(learned), number("y")
    century = short.to("Greater", float(last % 100)).as_double() * -100.0 + last // 100 * 100.0
    year = number("Y") + (short + century) * matches(y=r"\d\d")
    names = enumerate(MONTHS, 1)
    month = reduce(add, (matches(b=f"{name}[a-z]*") * float(at) for at, name in names), number("m"))
    day = number("d") - matches(d=r"\d{1,2}") + 1.0
    hours = number("H")
    hours += matches(half="p") * 12.0 - matches(half="[ap]") * (hours / 12.0).to("Floor") * 12.0
    fraction = _sum_of_digits(
        lambda at, digit: matches(fraction=rf"[.,]\d{{{at}}}{digit}\d*"),
        0.1 ** np.arange(1, _FRACTION_DIGITS + 1),
    )
    ahead = (number("h") * 60.0 + number("i")) * (matches(sign="-") * -2.0 + 1.0)
    time = (hours * 3600.0 + (number("M") - ahead) * 60.0 + number("S") + fraction) / 86_400.0
    zones: dict[float, list[str]] = {}
    for name, shift in spellings.zones(learned).items():
        zones.setdefault(shift, []).append(name)
    named = reduce(add, (matches(zone="|".join(own)) * shift for shift, own in zones.items()))
    time -= named * (matches(sign="[+-]") - 1.0)
    first = _first_day(year, month)
    within = [(month, 12.0), (day, _first_day(year, month + 1.0) - first)]
    exists = matches().to("Greater", 0.0)
    for part, most in within:
        exists = exists.to("And", part.to("Greater", 0.0)).to("And", part.to("LessOrEqual", most))
    return exists.to("Where", first + day - float(DAYS_BEFORE_1970) + time, np.nan)


def _sum_of_digits(has: Callable[[int, str], Tensor], values: np.ndarray) -> Tensor:
    places = enumerate(values.tolist())
    terms = (has(at, _BITS[bit]) * (bit * value) for at, value in places for bit in _BITS)
    return reduce(add, terms)


def _pattern(layouts: list[str], given: dict[str, str]) -> str:
    """Any date, or only one that has a ``given`` part. RE2 and Python read it alike."""
    parts = {field: rf"\d{{{fewest},{most}}}" for field, (fewest, most) in _DIGITS_OF.items()}
    parts |= {"b": f"(?:{'|'.join(MONTHS)})[a-z]*", "half": "[ap]", "sign": "[+-]"}
    parts |= {"fraction": r"[.,]\d+", "zone": "[a-z]{1,5}"} | given

    def optional(pattern: str, *inside: str) -> str:
        return f"(?:{pattern})" + "?" * given.keys().isdisjoint(inside)

    def date(layout: str) -> str:
        if layout in ("Ymd", "Y m"):  # Here a month and a day have both their digits.
            pieces = [parts[field] for field in layout.replace(" ", "")]
            both = (piece.replace("{1,2}", "{2}").replace("{0,1}", "{1}") for piece in pieces)
            return ("[-/]" if " " in layout else "").join(both)
        pieces = [parts[field] + "(?:st|nd|rd|th)?" * (field == "d") for field in layout.split()]
        joint = "(?:[-/.,]|[ ])+"
        compact = f"|{''.join(pieces)}" * (layout == "d b Y")
        return joint.join(pieces) + compact

    wanted = given.keys() & set("Yymdb")
    dates = "|".join(date(layout) for layout in layouts if wanted <= set(layout))
    seconds = f":{parts['S']}{optional(parts['fraction'], 'fraction')}"
    offset = f"{parts['sign']}{parts['h']}{optional(':?' + parts['i'], 'i')}(?:[ ]*[a-z]{{3,5}})?"
    half = rf"{parts['half']}\.?m\.?"
    clock = (
        f"(?:t|:|,?[ ]+(?:at )?){parts['H']}:{parts['M']}{optional(seconds, 'S', 'fraction')}[ ]*"
        f"{optional(half, 'half')}[ ]*{optional(parts['zone'], 'zone')}[ ]*"
        f"{optional(offset, 'sign', 'h', 'i')}(?:[ ]*[(\\[].*|[ ]*[a-z]+/.*)?"
    )
    weekday = f"(?:(?:{'|'.join(WEEKDAYS)})[a-z]*,?[ ]+)?"
    return f"(?i)[ ]*{weekday}(?:{dates}){optional(clock, *given.keys() - wanted)}[ ]*"


def _first_day(year: Tensor, month: Tensor) -> Tensor:
    early = month.to("Less", 3.0).as_double()
    year, month = year - early, month + early * 12.0 - 3.0
    by_4, by_100, by_400 = ((year / span).to("Floor") for span in (4.0, 100.0, 400.0))
    return year * 365.0 + by_4 - by_100 + by_400 + ((month * 153.0 + 2.0) / 5.0).to("Floor")
