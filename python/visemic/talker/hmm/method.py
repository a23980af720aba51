"""Training an hmm talker, and animating with it."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.formats.files import read_text, write_file
from visemic.hmm.timing import UNTIMED
from visemic.mouth.motion import frame_times
from visemic.mouth.phones import SILENCE, SILENCES, Phone, without_gaps
from visemic.mouth.visemes import trisemes as triphones
from visemic.parallel.blas import one_blas_thread
from visemic.report import Reporter
from visemic.signal.dynamics import WINDOWS
from visemic.signal.silence import Levels
from visemic.talker.corpus import DICTIONARY
from visemic.talker.hmm.data import write_data
from visemic.talker.hmm.decoding import DecodedPhone, PhoneDecoder, worst_deficit
from visemic.talker.hmm.layout import stage_names
from visemic.talker.hmm.models import Triphones
from visemic.talker.hmm.phones import phone_name
from visemic.talker.hmm.pronouncing import Pronouncer
from visemic.talker.hmm.settings import AFTER_FEATURES, PAPER, HmmSettings
from visemic.talker.hmm.stages import Stages
from visemic.talker.hmm.streams import static_cepstra
from visemic.talker.hmm.voice import VoiceMatcher
from visemic.talker.htk.own_questions import read_question_file
from visemic.talker.htk.units import frame_ends, with_silence_edges
from visemic.talker.method import Generated, Method, TrainingCorpus
from visemic.talker.shapes.preparation import Preparation
from visemic.talker.speech import Speech
from visemic.talker.work import settings_but

_MOST_DEFICIT = 7
"""Wrong words lose more log likelihood than this in each frame, beside free recognition."""


class Hmm(Method[HmmSettings]):
    settings_type = HmmSettings
    presets = {"paper": PAPER}  # noqa: RUF012
    trains_on = frozenset(["audio", "phones"])
    animates = frozenset(["audio", "phones", "text"])

    @classmethod
    def train(
        cls, data: TrainingCorpus, settings: HmmSettings, folder: Path, reporter: Reporter
    ) -> None:
        questions = settings.questions and read_question_file(settings.questions)
        if settings.dictionary or (data.corpus / DICTIONARY).is_file():
            text = read_text(settings.dictionary or data.corpus / DICTIONARY)
            write_file(folder / DICTIONARY, text)
        inputs = settings_but(settings, AFTER_FEATURES)
        data.work.stage("features", inputs, partial(write_data, data, settings, folder), reporter)
        lip_width = len(Preparation.load(folder, data.columns).scale) * len(WINDOWS)
        Stages(settings, questions, data.work, reporter).run(lip_width)
        if not settings.keep_features:
            data.work.private.add("features")

    def __init__(self, folder: Path, settings: HmmSettings, columns: tuple[str, ...]) -> None:
        super().__init__(folder, settings, columns)
        self._preparation = Preparation.load(folder, columns)
        self._triphones = Triphones(folder, stage_names(settings)[-1])
        self._decoder = PhoneDecoder(folder, self._triphones, settings)
        self._pronouncer = Pronouncer(self._triphones.phones, folder / DICTIONARY)

    @property
    def takes(self) -> frozenset[str]:
        return self.animates if (self.folder / DICTIONARY).is_file() else self.animates - {"text"}

    def knows(self, speech: Speech) -> bool:
        with one_blas_thread():
            frames, levels = self._frames(speech)
            return self._voice.is_familiar(frames, levels) and (
                self.settings.cepstra != "mfcc"
                or self._voice.keeps_treble(frames, levels, speech.samples(16_000))
            )

    @cached_property
    def _voice(self) -> VoiceMatcher:
        return VoiceMatcher(self._triphones.listed, self.settings.delta_reach)

    def generate(self, speech: Speech, reporter: Reporter) -> Generated:
        with one_blas_thread():
            decoded = self._decode(speech, reporter) if speech.sound else None
            phones = self._timed(decoded) if decoded else self._as_labelled(speech, reporter)
            mouth = self._preparation.mouth(self._trajectory(phones, decoded) * self.settings.gain)
        found = without_gaps([phone._replace(name=phone_name(phone.name)) for phone in phones])
        return Generated(mouth, self.settings.rate, found)

    def _frames(self, speech: Speech) -> tuple[Floats, Levels]:
        statics = static_cepstra(speech, self.settings)
        levels = speech.levels().at(len(statics), self.settings.rate)
        return self._voice.matched(statics, levels), levels

    def _decode(self, speech: Speech, reporter: Reporter) -> list[DecodedPhone] | None:
        frames, _ = self._frames(speech)
        if speech.phones:
            names = self._pronouncer.models([phone.name for phone in speech.phones], reporter)
            return self._decoder.align_phones(names, frames)
        recognised = self._decoder.recognise(frames)
        if not speech.text or not recognised:
            return recognised
        aligned = self._decoder.align_words(self._pronouncer.words(speech.text, reporter), frames)
        if aligned and worst_deficit(aligned, recognised, self.settings.rate) <= _MOST_DEFICIT:
            return aligned
        reporter.notice(f"{speech.name}: its words do not fit the sound, so the text is not used")
        return recognised

    def _timed(self, decoded: Sequence[DecodedPhone]) -> list[Phone]:
        edges = [0, *(each.ends[-1] / self.settings.rate for each in decoded)]
        return list(map(Phone, [each.phone for each in decoded], edges, edges[1:]))

    def _as_labelled(self, speech: Speech, reporter: Reporter) -> list[Phone]:
        """Time the phones without audio, or where it is too short to hold all their states."""
        phones = speech.phones or [Phone(SILENCE, 0, speech.duration)]
        names = self._pronouncer.models([phone.name for phone in phones], reporter)
        return [phone._replace(name=name) for phone, name in zip(phones, names, strict=True)]

    def _trajectory(
        self, phones: Sequence[Phone], decoded: Sequence[DecodedPhone] | None
    ) -> Doubles:
        rate, edge, states = self.settings.rate, self.settings.silence_edge, self._triphones.states
        if edge:
            phones = with_silence_edges(without_gaps(phones) or phones, edge)
        ends = np.full((len(phones), states), UNTIMED)
        ends[:, -1] = frame_ends(phones, rate, len(frame_times(phones[-1].end, rate)), states)
        if decoded:
            # Audio says little of where a pause's states lie, so its edges are timed by rule.
            by_rule = SILENCES if edge else frozenset()
            found = [each.ends for each in decoded if each.phone not in by_rule]
            ends[[phone.name not in by_rule for phone in phones]] = np.reshape(found, (-1, states))
        return self._triphones.lips(triphones([phone.name for phone in phones]), ends)
