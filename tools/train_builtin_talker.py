#!/usr/bin/env python3
"""Train the talker that comes with visemic again, and write it to visemic/talker/builtin.

It takes about half an hour on one core. It needs `pip install mido piper-tts pocketsphinx`, and
the programs espeak-ng, flite and fluidsynth. docs/built-in-talker.md has the data and the method.
"""

import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from builtin_talker import clips, distilling, packaging, synthesis
from builtin_talker.clips import Clip
from builtin_talker.fitting import Example
from builtin_talker.scenes import Sampler, Scene, Source, by_speaker, scene_of

from visemic.mdn.network import Network
from visemic.parallel.blas import one_blas_thread
from visemic.report import SILENT
from visemic.talker.pretrained.hub import load_encoder
from visemic.talker.pretrained.predictor import CAUSAL, HEADS

SHARES = {  # of the causal network's scenes, and of the heads' tracked and general scenes
    "open": (0.1, 0.55, 0.15),
    "grid": (0.03, 0.15, 0),
    "facegood": (0, 0.3, 0),
    "librispeech": (0.42, 0, 0.38),
    "speechocean": (0.22, 0, 0.16),
    "piper": (0.06, 0, 0.05),
    "flite": (0.02, 0, 0.02),
    "espeak": (0.03, 0, 0.04),
    "vowels": (0.03, 0, 0.08),
    "nobody": (0.09, 0, 0.12),
}
PACES = {"speechocean": 1.25, "librispeech": 1.1}
"""People read more slowly than they talk."""
FACEGOOD_TAKES = "2_01 2_02 2_03 3_15 3_16".split()
CAUSAL_STEPS = 4400


def folder(text: str) -> Any:
    return typer.Option(exists=True, file_okay=False, help=text)


