from typing import Annotated, ClassVar

from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.tool import Tool
from visemic.errors import HtkError
from visemic.formats.slf import write_network
from visemic.hmm.network import NULL_WORD
from visemic.jobs.networks import BuildSettings, ModelKind, build_network


class HBuild(Tool):
    """Make a word network: a loop over a word list, or from a language model.

    Example: HBuild -n bigram words.list words.net
    """

    error_base: ClassVar[int] = 3000
    refused: ClassVar[dict[str, str]] = {"-b": "binary networks"}

    word_list: Annotated[str, Argument(metavar="WORD_LIST")]
    output: Annotated[str, Argument(metavar="NETWORK")]
    matrix: Annotated[str | None, Option("-m", metavar="FILE", help="A matrix bigram.")] = None
    back_off: Annotated[str | None, Option("-n", metavar="FILE", help="An ARPA bigram.")] = None
    ends: Annotated[
        list[str] | None, Option("-s", metavar="START END", help="Its ends (!ENTER !EXIT).")
    ] = None
    outer: Annotated[
        list[str] | None, Option("-t", metavar="START END", help="Words around a loop or -w.")
    ] = None
    unknown: Annotated[
        str, Option("-u", metavar="WORD", help="The bigram's unknown word (!NULL).")
    ] = NULL_WORD
    pairs: Annotated[str | None, Option("-w", metavar="FILE", help="A word-pair grammar.")] = None
    nested: Annotated[
        str | None, Option("-x", metavar="FILE", help="A network with sub-networks.")
    ] = None
    drop_unknown: Annotated[bool, Option("-z", help="Leave the unknown word out.")] = False

    def run(self) -> None:
        offered: dict[ModelKind, str | None] = {
            "matrix": self.matrix,
            "back-off": self.back_off,
            "word-pair": self.pairs,
            "network": self.nested,
        }
        models = [(kind, path) for kind, path in offered.items() if path is not None]
        if len(models) > 1:
            raise HtkError(19, "there are several models", remedy="Give one of -m -n -w -x.")
        if self.matrix or self.back_off or self.nested:
            self.note_idle("with -m, -n or -x", {"-t": self.outer})
        if not (self.matrix or self.back_off):
            self.note_idle("without -m or -n", {"-s": self.ends, "-z": self.drop_unknown})
        ends = (self.ends[-2], self.ends[-1]) if self.ends else None
        outer = (self.outer[-2], self.outer[-1]) if self.outer else (None, None)
        model = models[0] if models else None
        settings = BuildSettings(model, ends, outer, self.unknown, self.drop_unknown)
        network = build_network(self.word_list, settings, self.console)
        write_network(self.output, network)
        self.console.trace(f"{len(network.words)} nodes and {len(network.sources)} arcs")
