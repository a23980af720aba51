"""HMGenS on synthetic models of many shapes."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bench_generation import same_trajectories
from harness import Bench, Job, Result
from visemic.formats.windows import write_window

PHONES = [f"p{number}" for number in range(12)]
STATES = 5
PERIOD = 50_000


class Stream(NamedTuple):
    dimensions: int
    mixtures: int = 1
    is_full: bool = False
    is_multi_space: bool = False
    """Like pitch: a stream for each window, with no value in some states."""


class Case(NamedTuple):
    title: str
    streams: list[Stream]
    files: int
    phones: int
    """In each file, of 20 frames on average."""
    flags: str = "-B"
    reach: int = 1
    """Of the two dynamic windows."""
    restores_variance: bool = False
    target: int = 3


SPEECH = [Stream(50), Stream(1, is_multi_space=True), Stream(25)]
CASES = {
    "tiny": Case("5,000 files of three phones, 1 dimension", [Stream(1)], 5000, 3, target=0),
    "hour": Case("one file of an hour, 12 dimensions, text", [Stream(12)], 1, 36_000, ""),
    "wide": Case("200 dimensions", [Stream(200)], 120, 40),
    "taps": Case("windows of 21 taps", [Stream(20)], 80, 40, reach=10),
    "pdfs": Case("multi-space streams, with pdfs", SPEECH, 150, 40, "-B -p"),
    "speech": Case("multi-space streams, global variance", SPEECH, 70, 40, restores_variance=True),
    "mixed": Case("32 mixtures, -c 1", [Stream(10, 32)], 25, 40, "-B -c 1"),
    "full": Case("full covariance", [Stream(25, is_full=True)], 15, 40),
    "full-gv": Case(
        "full covariance, global variance", [Stream(12, is_full=True)], 25, 40, "-B", 1, True
    ),
    "full-em": Case("full covariance, 4 mixtures, -c 1", [Stream(8, 4, True)], 10, 40, "-B -c 1"),
}


def _vector(keyword: str, values: ArrayLike, size: int | None = None) -> str:
    numbers = np.ravel(values)
    return f"<{keyword}> {size or len(numbers)}\n{' '.join(f'{x:.5g}' for x in numbers)}\n"


def _gaussian(rng: np.random.Generator, spread: np.ndarray, is_full: bool = False) -> str:
    width = len(spread)
    mean = _vector("MEAN", spread * rng.normal(size=width))
    if not is_full:
        return mean + _vector("VARIANCE", spread**2 * rng.uniform(0.2, 1, width))
    root = rng.normal(size=(width, width))
    inverse = (np.eye(width) + root @ root.T / width) / np.outer(spread, spread)
    return mean + _vector("INVCOVAR", inverse[np.triu_indices(width)], width)


def _mixture(weights: ArrayLike, gaussians: list[str]) -> str:
    parts = enumerate(zip(np.ravel(weights), gaussians, strict=True), 1)
    return f"<NUMMIXES> {len(gaussians)}\n" + "".join(
        f"<MIXTURE> {number} {weight:.6f}\n{gaussian}" for number, (weight, gaussian) in parts
    )


def _pdfs(rng: np.random.Generator, stream: Stream) -> list[str]:
    spreads = np.repeat([[1], [0.2], [0.1]], stream.dimensions, axis=1)
    if stream.is_multi_space:
        weights = rng.choice([[0.9, 0.1], [0.9, 0.1], [0.1, 0.9]])
        return [_mixture(weights, [_gaussian(rng, s), _gaussian(rng, s[:0])]) for s in spreads]
    gaussians = [_gaussian(rng, spreads.ravel(), stream.is_full) for _ in range(stream.mixtures)]
    return [_mixture(rng.dirichlet([5] * stream.mixtures), gaussians)]


def _mmf(widths: list[int], models: dict[str, list[list[str]]], options: str = "") -> str:
    """`models` holds each state's pdfs."""
    text = f"~o {_vector('STREAMINFO', widths)}{options}<VECSIZE> {sum(widths)} <USER>\n"
    for name, states in models.items():
        size = len(states) + 2
        text += f'~h "{name}" <BEGINHMM> <NUMSTATES> {size}\n'
        for number, pdfs in enumerate(states, 2):
            text += f"<STATE> {number}\n"
            text += "".join(f"<STREAM> {stream}\n{pdf}" for stream, pdf in enumerate(pdfs, 1))
        text += f"{_vector('TRANSP', np.eye(size, k=1), size)}<ENDHMM>\n"
    return text