@dataclass
class Training:
    """Train the built-in talker again."""

    work: Annotated[Path, typer.Argument(help="Keeps finished stages. Empty it to start again.")]
    grid: Annotated[Path, folder("GRID's speaker 1, as a corpus with lists/.")]
    voices: Annotated[Path, folder("A corpus of many people, with lists/open.txt.")]
    speechocean: Annotated[Path, folder("speechocean762, with WAVE/, train/ and test/.")]
    librispeech: Annotated[Path, folder("About an hour of LibriSpeech's FLAC files.")]
    facegood: Annotated[Path, folder("Audio2Face's code/train.")]
    piper: Annotated[Path, folder("The .onnx and .onnx.json files of Piper's voices.")]
    sound_font: Annotated[Path, typer.Option(exists=True, help="FluidR3_GM.sf2.")]

    def __post_init__(self) -> None:
        self.work.mkdir(parents=True, exist_ok=True)
        self.encoder = load_encoder(SILENT)
        if not self.encoder:
            raise typer.BadParameter("VISEMIC_ENCODER must not be none.")
        with one_blas_thread():
            self._train()

    def _train(self) -> None:
        found = {name: self._kept(name, make) for name, make in self._clip_makers().items()}
        self.music = found.pop("music")
        speakers = {name: by_speaker(own) for name, own in found.items()}
        teachers = self._kept("teachers", partial(self._teachers, speakers))
        for name in speakers.keys() - {"grid", "vowels"}:
            label = partial(map, partial(self._labelled, teachers), speakers[name])
            speakers[name] = self._kept(f"{name}-labelled", label)
        speakers["facegood"] = self._kept("facegood", partial(self._facegood, teachers))
        sources = {name: Source(own, PACES.get(name, 1)) for name, own in speakers.items()}
        (causal,) = self._kept("causal", partial(self._causal, sources))
        heads = self._kept("heads", partial(self._heads, sources, speakers["open"]))
        for name, network in zip([CAUSAL, *HEADS], [causal, *heads], strict=True):
            packaging.save_network(name, network)
        packaging.save_phone_networks(self.grid)
        packaging.save_face(self.grid, listed(self.grid, "train")[::6])

    def _kept(self, stage: str, make: Callable[[], Iterable[Any]]) -> list[Any]:
        path = self.work / f"{stage}.pickle"
        if not path.exists():
            print(f"Making {stage}", flush=True)
            path.write_bytes(pickle.dumps(list(make())))
        return pickle.loads(path.read_bytes())

    def _clip_makers(self) -> dict[str, Callable[[], Iterable[Clip]]]:
        random = partial(np.random.default_rng, 0)
        prompts = clips.speechocean_table(self.speechocean, "text").values()
        random().shuffle(texts := sorted({text for text in prompts if len(text) > 38}))
        voices = enumerate(sorted(self.piper.glob("*.onnx")))
        return {
            "open": lambda: clips.tracked(self.voices, listed(self.voices, "open")),
            "grid": lambda: clips.tracked(self.grid, listed(self.grid, "train")[::2], "grid"),
            "librispeech": lambda: clips.librispeech(self.librispeech),
            "speechocean": lambda: clips.speechocean(self.speechocean),
            "flite": lambda: synthesis.flite(texts[:200]),
            "espeak": lambda: synthesis.espeak(texts[200:300], random()),
            "piper": lambda: (
                clip for n, v in voices for clip in synthesis.piper(v, texts[300 + 120 * n :][:120])
            ),
            "vowels": lambda: map(synthesis.held_vowel, [random()] * 200),
            "music": lambda: synthesis.music(self.sound_font, 200, random()),
        }

    def _teachers(self, speakers: dict[str, list[Scene]]) -> list[Network]:
        sampler = Sampler({"open": Source(speakers["open"])}, {"open": 1}, self.music, 0, 0)
        kinds = [
            (speakers["open"], 3),
            ([sampler.scene(400) for _ in range(90)], 5),
            (speakers["grid"], 3),
            (speakers["speechocean"], 4),
            (speakers["piper"] + speakers["flite"], 2),
        ]
        encoded = [([distilling.encoded(self.encoder, s) for s in kind], n) for kind, n in kinds]
        return [distilling.teacher(encoded, number) for number in range(3)]

    def _labelled(self, teachers: list[Network], scene: Scene) -> Scene:
        return Scene(
            scene.powers, distilling.labelled(teachers, distilling.encoded(self.encoder, scene))
        )

    def _facegood(self, teachers: list[Network]) -> list[Scene]:
        clip, rig = clips.facegood(self.facegood, FACEGOOD_TAKES)
        powers, guessed = self._labelled(teachers, scene_of(clip, margin=len(rig)))
        return [Scene(powers, distilling.from_rig(guessed, rig))]

    def _sampler(self, sources: dict[str, Source], column: int, styled: float) -> Sampler:
        shares = {name: row[column] for name, row in SHARES.items()}
        return Sampler(sources, shares, self.music, styled, seed=column)

    def _causal(self, sources: dict[str, Source]) -> list[Network]:
        return [distilling.causal_network(self._sampler(sources, 0, 0.2), CAUSAL_STEPS)]

    def _heads(self, sources: dict[str, Source], plain: list[Scene]) -> list[Network]:
        def examples(sampler: Sampler, count: int, steps: int) -> list[Example]:
            return [distilling.for_heads(self.encoder, sampler.scene(steps)) for _ in range(count)]

        kinds = [
            (examples(self._sampler(sources, 2, 0.33), 760, 250), 8),
            (examples(self._sampler(sources, 1, 0.05), 300, 300), 6),
            ([distilling.for_heads(self.encoder, scene) for scene in plain], 2),
        ]
        return [distilling.head(kinds, number) for number in range(len(HEADS))]


def listed(corpus: Path, name: str) -> list[str]:
    return (corpus / "lists" / f"{name}.txt").read_text().split()


if __name__ == "__main__":
    typer.run(Training)
