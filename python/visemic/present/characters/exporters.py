"""Writing lines as the user's own character says them."""

from collections.abc import Iterable, Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from visemic.errors import StrPath, VisemicError, listing
from visemic.formats.files import Content, make_folder, read_bytes, refuse_overwriting
from visemic.formats.ownership import animation_outputs
from visemic.mouth.motion import Animation
from visemic.present.characters.drawings import Drawings, as_png
from visemic.present.characters.model import Keyframes, Model
from visemic.present.exporter import Exporter
from visemic.present.options import Options
from visemic.present.vrma import expression_clip
from visemic.report import Reporter


def _extensions(*formats: str) -> dict[str, str]:
    return {format: f".{format}" for format in formats}


class ModelExporter(Exporter):
    """Copies of a model, each with one line, or one copy with a clip for every line."""

    usable_options = ("mapping",)

    def open(self, sources: Iterable[StrPath | None]) -> None:
        path, reporter = Path(self._options.character or ""), self._options.reporter
        self._model = Model(path, self._options.mapping, expressions_only=self.format == "vrma")
        if self.format == "vrm" and not self._model.is_vrm:
            raise VisemicError("this is not a VRM model", file=path, remedy="Save it as glb.")
        super().open([*sources, *self._model.files])
        self._model.describe(reporter)
        if self.format == "vrm":
            reporter.notice("VRM players ignore an animation inside the model, and need a .vrma")
        self._clips: dict[str, Keyframes] = {}

    @property
    def extensions(self) -> dict[str, str]:
        own = Path(self._options.character or "").suffix.lower()[1:]
        formats = ("glb", "gltf", "vrm", "vrma")
        return _extensions(own if own in formats else "glb", *formats)

    @property
    def holds_many(self) -> bool:
        return self.format != "vrma"  # players read only its first animation

    def export(self, animation: Animation, reporter: Reporter) -> Keyframes:
        return self._model.clip(animation, self._options)

    def store(self, name: str, exported: Keyframes) -> None:
        if self.format == "vrma":
            expressions = [shape.name for shape in self._model.shapes]
            super().store(name, expression_clip(Path(name).name, expressions, *exported))
        elif self._is_folder:
            self._store_copy(name, {Path(name).name: exported})
        else:
            self._clips[name] = exported

    def close(self) -> None:
        if self._clips:
            self._store_copy("", self._clips)

    def _store_copy(self, name: str, clips: dict[str, Keyframes]) -> None:
        is_text = self.format == "gltf"
        folder = self.path_of(name).parent if is_text and isinstance(self._place, Path) else None
        copy = self._model.speaking(clips, folder, self._options.reporter)
        super().store(name, copy.as_text() if is_text else copy.as_binary())


class DrawingsExporter(Exporter):
    """A video, a page, or numbered pictures for each line."""

    usable_options = ("mapping", "hold", "body", "position")

    def open(self, sources: Iterable[StrPath | None]) -> None:
        options = self._options
        if self.format == "png" and not isinstance(self._place, Path):
            raise VisemicError("a PNG sequence is many files", remedy="Name a folder for them.")
        folder = Path(options.character or "")
        self._drawings = Drawings(folder, options.mapping, options.body, options.position)
        self._pngs = dict[str, bytes]()
        super().open([*sources, *self._drawings.files])
        self._drawings.describe(options.reporter)

    @property
    def extensions(self) -> dict[str, str]:
        return _extensions("mp4", "mov", "webm", "png", "html")

    def export(self, animation: Animation, reporter: Reporter) -> Any:
        if self.format == "png":
            return self._drawings.shown(animation, self._options)
        return super().export(animation, reporter)

    def content(self, animation: Animation, options: Options) -> Content | Iterable[Content]:
        if self.format == "html":
            return self._drawings.page(animation, options)
        return self._drawings.video(self.format, animation, options)

    def store(self, name: str, exported: Any) -> None:
        if self.format == "png":
            self._store_frames(self.path_of(name), exported)
        else:
            super().store(name, exported)

    def _store_frames(self, path: Path, shown: Sequence[str]) -> None:
        """Write NAME_0001.png and so on, given the shape on each frame."""
        paths = (path.with_stem(f"{path.stem}_{number:04d}") for number in count(1))
        frames = {frame: shape for shape, frame in zip(shown, paths, strict=False)}
        refuse_overwriting(self._drawings.files, frames)
        make_folder(path.parent)
        with animation_outputs(path.parent) as outputs:
            for frame, shape in frames.items():
                outputs.write(frame, self._png(shape))
        self._remove_old_frames(list(takewhile(Path.is_file, paths)))

    def _remove_old_frames(self, later: list[Path]) -> None:
        """Remove a longer take's frames, which would play after this one, if they are unchanged."""
        if not later:
            return
        own = set(map(self._png, self._drawings.shapes))
        if all(read_bytes(path) in own for path in later):
            refuse_overwriting(self._drawings.files, later)
            for path in later:
                path.unlink()
        else:
            names = listing([path.name for path in later], 3)
            self._options.reporter.notice(f"{names} are older, and would play after this line")

    def _png(self, shape: str) -> bytes:
        if shape not in self._pngs:
            self._pngs[shape] = as_png(self._drawings.picture(shape))
        return self._pngs[shape]
