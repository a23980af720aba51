from typing import Annotated, ClassVar

from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.tool import Tool
from visemic.formats.slf import write_network
from visemic.jobs.networks import parse_grammar


class HParse(Tool):
    """Turn a grammar into a word network.

    Example: HParse grammar words.net
    """

    error_base: ClassVar[int] = 3100
    refused: ClassVar[dict[str, str]] = {
        "-b": "binary networks",
        "-c": "the grammars of HTK 1",
        "-d": "the dictionary of an HTK 1 grammar",
    }

    grammar: Annotated[str, Argument(metavar="GRAMMAR")]
    output: Annotated[str, Argument(metavar="NETWORK")]
    scores: Annotated[bool, Option("-l", help="Make each word's followers equally likely.")] = False

    def run(self) -> None:
        self.config.refuse("V1COMPAT", self.refused["-c"])
        network = parse_grammar(self.grammar)
        write_network(self.output, network, self.scores)
        self.console.trace(f"{len(network.words)} nodes and {len(network.sources)} arcs")
