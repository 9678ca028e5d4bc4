"""Tables for a paper, as CSV and as LaTeX with booktabs."""

import csv
import io
import statistics
from collections.abc import Iterable, Mapping, Sequence

from robot_tt.evaluation.comparison import SCORING_TITLES, warnings
from robot_tt.evaluation.corpus import groups
from robot_tt.evaluation.matching import Scoring
from robot_tt.evaluation.material import Material
from robot_tt.evaluation.result import Result
from robot_tt.evaluation.scores import TOLERANCES
from robot_tt.sessions.exports.naming import one_line
from robot_tt.sessions.exports.tables import spreadsheet_cell

_SYMBOLS = [(letter, tolerance) for tolerance in TOLERANCES for letter in "PRF"]
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def score_tables(results: Sequence[Result], scoring: Scoring) -> dict[str, str]:
    """By suffix, in the layout of the TGN paper's Table 1. The CSV goes on with the intervals."""
    values, bounds = zip(*(_row(each, scoring) for each in results), strict=True)
    names = [*(letter + tolerance for letter, tolerance in _SYMBOLS), "ROR Acc."]
    sheet = [
        ["Method", *names, *(f"{name} {end}" for name in names for end in ("low", "high")), "Trained on"],
        *(
            [each.title, *row, *ends, ";".join(each.trained_on)]
            for each, row, ends in zip(results, values, bounds, strict=True)
        ),
    ]
    best = [max(round(value or 0, 3) for value in column) for column in zip(*values, strict=True)]
    heads = ["Method", *(f"${letter}_{{{tolerance}}}$" for letter, tolerance in _SYMBOLS), "ROR Acc."]
    body = [
        [escaped(each.title), *map(_number, row, best)] for each, row in zip(results, values, strict=True)
    ]
    caption = (
        f"{SCORING_TITLES[scoring]} precision ($P_x$), recall ($R_x$) and $F_1$ score ($F_x$) where $x$ "
        "seconds of error are accepted, and the accuracy of response obligation recognition (ROR)."
    )
    caption += "".join(f" {escaped(warning)}" for warning in warnings(results))
    return {"csv": _csv(sheet), "tex": _latex("table*", caption, scoring, heads, body)}


def corpus_tables(parts: Mapping[str, Sequence[Material]]) -> dict[str, str]:
    """By suffix, with a column for each part of the corpus."""
    columns = [_statistics(materials) for materials in parts.values()]
    rows = [(name, [column[name] for column in columns]) for name in columns[0]]
    body = [
        [
            escaped(name),
            *(f"{value:,}" if isinstance(value, int) else _number(value, places=2) for value in row),
        ]
        for name, row in rows
    ]
    return {
        "csv": _csv([["Statistic", *parts], *([name, *row] for name, row in rows)]),
        "tex": _latex("table", "The corpus.", "corpus", ["", *map(escaped, parts)], body),
    }


def escaped(text: str) -> str:
    return one_line(text).translate(_ESCAPES)


def _row(result: Result, scoring: Scoring) -> tuple[list[float | None], list[float | None]]:
    """The values, and the two ends of each one's interval."""
    obligation = result.scores.obligation
    pairs = [
        *(
            pair
            for match in result.scores.matches(scoring).values()
            for pair in (
                (match.precision, match.precision_interval),
                (match.recall, match.recall_interval),
                (match.f1, match.f1_interval),
            )
        ),
        (obligation.accuracy, obligation.accuracy_interval) if obligation else (None, None),
    ]
    return [value for value, _ in pairs], [end for _, interval in pairs for end in interval or (None, None)]


def _statistics(materials: Sequence[Material]) -> dict[str, float | None]:
    pauses = [pause for each in materials for pause in each.pauses]
    waits = [pause.reference - pause.start for pause in pauses if pause.reference is not None]
    return {
        "Sessions": len(materials),
        "Groups": len(groups(materials)),
        "Participants with a code": len({code for each in materials for code in each.people}),
        "Hours recorded": sum(each.duration for each in materials) / 3600,
        "Hours scored": sum(each.scored_s for each in materials) / 3600,
        "Pauses": len(pauses),
        "Pauses inside a turn": sum(pause.inside_turn for pause in pauses),
        "Pauses with a reference": len(waits),
        "Pauses with obligation": sum(pause.owed is True for pause in pauses),
        "Pauses without obligation": sum(pause.owed is False for pause in pauses),
        "References": sum(len(each.references) for each in materials),
        "References with an estimated onset": sum(each.estimated for each in materials),
        "Median wait before a reference (s)": statistics.median(waits) if waits else None,
    }


def _number(value: float | None, best: float | None = None, places: int = 3) -> str:
    if value is None:
        return "---"
    text = f"{value:.{places}f}"
    return rf"\textbf{{{text}}}" if best and round(value, places) == best else text


def _csv(rows: Iterable[Sequence[object]]) -> str:
    file = io.StringIO()
    csv.writer(file).writerows(map(spreadsheet_cell, row) for row in rows)
    return f"\N{BYTE ORDER MARK}{file.getvalue()}"


def _latex(kind: str, caption: str, label: str, heads: list[str], body: list[list[str]]) -> str:
    head, *rows = (" & ".join(row) + r" \\" for row in (heads, *body))
    lines = [
        r"% Needs \usepackage{booktabs}",
        rf"\begin{{{kind}}}[t]",
        r"\centering",
        rf"\caption{{{caption}}}",
        rf"\label{{tab:{label}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(heads) - 1)}}}",
        *(r"\toprule", head, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"
