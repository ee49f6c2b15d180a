"""Writes `dates.txt`, the holidays that schedplan bundles, from one release of PyPI's `holidays`.

To take a new release, change RELEASE here and the pin in `.ci/install`, move LAST_YEAR to five years
after the release, and run `python3 data/holidays/make.py > data/holidays/dates.txt`.

The first line names the release. Then comes a block for each calendar, with tabs between the fields:

    @CODE  BASE  FIRST_YEAR  LAST_YEAR  WEEKEND  OTHER,NAMES     Sunday is 0 in WEEKEND
    NAME   YYMMDD YYMMDD ...                                     days off
    +      YYMMDD ...                                            weekend days that are worked
    -      YYMMDD ...                                            dates of BASE that don't hold here

A calendar with a BASE lists only what differs from it.
"""

import re
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from importlib.metadata import version

import holidays
from holidays.registry import COUNTRIES, FINANCIAL

RELEASE = "0.111"
FIRST_YEAR = 2020
LAST_YEAR = 2031
WORKED = "+"
DROPPED = "-"


@dataclass
class Calendar:
    years: range
    weekend: set[int]
    days: dict[date, str]


def load(code: str, subdivision: str | None = None) -> Calendar:
    make = holidays.country_holidays if len(code) == 2 else holidays.financial_holidays
    # A run may move across New Year, so the months on either side of the years are listed too.
    first, last = date(FIRST_YEAR - 1, 12, 1), date(LAST_YEAR + 1, 1, 31)
    source = make(
        code,
        subdiv=subdivision,
        years=range(first.year, last.year + 1),
        language="en_US",
    )
    years = range(
        max(FIRST_YEAR, source.start_year), min(LAST_YEAR, source.end_year) + 1
    )
    weekend = {
        day.isoweekday() % 7
        for day in span(last - timedelta(6), last)
        if source.is_weekend(day)
    }
    days = {}
    for day in span(first, last):
        usually_off = day.isoweekday() % 7 in weekend
        if source.is_working_day(day):
            if usually_off:
                days[day] = WORKED
        elif day in source:
            days[day] = source[day]
        elif not usually_off:
            days[day] = "Former weekend"
    return Calendar(years, weekend, days)


def span(first: date, last: date) -> Iterator[date]:
    return (first + timedelta(days) for days in range((last - first).days + 1))


def block(
    code: str, calendar: Calendar, names: list[str], base: tuple[str, Calendar] | None
) -> Iterator[str]:
    base_code, base_days = (base[0], base[1].days) if base else ("", {})
    weekend = "".join(map(str, sorted(calendar.weekend)))
    yield f"@{code}\t{base_code}\t{calendar.years[0]}\t{calendar.years[-1]}\t{weekend}\t{','.join(names)}"
    by_name: dict[str, list[date]] = {}
    for day in sorted(calendar.days.keys() | base_days.keys()):
        if calendar.days.get(day) != base_days.get(day):
            by_name.setdefault(calendar.days.get(day, DROPPED), []).append(day)
    for name, days in sorted(by_name.items()):
        yield name + "\t" + " ".join(f"{day:%y%m%d}" for day in days)


def lines() -> Iterator[str]:
    yield f"holidays {RELEASE}"
    subdivisions = (
        holidays.list_supported_countries() | holidays.list_supported_financial()
    )
    for name, code, *aliases in [*COUNTRIES.values(), *FINANCIAL.values()]:
        whole = load(code)
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
        aliases = [
            it
            for it in aliases
            if it not in subdivisions[code] and not it.startswith("Holidays")
        ]
        yield from block(code, whole, [spaced, *aliases], None)
        for part in subdivisions[code]:
            # Each of Euronext's markets has a code of its own.
            part_code = f"{code}-{part}" if len(code) == 2 else part
            yield from block(part_code, load(code, part), [], (code, whole))


if __name__ == "__main__":
    if version("holidays") != RELEASE:
        sys.exit(f"this needs holidays {RELEASE}, and found {version('holidays')}")
    warnings.simplefilter("ignore")
    sys.stdout.buffer.write("".join(line + "\n" for line in lines()).encode())
