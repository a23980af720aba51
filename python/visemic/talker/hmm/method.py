"""Training an hmm talker, and animating with it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import VisemicError
from visemic.formats.files import read_text, write_file
from visemic.hmm.timing import UNTIMED
from visemic.mouth.motion import frame_times
from visemic.mouth.phones import SILENCE, SILENCES, Phone, without_gaps
from visemic.mouth.visemes import trisemes as triphones
from visemic.parallel.blas import one_blas_thread
from visemic.report import Reporter
from visemic.talker.hmm.data import write_data
from visemic.talker.hmm.layout import DICTIONARY, stage_names
from visemic.talker.hmm.listening import Heard, Listener
from visemic.talker.hmm.models import Triphones
from visemic.talker.hmm.phones import phone_name
from visemic.talker.hmm.pronouncing import Pronouncer
from visemic.talker.hmm.settings import AFTER_FEATURES, PAPER, HmmSettings
from visemic.talker.hmm.stages import Stages
from visemic.talker.hmm.streams import LIP_WINDOWS, audio_stream
from visemic.talker.htk.own_questions import read_question_file
from visemic.talker.htk.units import frame_ends, with_silence_edges
from visemic.talker.method import Generated, Method, TrainingData
from visemic.talker.shapes.preparation import Preparation
from visemic.talker.speech import Speech
from visemic.talker.work import settings_but


class Hmm(Method[HmmSettings]):
    settings_type = HmmSettings
    presets = {"paper": PAPER}  # noqa: RUF012
    trains_on = frozenset(["audio", "phones"])
    animates = frozenset(["audio", "phones", "text"])

    @classmethod
    def train(
        cls, data: TrainingData, settings: HmmSettings, folder: Path, reporter: Reporter
    ) -> None:
        questions = settings.questions and read_question_file(settings.questions)
        if settings.dictionary or (data.corpus / DICTIONARY).is_file():
            text = read_text(settings.dictionary or data.corpus / DICTIONARY)
            write_file(folder / DICTIONARY, text)
        inputs = settings_but(settings, AFTER_FEATURES)
        data.work.stage("features", inputs, partial(write_data, data, settings, folder), reporter)
        lip_width = len(Preparation.load(folder, data.columns).scale) * len(LIP_WINDOWS)
        Stages(settings, questions, data.work, reporter).run(lip_width)
        if not settings.keep_features:
            data.work.private.add("features")

    def __init__(self, folder: Path, settings: HmmSettings, columns: tuple[str, ...]) -> None:
        super().__init__(folder, settings, columns)
        self._preparation = Preparation.load(folder, columns)
        self._triphones = Triphones(folder, stage_names(settings)[-1])
        self._listener = Listener(folder, self._triphones, settings)
        self._pronouncer = Pronouncer(self._triphones.phones, folder / DICTIONARY)

    @property
    def takes(self) -> frozenset[str]:
        return self.animates if (self.folder / DICTIONARY).is_file() else self.animates - {"text"}

    def generate(self, speech: Speech, reporter: Reporter) -> Generated:
        with one_blas_thread():
            heard = self._listen(speech, reporter) if speech.sound else None
            phones = self._timed(heard) if heard else self._as_labelled(speech, reporter)
            mouth = self._preparation.mouth(self._trajectory(phones, heard) * self.settings.gain)
        found = without_gaps([phone._replace(name=phone_name(phone.name)) for phone in phones])
        return Generated(mouth, self.settings.rate, found)

    def _listen(self, speech: Speech, reporter: Reporter) -> list[Heard] | None:
        frames = audio_stream(speech, self.settings)
        if speech.phones:
            names = self._pronouncer.models([phone.name for phone in speech.phones], reporter)
            return self._listener.align_phones(names, frames)
        if speech.text:
            return self._listener.align_words(self._pronouncer.words(speech.text, reporter), frames)
        return self._listener.recognise(frames)

    def _timed(self, heard: Sequence[Heard]) -> list[Phone]:
        edges = [0, *(ends[-1] / self.settings.rate for _, ends in heard)]
        return list(map(Phone, [phone for phone, _ in heard], edges, edges[1:]))

    def _as_labelled(self, speech: Speech, reporter: Reporter) -> list[Phone]:
        """Time the phones without audio, or where it is too short to hold all their states."""
        if speech.text and not speech.phones:
            cause = f"{speech.name} has no audio that is long enough for its words"
            raise VisemicError(cause, file=speech.sound, remedy="Check the transcript.")
        phones = speech.phones or [Phone(SILENCE, 0, speech.duration)]
        names = self._pronouncer.models([phone.name for phone in phones], reporter)
        return [phone._replace(name=name) for phone, name in zip(phones, names, strict=True)]

    def _trajectory(self, phones: Sequence[Phone], heard: Sequence[Heard] | None) -> Doubles:
        rate, edge, states = self.settings.rate, self.settings.silence_edge, self._triphones.states
        if edge:
            phones = with_silence_edges(without_gaps(phones) or phones, edge)
        ends = np.full((len(phones), states), UNTIMED)
        ends[:, -1] = frame_ends(phones, rate, len(frame_times(phones[-1].end, rate)), states)
        if heard:
            # Audio says little of where a pause's states lie, so its edges are timed by rule.
            by_rule = SILENCES if edge else frozenset()
            found = [state_ends for phone, state_ends in heard if phone not in by_rule]
            ends[[phone.name not in by_rule for phone in phones]] = np.reshape(found, (-1, states))
        return self._triphones.lips(triphones([phone.name for phone in phones]), ends)
