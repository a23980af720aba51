"""From clips to the features, labels and lists that an hmm talker trains on."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from visemic.arrays import Floats
from visemic.formats.bigram import format_arpa
from visemic.formats.files import write_file
from visemic.hmm.bigram import BigramCounts, backoff_bigram
from visemic.hmm.names import Context
from visemic.mouth.motion import frame_times
from visemic.mouth.visemes import trisemes as triphones
from visemic.report import Reporter
from visemic.talker.blas import one_blas_thread
from visemic.talker.hed_scripts import lines
from visemic.talker.hmm.layout import BIGRAM
from visemic.talker.hmm.phones import model_name
from visemic.talker.hmm.settings import HmmSettings
from visemic.talker.hmm.streams import audio_stream, lip_stream
from visemic.talker.method import TrainingData
from visemic.talker.parameter_files import write_features
from visemic.talker.preparation import Prepared, prepare
from visemic.talker.recipe import Transcript, write_labels
from visemic.talker.speech import Speech
from visemic.talker.triseme.units import frame_ends, with_silence_edges
from visemic.talker.work import Work


def write_data(data: TrainingData, settings: HmmSettings, folder: Path, reporter: Reporter) -> None:
    with one_blas_thread():
        prepared = prepare(data.clips, settings, reporter)
        write_features(_features(prepared, settings, data.work, reporter), settings.rate, folder)
    prepared.preparation.save(folder)
    transcripts = {speech.name: _transcript(speech, settings) for speech in prepared.clips.speeches}
    _write_labels(transcripts, settings.rate, folder)


def _features(
    prepared: Prepared, settings: HmmSettings, work: Work, reporter: Reporter
) -> Iterator[tuple[str, Floats]]:
    speeches = prepared.clips.speeches
    task = partial(audio_stream, settings=settings)
    audio = work.analyse(task, speeches, "Analysing audio", reporter)
    for speech, sound, weights in zip(speeches, audio, prepared.targets, strict=True):
        yield speech.name, np.hstack([sound, lip_stream(weights)])


def _transcript(speech: Speech, settings: HmmSettings) -> Transcript:
    phones = with_silence_edges(speech.phones, settings.silence_edge)
    frames = len(frame_times(speech.duration, settings.rate))
    ends = frame_ends(phones, settings.rate, frames, settings.states)
    return [model_name(phone.name) for phone in phones], ends


def _write_labels(transcripts: Mapping[str, Transcript], rate: float, folder: Path) -> None:
    sentences = [names for names, _ in transcripts.values()]
    write_file(folder / BIGRAM, format_arpa(backoff_bigram(BigramCounts.of(sentences))))
    write_file(folder / "all.list", lines(_likely_triphones(sentences)))
    in_context = {name: (triphones(names), ends) for name, (names, ends) in transcripts.items()}
    write_labels(folder, "triphones", in_context, rate)
    write_labels(folder, "phones", transcripts, rate)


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
