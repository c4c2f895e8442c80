"""What a row measures, and the three ways to print it."""

import json
from dataclasses import asdict, dataclass
from typing import Any

MIB = 1 << 20
RESIDENT_GOAL_MIB = 64


@dataclass(frozen=True)
class Amount:
    value: float
    unit: str
    of: str = ""

    def __str__(self) -> str:
        number = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        return f"{number} {self.unit}".replace(" %", "%").strip() + (self.of and f", {self.of}")


@dataclass(frozen=True)
class Goal:
    text: str
    met: bool


def at_most(value: float, limit: float, unit: str) -> Goal:
    return Goal(f"at most {Amount(limit, unit)}", value <= limit)


def at_least(value: float, limit: float, unit: str) -> Goal:
    return Goal(f"at least {Amount(limit, unit)}", value >= limit)


@dataclass(frozen=True)
class Figure:
    case: str
    measured: Amount
    baseline: Amount | None = None
    goal: Goal | None = None

    @property
    def ratio(self) -> float | None:
        if not self.baseline or not self.baseline.value:
            return None
        return self.measured.value / self.baseline.value

    @property
    def is_missed(self) -> bool:
        return self.goal is not None and not self.goal.met


def within(factor: float, case: str, measured: Amount, baseline: Amount) -> Figure:
    return Figure(case, measured, baseline, at_most(measured.value / baseline.value, factor, "×"))


def beyond(factor: float, case: str, measured: Amount, baseline: Amount) -> Figure:
    return Figure(case, measured, baseline, at_least(measured.value / baseline.value, factor, "×"))


def resident(case: str, mib: float, baseline: Amount | None = None) -> Figure:
    return Figure(case, Amount(mib, "MiB"), baseline, at_most(mib, RESIDENT_GOAL_MIB, "MiB"))


Table = dict[str, list[Figure]]


def _cells(table: Table) -> list[list[str]]:
    lines = [["Row", "Case", "Measured", "Baseline", "Ratio", "Goal", "Result"]]
    for row, figures in table.items():
        lines += [
            [
                "" if place else row,
                figure.case,
                str(figure.measured),
                str(figure.baseline or ""),
                "" if figure.ratio is None else f"{figure.ratio:.2f}",
                figure.goal.text if figure.goal else "",
                "MISSED" if figure.is_missed else "met" if figure.goal else "",
            ]
            for place, figure in enumerate(figures)
        ]
    return lines


def as_text(table: Table) -> str:
    lines = _cells(table)
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def as_markdown(table: Table) -> str:
    head, *lines = [f"| {' | '.join(line)} |" for line in _cells(table)]
    return "\n".join([head, "|---" * (head.count("|") - 1) + "|", *lines])


def as_json(table: Table) -> str:
    figures: list[dict[str, Any]] = [
        {"row": row, **asdict(figure), "ratio": figure.ratio}
        for row in table
        for figure in table[row]
    ]
    return json.dumps({"figures": figures}, indent=2)
