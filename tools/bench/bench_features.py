"""HCopy and HList."""

import filecmp
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from harness import Bench, Job, Result
from visemic.formats.parameters import read_with_header

LISTED_FILES = 300
_CODING = "SOURCEFORMAT = WAV\nTARGETRATE = 100000\nWINDOWSIZE = 250000\nNUMCHANS = 26\n"
CONFIGS = {
    "mfcc": f"{_CODING}TARGETKIND = MFCC_0_D_A\n",
    "plp": f"{_CODING}TARGETKIND = PLP_0_D_A_Z\nUSEPOWER = T\n",
    "plain": "",
    "deltas": "TARGETKIND = USER_D_A\n",
    "compressed": "SAVECOMPRESSED = T\n",
}


def _same_file(theirs: Path, ours: Path) -> bool:
    (header, want), (our_header, got) = read_with_header(theirs), read_with_header(ours)
    code = np.ptp(want.frames, axis=0) / 65534 if header.kind.has("C") else 0
    return header == our_header and bool((abs(want.frames - got.frames) <= 1e-3 + code).all())


def same_files(theirs: Path, ours: Path) -> bool:
    paths = list(theirs.iterdir())
    return bool(paths) and all(_same_file(path, ours / path.name) for path in paths)


def same_listing(theirs: Path, ours: Path) -> bool:
    return filecmp.cmp(f"{theirs}.log", f"{ours}.log", shallow=False)


def _hcopy(title: str, config: str, sources: str) -> Job:
    command = f"HCopy -C copy-{config}.cfg -S {{out}}-{sources}.scp"
    return Job(f"HCopy, {title}", command, 3, None, same_files)


JOBS = [
    _hcopy("every clip to MFCC_0_D_A", "mfcc", "wav"),
    _hcopy("every clip to PLP_0_D_A_Z", "plp", "wav"),
    _hcopy("parameter files", "plain", "features"),
    _hcopy("parameter files, adding _D_A", "deltas", "features"),
    _hcopy("parameter files, compressing", "compressed", "features"),
    Job(f"HList -r, {LISTED_FILES} files", "HList -r -S listed.scp", 3, None, same_listing),
]


def _prepare(bench: Bench) -> None:
    for folder in ("wav", "out"):
        (bench.work / folder).mkdir(exist_ok=True)
    clips = {f"wav/{path.stem}.wav": path for path in sorted((bench.corpus / "audio").iterdir())}
    for name, path in clips.items():
        if not (bench.work / name).exists():
            soundfile.write(bench.work / name, *soundfile.read(path, dtype="int16"))
    features = (bench.work / "train.scp").read_text().split()
    (bench.work / "listed.scp").write_text("\n".join(features[:LISTED_FILES]))
    for program in ("visemic", *bench.peers):
        for group, sources in [("wav", list(clips)), ("features", features)]:
            pairs = [f"{source} out/{program}/{Path(source).stem}.fea\n" for source in sources]
            (bench.work / f"out/{program}-{group}.scp").write_text("".join(pairs))
    for name, text in CONFIGS.items():
        (bench.work / f"copy-{name}.cfg").write_text(text)


def results(bench: Bench) -> Iterator[Result | None]:
    _prepare(bench)
    for job in JOBS:
        yield bench.measure(job)
