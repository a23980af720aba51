import math

import pytest

from networks import sentences
from visemic.errors import VisemicError
from visemic.formats.slf import read_network, write_network
from visemic.hmm.network import word_loop


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "net").write_text(text)
        return read_network(tmp_path / "net")

    return read


def test_round_trip(tmp_path):
    network = word_loop(["'em", "a b", "é"], "<s>")
    write_network(tmp_path / "net", network)
    again = read_network(tmp_path / "net")
    assert sentences(again, 3) == pytest.approx(sentences(network, 3), abs=0.02)


def test_words_on_arcs_long_names_and_base(read):
    text = "# note\nbase=10\nNODES=2 LINKS=2\nJ=1 START=0 END=1 WORD=a language=-1\nJ=0 S=0 E=1 W=b"
    assert sentences(read(text)) == pytest.approx({"a": -math.log(10), "b": 0})


def test_sub_networks(read):
    part = "SUBLAT=p\nN=2 L=1\nI=0 W=a\nI=1 W=b\nJ=0 S=0 E=1 l=-1\n.\n"
    main = "N=3 L=2\nI=0 L=p\nI=1 W=x\nI=2 L=p\nJ=0 S=0 E=1\nJ=1 S=1 E=2\n"
    assert sentences(read(part + main), 5) == {"a b x a b": -2}


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("", 8250),
        ("N=99999999999 L=1", 8251),
        ("N=2 L=1\nJ=0 S=0 E=2\n", 8251),
        ("N=2 L=2\nJ=0 S=0 E=1\nJ=0 S=0 E=1\n", 8251),
        ("N=2 L=1\nJ=0 S=0 E=1 l=nan", 8251),
        ("N=2 L=2\nJ=0 S=0 E=1\n\n", 8250),
        ("N=3 L=1\nJ=0 S=0 E=1\n\n", 8252),
        ("N=1 L=0\nI=0 L=other", 8253),
    ],
)
def test_bad_networks(read, text, number):
    with pytest.raises(VisemicError) as caught:
        read(text)
    assert caught.value.number == number


@pytest.mark.parametrize("score", ["-4", "-4.0", "-40e-1", "-4.", "-0.4E1"])
@pytest.mark.parametrize("space", [" ", "\t"])
def test_arcs_as_scripts_write_them(read, score, space):
    text = f"N=2 L=1\nI=0 W=a\nI=1 W=b\nJ=0 S=0 E=1 l={score}\n".replace(" ", space)
    assert sentences(read(text)) == {"a b": -4}


@pytest.mark.parametrize(
    ("arcs", "number"),
    [
        ("J=0 S=0 E=1\nJ=1 S=1 E=3", 8251),
        ("J=0 S=0 E=1\nJ=1 S=-1 E=2", 8251),
        ("J=0 S=0 E=1.5\nJ=1 S=1 E=2", 8251),
        ("J=0 S=0 E=1\nJ=0 S=1 E=2", 8251),
        ("J=0 S=0 E=1 l=x\nJ=1 S=1 E=2", 8251),
        ("J=0 S=0 E=1", 8250),
        ("J=0 S=0 E=1\nJ=1 S=0 E=2", 8252),
    ],
)
def test_bad_arcs_in_the_usual_layout(read, arcs, number):
    with pytest.raises(VisemicError) as caught:
        read(f"VERSION=1.0\nN=3 L=2\nI=0 W=a\nI=1 W=!NULL\nI=2 W=c\n{arcs}\n")
    assert caught.value.number == number


def test_what_only_resembles_the_usual_layout(read):
    assert sentences(read("N=2 L=1\nI=1 W=a\nI=0 W=b\nJ=0 S=0 E=1\n")) == {"b a": 0}
    assert sentences(read("N=2 L=1\nI=0 W=a\nI=1 W=c\nJ=0 S=0 E=1 W=b\n")) == {"a b c": 0}
    scored = read("base=10\nN=2 L=1\nI=0 W=a\nI=1 W=b\nJ=0 S=0 E=1 l=-1\n")
    assert sentences(scored) == pytest.approx({"a b": -math.log(10)})
