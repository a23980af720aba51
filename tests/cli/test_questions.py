from pathlib import Path

import pytest

from context_models import triphones
from visemic.formats.edit_script import read_edit_script
from visemic.formats.questions import format_questions, read_classes
from visemic.hmm.questions import review, starter_questions
from visemic.hmm.trees import Question
from visemic.jobs.questions import questions_from_classes

FAULTY = """QS "L_a" {a-*}
QS "R_a" {*+a,*+aa}

QS "Never" {q-*}
QS "Always" {*}
QS "Again" {a-*}
QS "L_a" {b-*}
QS "Rest" {b-*,c-*}
QS "Alike" {a-x*}
QS "Merlin" {+b}
QS "R_b" {*+b}
CQS "count" {/A:(\\d+)+}
"""


def test_each_kind_of_finding(cli):
    Path("q.hed").write_text(FAULTY)
    Path("list").write_text("\n".join(triphones("abc", "x")))
    assert cli("questions", "q.hed", "--models", "list").out.splitlines() == [
        "q.hed:4: Never matches no model",
        "q.hed:5: Always matches every model",
        "q.hed:6: Again has the same patterns as L_a (line 1)",
        "q.hed:7: L_a is already defined on line 1 with other patterns, so HHEd will stop",
        "q.hed:8: Rest matches just the models left by L_a (line 1)",
        "q.hed:9: Alike matches just the same models as L_a (line 1)",
        "q.hed:10: Merlin matches no model: "
        "a pattern must match the whole name, so add * at its ends",
        "q.hed:12: HHEd refuses CQS, which is for neural networks (lines with it: 1)",
        "q.hed: patterns that match no model: *+aa (line 2)",
        "questions: 10, models: 9, findings: 9",
    ]


def test_phones_that_no_question_separates_in_full_contexts():
    names = [f"{p}^{p}-{q}+{p}=x@1_2/A:3-4+5" for p in "abc" for q in "ab"]
    questions = [Question("LL", ("a^*",)), Question("C", ("*-a+*",))]
    assert [finding.text for finding in review(questions, names)] == [
        "no question separates b, c two to the left",
        "no question asks about the phone on the left",
        "no question asks about the phone on the right",
    ]


def test_a_starter_set_has_no_findings_and_is_never_overwritten(cli):
    Path("classes").write_text("Lip p b\nSame b p\nb b\np p t\nOther s\n")
    Path("list").write_text("\n".join([*triphones("pbts", "pbts"), *"pbts"]))
    arguments = ("questions", "q.hed", "--classes", "classes", "--models", "list")
    assert cli(*arguments).out == "questions: 12, models: 68, findings: 0\n"
    assert 'QS "L_Is_p" {p-*}' in Path("q.hed").read_text()
    assert "the file exists" in cli(*arguments).err


def test_centre_questions_cover_names_without_contexts():
    question = starter_questions({"Lip": ["p"]}, centre=True)[-1]
    assert question == Question("C_Lip", ("*-p+*", "p+*", "*-p", "p"))


@pytest.mark.parametrize(
    "text",
    [
        "Lip p b\xa0a:",
        "# lips\r\n\r\nLip: p, b, a:\r\n",
        "Lip = p\tb a: | X // note",
        "Lip;p;b;;\nLip a:",
    ],
)
def test_class_files(tmp_path, text):
    (tmp_path / "classes").write_bytes(text.encode())
    assert read_classes(tmp_path / "classes") == {"Lip": ["p", "b", "a:"]}


def test_a_starter_set_keeps_its_letters_and_reads_back(tmp_path):
    questions = starter_questions({"Lèvre": ["é", "a.b", "'q", "r\\"]})
    (tmp_path / "q.hed").write_text(text := format_questions(questions), "utf-8")
    assert text.startswith('QS "L_Lèvre" {é-*,')
    edits = read_edit_script(tmp_path / "q.hed").edits
    assert [edit.arguments[0][:2] for edit in edits] == [question[:2] for question in questions]


def test_classes_of_phones_become_classes_of_visemes(tmp_path):
    (tmp_path / "classes").write_text("Lip p b f\n")
    (tmp_path / "visemes").write_text("D p b\nE f\nZ sil | D\n")
    questions = questions_from_classes(tmp_path / "classes", tmp_path / "visemes")
    assert [question.patterns for question in questions[:5]] == [
        ("D-*", "E-*"),
        ("D-*",),
        ("E-*",),
        ("Z-*", "D-*"),
        ("Z-*",),
    ]