def _model_files(rng: np.random.Generator, streams: list[Stream]) -> dict[str, str]:
    def state() -> list[str]:
        return [pdf for stream in streams for pdf in _pdfs(rng, stream)]

    def around(means: np.ndarray, variance: float) -> str:
        return _vector("MEAN", means) + _vector("VARIANCE", np.full_like(means, variance))

    widths = [[s.dimensions] * 3 if s.is_multi_space else [3 * s.dimensions] for s in streams]
    spaces = [s.is_multi_space for s, own in zip(streams, widths, strict=True) for _ in own]
    models = {name: [state() for _ in range(STATES)] for name in PHONES}
    stays = {name: [[around(m, 4) for m in rng.uniform(2, 6, (STATES, 1))]] for name in PHONES}
    variances = [around(rng.uniform(0.5, 1, stream.dimensions), 0.01) for stream in streams]
    return {
        "hmm.mmf": _mmf(np.concatenate(widths).tolist(), models, _vector("MSDINFO", spaces)),
        "dur.mmf": _mmf([1] * STATES, stays),
        "gv.mmf": _mmf([stream.dimensions for stream in streams], {"gv": [variances]}),
        "list": "\n".join(PHONES) + "\n",
        "gv.list": "gv\n",
    }


def _config(case: Case, folder: str) -> str:
    count = len(case.streams)
    sizes = " ".join("3" if stream.is_multi_space else "1" for stream in case.streams)
    return f"""
PDFSTRSIZE = "IntVec {count} {sizes}"
PDFSTRORDER = "IntVec {count} {" ".join(str(stream.dimensions) for stream in case.streams)}"
PDFSTREXT = "StrVec {count} {" ".join(f"o{number}" for number in range(count))}"
WINFN = "{" ".join(["StrVec 3 0.win 1.win 2.win"] * count)}"
WINDIR = "{folder}"
USEGV = {"T" if case.restores_variance else "F"}
GVMODELMMF = "{folder}/gv.mmf"
GVHMMLIST = "{folder}/gv.list"
"""


def regression_windows(reach: int) -> list[list[float]]:
    """Return the static window, and the slope and curvature of a least-squares parabola."""
    _, slope, half = np.linalg.pinv(np.vander(np.arange(-reach, reach + 1), 3, increasing=True))
    return [[1.0], slope.round(6).tolist(), (2 * half).round(6).tolist()]


def _make(work: Path, folder: str, case: Case) -> None:
    rng = np.random.default_rng(0)
    texts = _model_files(rng, case.streams) | {"cfg": _config(case, folder)}
    for number in range(case.files):
        ends = PERIOD * rng.integers(8, 33, case.phones).cumsum()
        rows = zip([0, *ends], ends, rng.choice(PHONES, case.phones), strict=False)
        texts[f"{number}.lab"] = "".join(f"{start} {end} {name}\n" for start, end, name in rows)
    texts["scp"] = "".join(f"{folder}/{number}.lab\n" for number in range(case.files))
    (work / folder).mkdir(parents=True, exist_ok=True)
    for number, taps in enumerate(regression_windows(case.reach)):
        write_window(work / folder / f"{number}.win", taps)
    for name, text in texts.items():
        (work / folder / name).write_text(text)


def jobs(bench: Bench) -> Iterator[Job]:
    for name, case in CASES.items():
        folder, title = f"trajectories/{name}", f"HMGenS, synthetic, {case.title}"
        if bench.only in title and not (bench.work / folder / "scp").exists():
            _make(bench.work, folder, case)
        command = (
            f"HMGenS -C {folder}/cfg -m {case.flags} -H {folder}/hmm.mmf -N {folder}/dur.mmf"
            f" -S {folder}/scp -M {{out}} {folder}/list {folder}/list"
        )
        is_iterated = "-c" in case.flags or case.restores_variance
        agree = same_trajectories("-B" not in case.flags, 2e-3 if is_iterated else 1e-4)
        yield Job(title, command, case.target, 10, agree, ("hts",))


def results(bench: Bench) -> Iterator[Result | None]:
    return map(bench.measure, jobs(bench))
