"""The files and commands of the demo: a small HTK recipe on a synthetic corpus."""

from pathlib import Path

import numpy as np

from visemic.formats.files import make_folder, read_text, write_file
from visemic.formats.labels import write_labels
from visemic.formats.phones import to_labels
from visemic.formats.visemes import read_visemes
from visemic.formats.windows import write_window
from visemic.mouth.phones import Phone
from visemic.talker.demo.synthetic import make_corpus, timed
from visemic.talker.htk import hed_scripts
from visemic.talker.htk.packing import pack
from visemic.talker.triseme import scripts
from visemic.talker.triseme.settings import WINDOWS

SENTENCE = "My father moved five blue maps"
PRONUNCIATION = "m ay f aa dh er m uw v d f ay v b l uw m ae p s"

_HELD_OUT = 10
_CONFIG = """TARGETKIND = USER_D
DELTAWINDOW = 1
WINFN = "StrVec 2 static.win delta.win"
PDFSTREXT = "StrVec 1 lip"
"""


def _herest(units: str, source: int, flags: str = "") -> str:
    models = f"-H hmm{source}/models.mmf -M hmm{source + 1} {units}.list"
    return f"HERest -C config -e -m 1 {flags}-S train.scp -I {units}.mlf {models}"


LABELLING = [
    "HLEd -l '*' -n visemes.list -i visemes.mlf visemes.led phones.mlf",
    "HLEd -l '*' -n trisemes.list -i trisemes.mlf context.led visemes.mlf",
    "HCompV -C config -m -f 0.01 -S train.scp -M hmm0 proto",
]
TRAINING = [
    _herest("visemes", 0),
    _herest("visemes", 1),
    "HHEd -H hmm2/models.mmf -M hmm3 clone.hed visemes.list",
    _herest("trisemes", 3, "-s statistics "),
    "HHEd -H hmm4/models.mmf -M hmm5 tie.hed trisemes.list",
    _herest("trisemes", 5),
    "HHEd -H hmm6/models.mmf -M hmm7 complete.hed trisemes.list",
    "HLEd -l generated visemes.led sentence.lab",
    "HLEd context.led generated/sentence.lab",
    "HMGenS -C config -m -f 100000 -H hmm7/models.mmf tied.list generated/sentence.lab",
]


def _write_corpus(corpus: Path) -> None:
    """Write the corpus, with the sound and the test sentences that the tutorials need."""
    make_corpus(corpus, sound=True)
    names = sorted(path.stem for path in (corpus / "points").iterdir())
    make_folder(corpus / "lists")
    write_file(corpus / "lists/train.txt", hed_scripts.lines(names[:-_HELD_OUT]))
    write_file(corpus / "lists/test.txt", hed_scripts.lines(names[-_HELD_OUT:]))


def prepare(folder: Path) -> list[Phone]:
    """Write what `LABELLING` needs, and return the phones of the sentence to generate."""
    _write_corpus(folder / "corpus")
    size = pack(folder / "corpus", folder, folder / "corpus/lists/train.txt").size
    phones = timed(PRONUNCIATION.split(), np.random.default_rng(0))
    write_labels(folder / "sentence.lab", to_labels(phones))
    write_file(folder / "config", _CONFIG)
    write_file(folder / "context.led", "TC Z Z\n")
    write_file(folder / "proto", hed_scripts.prototype("USER_D", [2 * size], [1], states=3))
    write_window(folder / "static.win", WINDOWS[0])
    write_window(folder / "delta.win", WINDOWS[1])
    for name in ["generated", *(f"hmm{stage}" for stage in range(8))]:
        make_folder(folder / name)
    return phones


def prepare_training(folder: Path) -> None:
    """Write what `TRAINING` needs, from the results of `LABELLING`."""
    visemes = sorted(read_text(folder / "visemes.list").split())
    questions = scripts.question_file(read_visemes(), visemes)
    write_file(folder / "hmm0/models.mmf", hed_scripts.flat_models(folder / "hmm0", visemes))
    write_file(folder / "all.list", hed_scripts.lines(scripts.every_triseme(visemes)))
    write_file(folder / "clone.hed", hed_scripts.cloning(visemes, "trisemes.list"))
    write_file(folder / "tie.hed", scripts.tying(visemes, 3, 100, 10, questions))
    write_file(folder / "complete.hed", hed_scripts.completing(["trees"]))
