import math
import sys
from itertools import islice
from random import Random
from typing import Annotated, ClassVar

from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.tool import Tool
from visemic.formats.dictionary import read_dictionary
from visemic.formats.slf import read_network
from visemic.hmm.network import Network
from visemic.hmm.sampling import random_sentences


class HSGen(Tool):
    """Print random sentences from a word network.

    Example: HSGen -n 5 -s words.net dict
    """

    error_base: ClassVar[int] = 3400

    network: Annotated[str, Argument(metavar="NETWORK")]
    dictionary: Annotated[str, Argument(metavar="DICTIONARY")]
    numbered: Annotated[bool, Option("-l", help="Number the sentences.")] = False
    count: Annotated[int, Option("-n", metavar="N", help="How many sentences (100).")] = 100
    quiet: Annotated[bool, Option("-q", help="Do not print the sentences.")] = False
    statistics: Annotated[bool, Option("-s", help="Print their entropy and lengths.")] = False

    def run(self) -> None:
        count = self.within("-n", self.count, 1, 2**31 - 1)
        network, dictionary = read_network(self.network), read_dictionary(self.dictionary)
        dictionary.require(words := dict.fromkeys(filter(None, network.words)))
        outputs = {word: dictionary[word][0].output for word in words}
        texts = {w: f"{output or w} " * (output != "") for w, output in outputs.items()}
        self.console.trace(
            f"HSGen {count} sents from lattice {self.network}/dictionary {self.dictionary}"
        )
        lengths, total = [], 0.0
        for number, sentence in enumerate(islice(random_sentences(network, Random()), count), 1):
            if self.console.tracing:
                self.console.trace(f"Sentence {number}:")
            if not self.quiet:
                text = "".join(map(texts.__getitem__, sentence.words))
                sys.stdout.write(f"{number}. " * self.numbered + text + "\n")
            lengths.append(len(sentence.words))
            total += sentence.log_probability
        if self.statistics:
            _print_statistics(network, len(words), lengths, total)


def _print_statistics(network: Network, words: int, lengths: list[int], total: float) -> None:
    entropy = abs(total) / math.log(2) / max(sum(lengths), 1)
    print(
        f"Number of Nodes = {len(network.words)} [{network.words.count(None)} null], "
        f"Vocab Size = {words}\n"
        f"Entropy = {entropy:f},  Perplexity = {2**entropy if entropy < 1000 else math.inf:f}\n"
        f"{len(lengths)} Sentences: average len = {sum(lengths) / len(lengths):.1f}, "
        f"min={min(lengths)}, max={max(lengths)}"
    )
