import pytest

from visemic.errors import VisemicError
from visemic.formats.edit_script import GRAMMAR, read_edit_script
from visemic.hmm.editing.items import ItemSet


@pytest.fixture
def parse(tmp_path):
    def read(text):
        (tmp_path / "edit.hed").write_bytes(text.encode())
        return read_edit_script(tmp_path / "edit.hed")

    return read


def test_item_lists(parse):
    (edit,) = parse('TI "a b" { ("a.1", b* ) . state[2-4,6].stream[2].mix[1].cov }').edits
    items = ItemSet(("a.1", "b*"), "v", ((2, 4), (6, 6)), ((2, 2),), ((1, 1),))
    assert edit.arguments == ("a b", [items])


def test_scripts_as_people_write_them(parse):
    clean = "RO 0\nQS a {*/A:1.5_*,\\247-*}\nMU +2 {a.state[2].mix}\nTB 5 x {a.state[2]}\n"
    messy = (
        "\ufeffro 000 // no file\r\nQS 'a'{(\"*/A:1.5_*\" , \\247-* )} # note\r\n"
        "mu +2{a.STATE[2].Mix}\r\nTB\t5. x{a.state[2]}"
    )
    assert parse(messy).edits == parse(clean).edits
    assert parse(clean).edits[1].arguments[0].patterns == ("*/A:1.5_*", "\udca7-*")
    assert parse(" \n// nothing").edits == []


def test_hts_syntax_is_noticed(parse):
    assert parse("UT {a.state[2].stream[1]}").needs_hts
    assert not parse("MU 2 {a.state[2].stream[1].mix}").needs_hts


@pytest.mark.parametrize(
    ("text", "number", "message"),
    [
        ("XX 1", 2650, "at 'XX': this is not a command"),
        ("HK TIEDHS", 2640, r"HK \(tied-mixture and discrete storage\) is not supported"),
        ("MU two {a.state[2].mix}", 2650, "at 'two'"),
        ("MU 2.5 {a.state[2].mix}", 2650, "whole number"),
        ("MU 99999999 {a.state[2].mix}", 2651, "from 1 to 32767"),
        ("TB 1,5 x {a.state[2]}", 2650, "at '1,5'"),
        ("TB 1e999 x {a.state[2]}", 2651, "at '1e999'"),
        ("MU 2 {a.state[2]}", 7231, "expected mixtures .*, not states"),
        ("TI x {a,b.state[2]}", 7231, "parentheses"),
        ("TI x {a.state[2].dur}", 7230, "at 'dur}': expected weights or stream or mix"),
        ("TI x {a.state[2]", 7230, "before the end of the file"),
        ("QS q {a-* b-*}", 7230, "at 'a-\\*': expected a pattern followed by a comma"),
        ("QS q {a-*,}", 7230, "at '}'"),
        ("QS q {a-*\nQS r {b-*}", 7230, "at 'a-\\*'"),
        ('QS "q {a-*}', 5013, "never closed"),
        ("SU 2000000000 1", 2650, "expected a width"),
        ("SK MFC", 6370, "not a parameter kind"),
    ],
)
def test_mistakes_have_a_line_and_a_token(parse, text, number, message):
    with pytest.raises(VisemicError, match=f"edit.hed, line 3.*{message}") as raised:
        parse(f"TR 0\n\n{text}\n")
    assert raised.value.number == number


def test_every_command_can_run():
    from visemic.jobs.edit_models import _COMMANDS, _RUNS
    from visemic.jobs.editing import transform_commands

    assert set(GRAMMAR) == {*_COMMANDS, *_RUNS, *transform_commands.COMMANDS}


def test_users_files(shared):
    paths = [*(shared / "data/user-files").glob("[hq]*/*.hed")]
    assert len(paths) == 8
    for path in paths:
        lines = path.read_bytes().split(b"\n")
        edits = read_edit_script(path, skip_continuous=True).edits
        commands = [line.split()[0].decode() for line in lines if line.strip() and line[:1] != b"#"]
        assert [edit.command for edit in edits] == commands
        for question in (edit.arguments[0] for edit in edits if edit.command == "QS"):
            body = lines[question.line - 1].decode("latin-1").partition("{")[2].rpartition("}")[0]
            if "\\" not in body and body.isascii():
                assert question.patterns == tuple(word.strip(' \t"') for word in body.split(","))
