"""Japanese turns, hesitations and backchannels: `python benchmarks/japanese.py DATA --kokoro FOLDER`.

The 50 sentences are real. The rest needs `--kokoro`, and is in synthetic voices that training leaves out.
Nothing here is for tuning, so there is one split. It fails if a figure misses its bound.
"""

import sys
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import kokoro
import numpy as np
import recordings
from acoustics import RATE, Audio, levelled, scored_alone, times
from curves import CUT_INS, Scorer, ours
from figures import Figure, parser_for, report
from pausing import Turn, fluent, pause_lengths, retimed, speech_spans
from staging import Scene

from robot_tt.learning.scoring import loud_span

# Each is spoken whole, and pauses at its comma.
_SENTENCES = {
    "えーと": (
        *("えーと、駅はどこですか？", "えーと、切符をください。", "えーと、紅茶をください。"),
        *("名前はえーと、田中です。", "予約はえーと、六時です。", "出身はえーと、大阪です。"),
    ),
    "〜けど": (
        *("探したんですけど、ありません。", "行きたいけど、遠いですか？", "少し高いけど、買います。"),
        *("初めてなんですけど、いいですか？", "雨だけど、出かけます。", "聞いたけど、忘れました。"),
    ),
    "〜て": (
        *("朝早く起きて、走りました。", "道に迷って、遅れました。", "京都に行って、寺を見ました。"),
        *("財布をなくして、困っています。", "電車に乗って、帰ります。", "友達に会って、話しました。"),
    ),
}
# The other two run through a comma, which leaves its place unknown.
_PAUSING_VOICES = kokoro.JAPANESE_VOICES[2:]
_LENGTHS_EACH, _ROOMS_EACH = 5, 4


def real(data: Path, model: str, language: str) -> Iterator[Figure]:
    clips = recordings.japanese(data)
    score = scored_alone(clips, model=model, language=language)
    yield Figure(f"{len(clips)} real sentences: answered", score.answered, least=0.97)
    yield Figure(f"{len(clips)} real sentences: cut into", score.cut_into, most=0.05)
    yield Figure(f"{len(clips)} real sentences: median wait, s", score.median_wait_s, most=1.5)


def hesitant_turns(folder: Path) -> list[Turn]:
    """Each sentence in the first voice that pauses in it, if any does, with short and long pauses."""
    rng, voices, turns = np.random.default_rng(0), cycle(_PAUSING_VOICES), []
    for cue, sentences in _SENTENCES.items():
        said = []
        for text in sentences:
            ipa = kokoro.japanese_ipa(text)
            for voice in islice(voices, len(_PAUSING_VOICES)):
                if len(speech_spans(clip := kokoro.spoken(folder, voice, ipa))) > 1:
                    said.append((clip, _clauses(clip, ipa.index(",") / len(ipa)), voice, text))
                    break
        lengths = pause_lengths(len(said) * _LENGTHS_EACH)
        for number, (clip, spans, voice, text) in enumerate(said):
            for length in lengths[number :: len(said)]:
                turns.append(Turn(*retimed(clip, spans, [length], rng), ["made"], cue, voice, text))
    return turns


def _clauses(clip: Audio, share: float) -> list[tuple[float, float]]:
    """The speech on each side of a comma that comes after that `share` of the sentence's sounds."""
    spans = speech_spans(clip)
    start, end = spans[0][0], spans[-1][1]
    comma = start + share * (end - start)
    at = min(range(1, len(spans)), key=lambda each: abs((spans[each - 1][1] + spans[each][0]) / 2 - comma))
    return [(start, spans[at - 1][1]), (spans[at][0], end)]


def hesitations(folder: Path, model: str, language: str) -> Iterator[Figure]:
    turns = hesitant_turns(folder)
    scorer, (sweep, waits, intended) = Scorer(turns), ours(turns, model, language)
    for cue in _SENTENCES:
        (cut,), _ = scorer.curve(waits[None], scorer.sources == cue)
        count = sum(turn.source == cue for turn in turns)
        yield Figure(f"synthetic, {count} pauses after {cue}: cut-ins", cut, most=CUT_INS)
    yield Figure("synthetic sentences: mean wait, s", scorer.curve(waits[None])[1][0], most=1.0)
    yield Figure("synthetic sentences: wait at 10% cut-ins, s", scorer.allowed(sweep.waits).min())
    yield Figure("synthetic sentences: AUC of the wait, ends against pauses", scorer.auc(intended))


def replies(folder: Path, model: str, language: str) -> Iterator[Figure]:
    clips = [
        kokoro.spoken(folder, voice, kokoro.japanese_ipa(text))
        for text in ("はい。", "いいえ。", "そうです。", "ありがとう。", "こんにちは。")
        for voice in kokoro.JAPANESE_VOICES
    ]
    wait_s = scored_alone(clips, model=model, language=language).median_wait_s
    yield Figure(f"synthetic, {len(clips)} short replies: median wait, s", wait_s, most=2.0)


def backchannels(folder: Path, data: Path, model: str, language: str) -> Iterator[Figure]:
    """The robot's voice is the real sentences. A whole sentence over it shows that barge-in is on."""
    rng, lines = np.random.default_rng(0), [levelled(clip) for clip in recordings.japanese(data)]
    sentences = [text for each in _SENTENCES.values() for text in each]
    for name, texts, least, most in (
        ("うん", ["うん。"] * 5, -np.inf, 0.05),
        ("a sentence", sentences[:10], 0.9, np.inf),
    ):
        barged = []
        for text, voice in list(zip(texts, cycle(kokoro.JAPANESE_VOICES))) * _ROOMS_EACH:
            turn = fluent(kokoro.spoken(folder, voice, kokoro.japanese_ipa(text)), rng, voice, text)
            scene = Scene(1, rng)
            spoken = [lines[i] for i in rng.permutation(len(lines))[:5]]
            spoken = [line[slice(*(round(t * RATE) for t in loud_span(line, RATE)))] for line in spoken]
            scene.robot(np.concatenate(spoken)[: 6 * RATE], None)
            scene.say(0, turn, None, gap_s=rng.uniform(-4, -3))
            barged.append(bool(times(scene.play(model, 0.1, language), "barge_in")))
        yield Figure(f"synthetic, {name} over the robot: barge-in", np.mean(barged), least, most)


def main() -> int:
    parser = parser_for(__doc__, splits=False)
    parser.add_argument("--kokoro", type=Path, help="the folder that kokoro.py describes")
    parser.add_argument("--language", choices=["ja", "en"], default="ja", help="what the engine is told")
    args = parser.parse_args()
    engine = args.model, args.language
    groups = [real(args.data, *engine)]
    if args.kokoro:
        groups += hesitations(args.kokoro, *engine), replies(args.kokoro, *engine)
        groups.append(backchannels(args.kokoro, args.data, *engine))
    return report(figure for group in groups for figure in group)


if __name__ == "__main__":
    sys.exit(main())
