"""The report of an evaluation: one page, and the same figures as JSON."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import StrPath
from visemic.mouth.contours import LipLayout
from visemic.present import plots
from visemic.present.pages import render, write_report
from visemic.talker.evaluation.comparison import Conditions, Evaluation, Result
from visemic.talker.evaluation.intervals import CONFIDENCE, DRAWS, FEWEST_SENTENCES, Estimate
from visemic.talker.evaluation.measures import (
    feature_names,
    features,
    signals,
)
from visemic.talker.evaluation.segments import Segment, examples
from visemic.talker.evaluation.verdict import verdict

_MOST_FRAMES, _MOST_SIGNALS, _MOST_SECONDS = 6, 4, 6.0


def write_evaluation(evaluation: Evaluation, conditions: Conditions, folder: StrPath) -> None:
    summary = _summary(evaluation, conditions)
    write_report(folder, "evaluation", _page(evaluation, summary), _figures(evaluation) | summary)


def _summary(evaluation: Evaluation, conditions: Conditions) -> dict[str, Any]:
    """Give the verdict and its conditions. Reports are shared, so files go by name, not path."""
    return {
        "verdict": verdict(evaluation),
        "corpus": Path(conditions.corpus).resolve().name,
        "list": conditions.list_file and Path(conditions.list_file).name,
        "closed": None if evaluation.other_faces else conditions.closed,
        "other_faces": evaluation.other_faces,
    }


def _figures(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "format": 1,
        "generated": "unseen trisemes" if evaluation.filled else "whole sentences",
        "confidence": CONFIDENCE,
        "sentences": [sentence.name for sentence in evaluation.sentences],
        "features": feature_names(evaluation.columns),
        "notes": evaluation.notes,
        "results": [
            {
                **_described(result),
                "measures": _plain(result.scores),
                "mse_by_feature": result.by_feature.tolist(),
                "mse_by_sentence": result.by_sentence.tolist(),
            }
            for result in evaluation.results
        ],
        "differences": [
            {"first": first, "second": second, "measures": _plain(estimates)}
            for (first, second), estimates in evaluation.differences.items()
        ],
        "segments": _segment_rows(evaluation, evaluation.segments),
    }


def _plain(estimates: Mapping[str, Estimate]) -> dict[str, dict[str, float | None]]:
    return {name: estimate._asdict() for name, estimate in estimates.items()}


def _described(result: Result) -> dict[str, Any]:
    label, system, _ = result.version
    return {
        "label": label,
        "method": system and system.talker.manifest.method,
        "input": system and system.input,
        "training_seconds": system and system.talker.manifest.seconds,
    }


def _segment_rows(evaluation: Evaluation, segments: Sequence[Segment]) -> list[dict[str, Any]]:
    errors = {}
    for number in {segment.sentence for segment in segments}:
        tracked = features(evaluation.sentences[number].tracked)
        errors[number] = {
            label: ((features(motions[number]) - tracked) ** 2).mean(axis=1)
            for label, _, motions in (result.version for result in evaluation.compared)
        }
    return [
        {
            "sentence": evaluation.sentences[number].name,
            "triseme": triseme,
            "phone": phone,
            "times": evaluation.sentences[number].tracked.times[frames].tolist(),
            "mse": {label: error[frames].tolist() for label, error in errors[number].items()},
        }
        for number, triseme, phone, frames in segments
    ]


def _page(evaluation: Evaluation, summary: Mapping[str, Any]) -> str:
    groups = examples(evaluation.segments, evaluation.sentences)
    order = np.argsort(evaluation.results[0].by_sentence).tolist()
    ranks = {order[0]: "best", order[-1]: "worst", order[len(order) // 2]: "median"}
    return render(
        "evaluation.html",
        evaluation=evaluation,
        summary=summary,
        described=[_described(result) for result in evaluation.results],
        measures=evaluation.definitions,
        bootstrap={"confidence": CONFIDENCE, "draws": DRAWS, "fewest": FEWEST_SENTENCES},
        contours=LipLayout.of(evaluation.columns) is not None,
        features=feature_names(evaluation.columns),
        intervals=plots.intervals({r.version.label: r.scores for r in evaluation.compared}),
        trisemes=[_triseme_section(evaluation, group) for group in groups],
        trajectories=[
            (evaluation.sentences[number].name, ranks[number], _trajectories(evaluation, number))
            for number in order
            if number in ranks
        ],
    )


def _triseme_section(evaluation: Evaluation, group: Sequence[Segment]) -> dict[str, Any]:
    group = [segment._replace(frames=segment.frames[:_MOST_FRAMES]) for segment in group]
    images = {}
    if layout := LipLayout.of(evaluation.columns):
        for place, result in enumerate(evaluation.compared):
            rows = [
                plots.Outlines(
                    evaluation.sentences[number].name,
                    evaluation.sentences[number].tracked.values[frames],
                    result.version.motions[number].values[frames],
                )
                for number, _, _, frames in group
            ]
            images[result.version.label] = plots.outlines(rows, layout, place)
    frames_shown = max(len(segment.frames) for segment in group)
    return {"rows": _segment_rows(evaluation, group), "images": images, "frames": frames_shown}


def _trajectories(evaluation: Evaluation, number: int) -> str:
    sentence = evaluation.sentences[number]
    times, scored, tracked = sentence.tracked.times, sentence.scored, signals(sentence.tracked)
    start, end = times[scored][0], min(times[scored][-1], times[scored][0] + _MOST_SECONDS)
    shown = (times >= start) & (times <= end)
    names = _most_varying({name: values[scored] for name, values in tracked.items()})
    made = {r.version.label: signals(r.version.motions[number]) for r in evaluation.compared}
    gaps = [s.frames for s in evaluation.segments if evaluation.filled and s.sentence == number]
    half = sentence.tracked.period / 2
    data = plots.Trajectories(
        times[shown],
        {name: tracked[name][shown] for name in names},
        {label: {name: one[name][shown] for name in names} for label, one in made.items()},
        [p for p in sentence.recording.phones if start <= (p.start + p.end) / 2 <= end],
        [(times[frames[0]] - half, times[frames[-1]] + half) for frames in gaps],
    )
    return plots.trajectories(data)


def _most_varying(tracked: Mapping[str, Doubles]) -> list[str]:
    """Keep the signals that move most, in their own order; one if none moves."""
    ranked = sorted(tracked, key=lambda name: -tracked[name].std())[:_MOST_SIGNALS]
    return [name for name in tracked if name in ranked and np.ptp(tracked[name])] or ranked[:1]
