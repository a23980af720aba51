"""From clips to the features, labels and lists that an hmm talker trains on."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from visemic.arrays import Floats
from visemic.formats.bigram import format_arpa
from visemic.formats.files import Outputs
from visemic.hmm.bigram import ENDS, backoff_bigram, count_bigrams
from visemic.hmm.names import Context
from visemic.mouth.visemes import trisemes as triphones
from visemic.parallel.spill import Lazy
from visemic.report import Reporter
from visemic.talker.hmm.layout import BIGRAM
from visemic.talker.hmm.phones import model_name
from visemic.talker.hmm.settings import HmmSettings
from visemic.talker.hmm.streams import audio_stream, lip_stream
from visemic.talker.htk.hed_scripts import lines
from visemic.talker.htk.parameter_files import ParameterFiles
from visemic.talker.htk.trained import FULL_LIST
from visemic.talker.htk.units import timed_units
from visemic.talker.method import TrainingCorpus
from visemic.talker.shapes.preparation import Prepared, prepare

_STEP = "Analysing audio"


def write_data(
    data: TrainingCorpus, settings: HmmSettings, folder: Path, reporter: Reporter
) -> None:
    prepared = prepare(data.clips, settings)
    prepared.preparation.save(folder)
    speeches = data.clips.speeches
    phones, ends = timed_units(speeches, settings.rate, settings.states, settings.silence_edge)
    sentences = [list(map(model_name, names)) for names in phones]
    with Outputs() as outputs:
        files = ParameterFiles(speeches, settings.rate, folder, outputs)
        files.write_features(_features(data, prepared, settings, reporter), _STEP, reporter)
        table = files.write_units("phones", sentences, ends)
        files.write_units("triphones", map(triphones, sentences), ends)
        bigram = backoff_bigram(count_bigrams(table, table.names, ENDS))
        outputs.write(folder / BIGRAM, format_arpa(bigram))
        outputs.write(folder / FULL_LIST, lines(_likely_triphones(sentences)))


def _features(
    data: TrainingCorpus, prepared: Prepared, settings: HmmSettings, reporter: Reporter
) -> Sequence[Floats]:
    task, speeches, work = partial(audio_stream, settings=settings), data.clips.speeches, data.work
    audio = work.analyse(task, speeches, _STEP, reporter) if work.cluster else Lazy(task, speeches)
    lips = Lazy(lip_stream, prepared.targets)
    return Lazy(lambda clip: np.hstack([audio[clip], lips[clip]]), range(len(speeches)))


def _likely_triphones(sentences: Sequence[Sequence[str]]) -> list[str]:
    """List the phones, and each triphone whose two pairs both occur.

    The recogniser takes a bare phone where the bigram backs off, which keeps its network small.
    """
    lefts: dict[str, set[str]] = {}
    rights: dict[str, set[str]] = {}
    for first, second in {pair for names in sentences for pair in pairwise(["", *names, ""])}:
        rights.setdefault(first, set()).add(second)
        lefts.setdefault(second, set()).add(first)
    phones = lefts.keys() - {""}
    joined = {str(Context(a, b, c)) for b in phones for a in lefts[b] for c in rights[b]}
    return sorted(phones | joined)
