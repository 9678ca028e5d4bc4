"""Put a person's words into their stretches of speech.

AMI's word times run on through pauses, so only the speech activity says when a word was over.
"""

from collections.abc import Sequence

from msgspec import Struct

from robot_tt.sessions.imports.nxt import Word
from robot_tt.sessions.imports.spans import begun_by
from robot_tt.sessions.timeline import Span

# The part of a word's times that is taken to be the word itself, and no pause after it.
_HEAD_S = 0.4


class Spurt(Struct):
    """`under` is a word whose times reach into it. It gives an act to a spurt with no `words` of its own."""

    start: float
    end: float
    words: list[Word]
    under: Word | None = None

    def said(self) -> list[tuple[float, str]]:
        """Each word, at the time when it had been said.

        The last is always at the spurt's end: its own end would tell whether the speaker soon goes on.
        """
        t, said = self.start, []
        for word in self.words:
            t = self.end if word is self.words[-1] else min(max(t, word.end), self.end)
            said.append((t, word.text))
        return said


def spurts(speech: Sequence[Span], words: Sequence[Word]) -> list[Spurt]:
    """A word that lies in no speech is left out."""
    found = [Spurt(span.start, span.end, []) for span in speech]
    for word in words:
        near = found[max(0, begun_by(word.start, speech) - 1) : begun_by(word.end, speech)]
        for spurt in near:
            if spurt.end > word.start:
                spurt.under = spurt.under or word
        for end in (min(word.end, word.start + _HEAD_S), word.end):
            shared = [min(end, spurt.end) - max(word.start, spurt.start) for spurt in near]
            if shared and max(shared) >= 0:
                near[shared.index(max(shared))].words.append(word)
                break
    return found
