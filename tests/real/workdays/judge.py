"""Answers from PyPI's `holidays` and from NumPy, as JSON on standard output.

Usage: judge.py calendars | judge.py moved CODE DAY ROLL
"""

import json
import sys
import warnings
from datetime import date

import holidays
import numpy as np

YEARS = range(2026, 2032)


def load(code: str) -> holidays.HolidayBase:
    country, _, part = code.partition("-")
    make = (
        holidays.country_holidays if len(country) == 2 else holidays.financial_holidays
    )
    return make(country, subdiv=part or None, years=YEARS)


def calendars() -> dict[str, str]:
    """For every calendar, a letter for each day of the years that it has: `w` if it is worked."""
    codes = list(holidays.list_supported_financial(include_aliases=False))
    codes += holidays.list_supported_financial()["ENX"]
    for code, parts in holidays.list_supported_countries(include_aliases=False).items():
        codes += [code, *(f"{code}-{part}" for part in parts)]
    answers = {}
    for code in codes:
        source = load(code)
        first, last = (
            date(YEARS[0], 1, 1),
            date(min(YEARS[-1], source.end_year), 12, 31),
        )
        days = map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1))
        answers[code] = "".join(
            "w" if source.is_working_day(it) else "." for it in days
        )
    return answers


def moved(code: str, day: str, roll: str) -> list[str]:
    """That day of each month, moved off weekends and holidays."""
    source = load(code)
    week = [not source.is_weekend(date(2027, 2, monday)) for monday in range(1, 8)]
    months = np.arange("2027-01", "2031-12", dtype="datetime64[M]")
    dates = months.astype("datetime64[D]") + (int(day) - 1)
    off = np.array(sorted(source), dtype="datetime64[D]")
    if roll == "before":
        rolled = np.busday_offset(dates, 0, "preceding", week, off)
    else:
        rolled = np.busday_offset(dates, 0, "following", week, off)
    return [str(it) for it in rolled]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    question, *arguments = sys.argv[1:]
    print(json.dumps(calendars() if question == "calendars" else moved(*arguments)))
