"""One person's speech, from NSD's probabilities to clean starts and ends."""

from dataclasses import dataclass

from robot_tt.clock import to_frames

_STARTS_ABOVE, ENDS_BELOW = 0.5, 0.35
END_FRAMES = 3
# Speech starts when the excess over `_STARTS_ABOVE` adds up to this: two sure frames, or more doubtful ones.
# It takes more while the robot might be heard, and more again while it surely is.
EVIDENCE, EVIDENCE_NEAR_ROBOT, EVIDENCE_IN_ECHO = 0.65, 0.95, 1.7
# NSD's own delay in hearing speech begin and end.
_ONSET_LAG_FRAMES, OFFSET_LAG_FRAMES = 1, 2
_GLITCH_FRAMES = to_frames(0.3)
NEVER_QUIET_FRAMES = to_frames(20)


@dataclass
class Talker:
    """`onset` and `offset` are frame counts, and belong to the latest stretch of speech."""

    name: str
    speaking: bool = False
    onset: int = 0
    offset: int = 0
    began_in_overlap: bool = False
    barged_in: bool = False
    _lost_frames: int = 0
    _muted: bool = False
    _contrary_frames: int = 0
    _evidence: float = 0.0

    @property
    def lost(self) -> bool:
        return self._lost_frames > 0

    @property
    def gone(self) -> bool:
        """Their audio was lost as they spoke, or for long enough to hide speech."""
        return self._lost_frames > _GLITCH_FRAMES

    def forget(self, now: int) -> None:
        vars(self).update(vars(Talker(self.name, onset=now, offset=now)))

    def never_quiet(self, now: int) -> bool:
        """Nobody talks this long without a breath: it is a radio or a crowd."""
        return self.speaking and now - self.onset > NEVER_QUIET_FRAMES

    def hear(self, now: int, speech: float, present: bool, cut_off: bool, needed: float) -> bool:
        """Take in the frame that ends at `now`. A start takes `needed` evidence. True at a start or end."""
        self._muted = cut_off and (self._muted or self.speaking)
        if self._muted or not present:
            self._lost_frames += 1 + _GLITCH_FRAMES * self.speaking
            was_speaking, self.speaking, self._contrary_frames = self.speaking, False, 0
            self.offset = now - 1 if was_speaking else self.offset
            return was_speaking

        self._lost_frames = 0
        contrary = speech < ENDS_BELOW if self.speaking else speech > _STARTS_ABOVE
        self._contrary_frames = self._contrary_frames + 1 if contrary else 0
        earlier = self._evidence if self._contrary_frames > 1 else 0
        self._evidence = earlier + speech - _STARTS_ABOVE
        if self._contrary_frames < END_FRAMES if self.speaking else self._evidence < needed:
            return False
        if self.speaking:
            self.offset = max(self.onset + 1, now - self._contrary_frames - OFFSET_LAG_FRAMES)
        else:
            self.onset = max(self.offset, now - self._contrary_frames - _ONSET_LAG_FRAMES)
        self.speaking, self._contrary_frames = not self.speaking, 0
        return True
