import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
import transformers
from voices import reader

from robot_tt.clock import FRAME_SAMPLES, SAMPLE_RATE
from robot_tt.early import spelling
from robot_tt.early.readings import PHONES, read
from robot_tt.early.units import likeliest_phones
from robot_tt.features.phones import Recogniser, language_bias
from robot_tt.learning.phones import (
    borrowing,
    clips,
    fit,
    hesitation,
    lessons,
    lexicon,
    network,
    recipe,
    synthesis,
)
from robot_tt.learning.phones.export import export

pyopenjtalk = pytest.importorskip("pyopenjtalk", reason="needs the ja extra")


def test_the_exported_graph_equals_the_network_as_it_is_trained(tmp_path):
    torch.manual_seed(0)
    trained = network.Network()
    for layer in trained.layers:
        torch.nn.init.normal_(layer.nearness, std=0.2)
    export(trained, tmp_path / "weights.onnx")
    audio = reader(0)[: 48 * FRAME_SAMPLES]
    recogniser = Recogniser(tmp_path / "weights.onnx")
    heard, _ = recogniser.run(audio[None], recogniser.fresh_state(1), "ja")

    history = clips.WINDOW + (network.HISTORY_HOPS - 1) * clips.HOP
    mel = clips.power(np.pad(audio, (history, 0))) @ network.mel_filters()
    with torch.no_grad():
        made = trained.train()(network.compress(mel[None]), trained.fresh(1))
    expected = (made.scores[0] + torch.from_numpy(language_bias("ja"))).log_softmax(1)
    # The file keeps eight bits of each weight.
    np.testing.assert_allclose(heard.log_probs[0], expected, atol=0.1)
    np.testing.assert_allclose(heard.hidden, made.hidden[:, 1::2], atol=0.1)
    np.testing.assert_allclose(heard.finished, made.finished[:, 1::2], atol=0.1)


def test_spurts_keep_a_recordings_sound_in_order():
    levels = clips.levels(np.concatenate([reader(0), reader(1)]))
    endings = set()
    for seed in range(40):
        spurts = hesitation.spurts(np.random.default_rng(seed), levels, 1)
        places = np.concatenate([each.places[: each.sounding] for each in spurts if each.ends != "filler"])
        assert np.all(np.diff(places) >= 0) and 0 <= places[0] < places[-1] < len(levels)
        assert [each.ends == "end" for each in spurts] == [False] * (len(spurts) - 1) + [True]
        endings |= {each.ends for each in spurts}
    assert endings == {"pause", "broken", "filler", "end"}


def test_each_language_borrows_from_the_other():
    borrowed = borrowing.as_japanese(likeliest_phones(read("nine large lemons", "en")))
    assert " ".join(PHONES[phone] for phone in borrowed) == "n a i nn r a j r e m a nn z"
    borrowed = borrowing.as_english(likeliest_phones(read("エートチョット", "ja")))
    assert " ".join(PHONES[phone] for phone in borrowed) == "EH T OW CH OW T OW"


def test_spelling_is_learnt_from_a_dictionary(tmp_path, monkeypatch):
    (tmp_path / "words.dict").write_text("ox AA K S\nox(2) AO K S\nshe SH IY\nx-ray EH K S R EY\n")
    words = lexicon.entries(tmp_path / "words.dict")
    assert words == {"ox": ["AA K S", "AO K S"], "she": ["SH IY"]}
    lexicon.learn_spelling(words, tmp_path / "spelling.npz", steps=40)
    monkeypatch.setattr(spelling, "FILE", tmp_path / "spelling.npz")
    monkeypatch.setattr(spelling, "_layers", spelling._layers.__wrapped__)
    assert [spelling.guesses(word)[0] for word in words] == ["AA K S", "SH IY"]


def lay_out(data):
    chapter, words, voice = (
        data / "librispeech/test-clean/61/1",
        data / "tofugu/lib/ogg",
        data / "hts-voices/mei",
    )
    for folder in (chapter, words, voice, data / "japanese-text"):
        folder.mkdir(parents=True)
    soundfile.write(chapter / "61-1-0.flac", reader(0), SAMPLE_RATE)
    (chapter / "61-1.trans.txt").write_text("61-1-0 HE WAS NOT AN ILL DISPOSED YOUNG MAN\n")
    samples, rate = pyopenjtalk.tts("思う")
    soundfile.write(words / "思う【おもう】.ogg", samples / 65_536, rate)
    shutil.copy(Path(pyopenjtalk.__file__).parent / "htsvoice/mei_normal.htsvoice", voice)
    (data / "japanese-text/text.txt").write_text("A_1:雨(あめ)です。,アメデス。\n", encoding="utf-8")


def test_the_recipe_runs_and_goes_on_from_its_checkpoint(tmp_path, monkeypatch):
    lay_out(tmp_path / "data")
    # Whisper's shapes with random weights, so that nothing is downloaded.
    shapes = transformers.WhisperConfig(decoder_layers=0, vocab_size=50_257)
    monkeypatch.setattr(
        transformers.WhisperModel,
        "from_pretrained",
        lambda _, **how: transformers.WhisperModel._from_config(shapes, **how),
    )
    monkeypatch.setattr(lessons, "_ROWS_S", (4,))
    monkeypatch.setattr(lessons, "_ROW_SHARES", (1,))
    monkeypatch.setattr(synthesis, "_FILLERS", ("",))
    monkeypatch.setattr(fit, "BATCH_S", 12)
    monkeypatch.setattr(lessons, "_VOICES", 4)
    folders = [str(tmp_path / name) for name in ("data", "work", "out")]
    arguments = [*folders, "--minutes", "1e-9", "--sentences", "2"]
    recipe.main(arguments)
    first = (tmp_path / "out/recogniser.onnx").read_bytes()
    examples, _ = lessons.load(tmp_path / "work/clips")
    assert {name: " ".join(PHONES[p] for p in found[0].phones[:5]) for name, found in examples.items()} == {
        "librispeech": "HH IY W AA Z",
        "tofugu": "o m o u",
        "hts": "a m e d e",
    }

    step, _, *states = torch.load(tmp_path / "work/checkpoint.pt")
    torch.save((step, 0.5, *states), tmp_path / "work/checkpoint.pt")
    shutil.rmtree(tmp_path / "data")
    recipe.main(arguments)
    assert torch.load(tmp_path / "work/checkpoint.pt")[0] == step + 1
    assert (tmp_path / "out/recogniser.onnx").read_bytes() != first
    recogniser = Recogniser(tmp_path / "out/recogniser.onnx")
    assert np.isfinite(
        recogniser.run(np.ones((1, FRAME_SAMPLES)), recogniser.fresh_state(1), "en")[0].log_probs
    ).all()


def test_a_folder_without_speech_is_named_and_leaves_nothing_to_trip_the_next_run(tmp_path, capsys):
    with pytest.raises(SystemExit):
        recipe.main([str(tmp_path / name) for name in ("data", "work", "out")])
    assert "no transcribed speech" in capsys.readouterr().err
    assert not (tmp_path / "work/clips/librispeech.json").exists()
