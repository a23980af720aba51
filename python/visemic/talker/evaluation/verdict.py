"""An evaluation's result in words: which talker is best, and whether that is certain."""

from visemic.talker.evaluation.comparison import Evaluation, Result
from visemic.talker.evaluation.intervals import CONFIDENCE, FEWEST_SENTENCES, Estimate
from visemic.talker.evaluation.measures import MEASURES
from visemic.talker.evaluation.sizes import OTHER_FACE_MEASURES

_IDEALS = {name: measure.ideal for name, measure in (MEASURES | OTHER_FACE_MEASURES).items()}
_UNRANKED = "roughness"
"""The tracker's noise is part of it, so nearer to 1 need not be better."""


def verdict(evaluation: Evaluation) -> list[str]:
    """Compare the best talker by the first measure with each of the others, then the baseline."""
    *talkers, baseline = evaluation.results
    measure = next(iter(baseline.draws))
    best, *others = sorted(talkers, key=lambda r: abs(r.draws[measure][0] - _IDEALS[measure]))
    return [_compared(best, other, measure) for other in [*others, baseline]]


def _excess(first: Result, second: Result, measure: str) -> Estimate:
    """Estimate how much further the first is from the ideal than the second."""
    ideal = _IDEALS[measure]
    return Estimate.of(abs(first.draws[measure] - ideal) - abs(second.draws[measure] - ideal))


def _compared(first: Result, second: Result, measure: str) -> str:
    excess = _excess(first, second, measure)
    if not excess.value:
        return f"{_named(first)} and {_named(second)} cannot be told apart by {measure}."
    better, worse = (first, second) if excess.value < 0 else (second, first)
    values = " against ".join(f"{result.draws[measure][0]:#.3g}" for result in (better, worse))
    if excess.low is None:
        certainty = f"not certain: that takes at least {FEWEST_SENTENCES} sentences"
    elif excess.excludes_zero:
        certainty = f"certain at the {CONFIDENCE:.0%} level"
    else:
        certainty = "not certain: other sentences could reverse it"
    verb = "beats" if excess.excludes_zero else "may beat"
    text = f"{_named(better)} {verb} {_named(worse)}: {measure} is {values}. This is {certainty}."
    if contrary := _clear_wins(worse, better):
        text += f" However, {worse.version.label} does clearly better on {', '.join(contrary)}."
    return text


def _clear_wins(first: Result, second: Result) -> list[str]:
    highs = {name: _excess(first, second, name).high for name in first.draws if name != _UNRANKED}
    return [name for name, high in highs.items() if high is not None and high < 0]


def _named(result: Result) -> str:
    label, system, _ = result.version
    if system is None:
        return f"the baseline ({label})"
    return label if label.endswith(f"({system.input})") else f"{label} (from {system.input})"
