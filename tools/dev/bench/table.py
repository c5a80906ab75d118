"""The lines of the Markdown table."""

import math
import operator
import statistics
from dataclasses import dataclass

HEADING = """| measure | of | median | its 95% interval | range | target | notes |
|---|---|--:|--:|--:|---|---|"""
COMPARISONS = {"at most": operator.le, "at least": operator.ge, "under": operator.lt}


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.{4 if abs(value) >= 90 else 3}g}"


def span(values: list[float]) -> str:
    low, high = number(min(values)), number(max(values))
    return f"{low} to {high}" if low != high else ""


def median_interval(values: list[float]) -> str:
    """Each value lies below the true median as a coin shows heads. Too few give no interval."""
    count = len(values)
    outside = sum(
        sum(math.comb(count, heads) for heads in range(most + 1)) / 2**count <= 0.025
        for most in range(count)
    )
    return span(sorted(values)[outside - 1 : count - outside + 1]) if outside else ""


@dataclass(frozen=True)
class Line:
    measure: str
    subject: str
    values: list[float]
    unit: str
    target: tuple[str, float] | None = None
    notes: str = ""

    def cells(self) -> list[str]:
        median = statistics.median(self.values)
        verdict = ""
        if self.target:
            comparison, bound = self.target
            met = COMPARISONS[comparison](median, bound)
            verdict = f"{comparison} {bound:g}: {'met' if met else '**missed**'}"
        spreads = median_interval(self.values), span(self.values)
        figure = f"{number(median)} {self.unit}"
        return [self.measure, self.subject, figure, *spreads, verdict, self.notes]


def format_line(line: Line, previous: Line | None) -> str:
    cells = line.cells()
    if previous and previous.measure == line.measure:
        cells[0] = ""
    return f"| {' | '.join(cells)} |"
