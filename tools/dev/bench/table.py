"""The lines of the Markdown table."""

import operator
import statistics
from dataclasses import dataclass

HEADING = "| measure | of | median | range | target | notes |\n|---|---|--:|--:|---|---|"
COMPARISONS = {"at most": operator.le, "at least": operator.ge, "under": operator.lt}


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.{4 if abs(value) >= 90 else 3}g}"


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
        low, high = number(min(self.values)), number(max(self.values))
        verdict = ""
        if self.target:
            comparison, bound = self.target
            met = COMPARISONS[comparison](median, bound)
            verdict = f"{comparison} {bound:g}: {'met' if met else '**missed**'}"
        spread = f"{low} to {high}" if low != high else ""
        figure = f"{number(median)} {self.unit}"
        return [self.measure, self.subject, figure, spread, verdict, self.notes]


def format_line(line: Line, previous: Line | None) -> str:
    cells = line.cells()
    if previous and previous.measure == line.measure:
        cells[0] = ""
    return f"| {' | '.join(cells)} |"
