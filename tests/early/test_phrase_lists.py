from pathlib import Path

import pytest

from robot_tt.early import phrases, policy, simulation
from robot_tt.early.phrases import Phrase, PhraseList
from robot_tt.errors import InputError

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_fuller_form():
    text = (
        "[version 1]\n# a comment\n\n  Good morning!  \nWho are you? | I am Sota.\n"
        "Hi Sota | | high {S OW T AH}\n> #1 fan\n[Ignore]\nWho are they?\n[phrases]\nBye｜Bye, then.\n"
    )
    assert PhraseList(text, "en").phrases == [
        Phrase("Good morning!", None, 4),
        Phrase("Who are you?", "I am Sota.", 5),
        Phrase("Hi Sota", None, 6, "high {S OW T AH}"),
        Phrase("#1 fan", None, 7),
        Phrase("Who are they?", None, 9, ignored=True),
        Phrase("Bye", "Bye, then.", 11),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbfyes, please | Here, take it.\r\nno\r\n",
        b"yes, please|Here, take it.\rno",
        b'Phrase\tAnswer\tReading\r\n"yes, please"\t"Here, take it."\t\r\n\t\t\r\nno\t\t\r\n',
    ],
)
def test_files_as_editors_and_spreadsheets_save_them(tmp_path, saved):
    (tmp_path / "list.txt").write_bytes(saved)
    loaded = phrases.load(tmp_path / "list.txt", "en")
    assert [phrase[:2] for phrase in loaded] == [("yes, please", "Here, take it."), ("no", None)]
    assert PhraseList(loaded.text, "en").phrases == loaded.phrases


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("# only\n[ignore]\nhello", "it is empty"),
        ("yes\n\nhello 世界", "line 3: cannot read '世界'"),
        ("yes\n?!", "line 2: '\\?!' has no words"),
        ("yes | Good.\nYes! | Bad.", "line 2: 'Yes!' sounds the same as line 1, and has another answer"),
        ("night\n[ignore]\nknight", "line 3: 'knight' sounds the same as line 1"),
        ("[ignore]\nno | Why not?", "line 2: a phrase under \\[ignore\\] is never answered"),
        ("[version 2]\nyes", "line 1: this robot-tt reads \\[version 1\\]"),
        ("yes\n[lull]", "line 2: \\[lull\\] is not"),
        ("a | b | c | d", "line 1: it has more than three columns"),
        ("answer\tphrase\nHi.\thello", "line 1: a table starts with its header"),
        ("answer\treading\nHi.\thello", "line 1: a table starts with its header"),
        ("phrase\treading\nSota\tso ta", "line 1: a table starts with its header"),
        ("phrase;answer\nhello;Hi.", "line 1: a table starts with its header"),
        ("yes\tGood.\n\tBad.", "line 2: it has no phrase"),
        ('yes\t"Good,\nthanks."', "line 1: a quoted cell does not end"),
        ("| an answer", "line 1: it has no phrase"),
        ("yes\n" + "no " * 80, "line 2: the phrase has over 200 characters"),
        ("no " * 9_000, "line 1: it is 27,000 characters long"),
        ("yes\n" * 5_001, "line 5001: a list holds at most 5,000 phrases"),
        (("no " * 60 + "\n") * 900, "of 150,000 characters in all"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_bad_list_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        PhraseList(text, "en")


@pytest.mark.parametrize(
    ("name", "saved", "message"),
    [
        ("list.txt", "はい".encode("shift-jis"), "the phrase list is not UTF-8"),
        ("list.txt", b"yes\n" * 300_000, "at most 1,000,000 bytes"),
        ("list.csv", b"hello,Hi there\n", "save it as tab-delimited"),
        ("other.txt", None, "cannot open the phrase list"),
    ],
    ids=["shift-jis", "large", "csv", "absent"],
)
def test_a_bad_file_is_refused(tmp_path, name, saved, message):
    if saved:
        (tmp_path / name).write_bytes(saved)
    with pytest.raises(InputError, match=message):
        phrases.load(tmp_path / name, "en")


def test_duplicates_homophones_and_guessed_words_are_named():
    loaded = PhraseList("good night\nzorblax\ngood night\nGood knight\nblorzax | | blor zacks", "en", "a.txt")
    assert [phrase.text for phrase in loaded] == ["good night", "zorblax", "blorzax"]
    guessed, repeated, alike = loaded.warnings
    assert guessed.startswith("a.txt, line 2: 'zorblax' is in no dictionary, and is read as Z")
    assert repeated.startswith("a.txt, line 3: 'good night' repeats line 1")
    assert alike.startswith("a.txt, line 4: 'Good knight' sounds the same as line 1")


def test_the_shipped_lists():
    for language in "en", "ja":
        assert not phrases.load(EXAMPLES / f"phrases-{language}.txt", language).warnings
    guide = phrases.load(simulation.GUIDE, "ja")
    assert (len(guide), sum(map(len, guide.units))) == (50, 400)


def test_the_policy_is_cached_and_a_damaged_or_unwritable_cache_changes_nothing(policies, monkeypatch):
    def learnt():
        return PhraseList("good morning\ngood night\nthank you", "en").policy

    first = learnt()
    (file,) = policies.iterdir()
    with monkeypatch.context() as patch:
        patch.delattr(policy, "learn")
        assert learnt() == first
    for damage in b"", b"[0.9]", b"[0, 0, 0, 0, 0]", b"\xff":
        file.write_bytes(damage)
        assert learnt() == first
    file.unlink()
    policies.rmdir()
    policies.touch()
    assert learnt() == first


def test_a_name_that_begins_with_a_tilde_is_only_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~phrases.txt").write_text("good morning\ngood night\n")
    assert [phrase.text for phrase in phrases.load("~phrases.txt", "en")] == ["good morning", "good night"]
