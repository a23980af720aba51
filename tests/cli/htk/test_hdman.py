import tracemalloc
from pathlib import Path

import pytest


@pytest.fixture
def merge(cli):
    def merge(sources, script, *options):
        names = [f"d{number}" for number in range(1, len(sources) + 1)]
        for name, text in [*zip(names, sources, strict=True), ("global.ded", script)]:
            Path(name).write_text(text.replace("|", "\n"))
        result = cli("HDMan", *options, "out", *names)
        if result.status:
            return result.err
        return "|".join(" ".join(line.split()) for line in Path("out").read_text().splitlines())

    return merge


@pytest.mark.parametrize(
    ("source", "script", "expected"),
    [
        ("b y|# note|a z|B x|a y", "", "B x|a z|a y|b y"),
        ("A a|A b", "AS x y", "A a x|A b x|A b y|A a y"),
        ("A a1 b|A a0 b", "RS cmu|UP|LW", "a A B"),
        ("A a b c|B a|C", "TC|AS sp", "A a+b a-b+c b-c sp|B a sp|C sp"),
        ("A a b|B a", "TC L R", "A L-a+b a-b+R|B L-a+R"),
        ("A a b", "LC", "A a a-b"),
        ("A a b", "RC R", "A a+b b+R"),
        ("A a b a c", "DC V c #|CR x * a V|CR y # a *", "A y b x c"),
        ("A a d|B a d e", "MP x a d #|SP x t #", "A t|B a d e"),
        ("A a|A b c|A b d|B a", "DD A b|DW B", "A a|A b d"),
        ("A a b|B a", "FW A|RP x a|DP A.b|RW C B", "A A.a|C x"),
        ("b x|é x|B y", "UW", "B y|B x|\\303\\251 x"),
        ("A a|A b|A a|B a", "", "A a|A b|B a"),
        ("sil sil", "AS sp|MP sil sil sp", "sil sil"),
        ("", "AS sp|TC|RS cmu|FW A|DS d1|UW", ""),
    ],
)
def test_commands(merge, source, script, expected):
    assert merge([source], script) == expected


def test_sources(merge):
    sources = ["A [x] 0.5 a|C c", "title|A a|A z|B b"]
    skip = "-h", 1, 2
    assert merge(sources, "", *skip) == "A a|B b|C c"
    assert merge(sources, "DS d1", "-m", *skip) == "A a|A z|B b|C c"
    Path("words").write_text("Q\nA\n")
    options = "-m -i -j -t -w words -l log -n phones".split()
    assert merge(sources, "", *options) == "A [x] 0.500000 a [d1]|A [x] 1.000000 z [d2]"
    assert Path("phones").read_text() == "a\nz\n"
    absent = "WARNING: no script file d1.ded\nWARNING: no script file d2.ded\n"
    assert Path("log").read_text().startswith(f"{absent}Missing Words\n-------------\nQ\n")


def test_a_renamed_word_takes_along_only_its_own_symbol(merge):
    assert merge(["A a|B [x] b|C [] c"], "RW D A B", "-i") == "D [D] a|D [x] b|C [] c"


def test_raw_sources(merge):
    assert "d1, line 2" in merge(["a b|'em m"], "")
    Path("d1.ded").write_text("IR\n")
    assert merge(["a b|'em m"], "") == "\\'em m|a b"


def test_many_sources_may_each_change_case(merge):
    for number in range(1, 19):
        Path(f"d{number}.ded").write_text("UW\n")
    sources = [f"w{number:02} [x] a" for number in range(18)]
    assert merge(sources[:2], "RW Z W00|LW") == "z a|w01 a"
    tracemalloc.start()
    merged = merge(sources, "")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert merged == "|".join(f"W{number:02} a" for number in range(18))
    assert peak < 4 << 20
