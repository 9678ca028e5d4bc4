"""From sessions to a model file, by any of the methods."""

import hashlib
import io
import statistics
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from robot_tt.clock import FRAME_RATE
from robot_tt.errors import InputError
from robot_tt.evaluation.corpus import face_model, fingerprint, links
from robot_tt.evaluation.holdout import holdout, require_labels
from robot_tt.evaluation.material import Material
from robot_tt.evaluation.running import cores
from robot_tt.evaluation.saving import digest, save
from robot_tt.features.phones import shipped
from robot_tt.learning import descent, objectives, reticence
from robot_tt.learning.calibration import calibrate, unseen_shift
from robot_tt.learning.checkpoints import store
from robot_tt.learning.controller import Controller, Design
from robot_tt.learning.descent import Lessons
from robot_tt.learning.export import bundle
from robot_tt.learning.methods import METHODS, Method
from robot_tt.learning.windows import BEFORE, FRAMES, Windows, cut, joined
from robot_tt.sessions.format import CUES, JOURNAL
from robot_tt.timing import model
from robot_tt.timing.equations import alpha_for
from robot_tt.timing.model import FORMAT, MULTIMODAL_FORMAT, Settings

_SHORTEST_WAIT_S, _NEVER_S = 0.05, 10.0
_WINDOWS_VERSION = 3  # raise it when the same session should give other windows


class Trainer:
    """Works out the sessions' features once, and keeps them and its checkpoints in `work`, which is private.

    Every model hears through `start`. With `scratch`, it takes nothing else from it. Bottlenecks are learnt
    from only one face model: that of most of the sessions. With no `phones`, the recogniser is never run.
    """

    def __init__(
        self,
        materials: Sequence[Material],
        work: Path,
        *,
        seed: int = 0,
        start: str | Path = "default",
        scratch: bool = False,
        phones: bool = True,
    ) -> None:
        self._materials, self._work, self._seed, self._scratch = materials, work, seed, scratch
        self._start = model.load(start)
        if any(each.has_audio for each in materials) and "manner" not in self._start.hearing.outputs:
            raise InputError(
                f"{start}: it does not expose what it hears; run its recipe again, which re-exports it"
            )
        self._hearing = hashlib.sha256(self._start.hearing.data).hexdigest()
        self._recogniser, self._phones = None, ""
        if phones and any(each.has_audio for each in materials):
            # What `start` has learnt of phones holds only under its own recogniser.
            self._recogniser = (None if scratch else self._start.recogniser) or shipped()
            self._phones = hashlib.sha256(self._recogniser.data).hexdigest()
        self._face_model = face_model(materials)
        work.mkdir(0o700, parents=True, exist_ok=True)
        torch.set_flush_denormal(True)
        # The operations are small, and on a busy computer more threads would mostly wait for each other.
        torch.set_num_threads(1)

    def train(
        self, method: str, chosen: Sequence[Material], out: Path, *, without: Collection[str] = ()
    ) -> None:
        """`chosen` are among the materials, or parts of them. `without` names cues, or obligation."""
        key = digest(
            method,
            [_identity(each) for each in chosen],
            sorted(without),
            self._seed,
            self._scratch,
            self._start.identity,
            self._face_model,
            self._phones,
        )
        if not (done := self._work / f"{key}.tgn").exists():
            save(done, self._made(method, chosen, without, self._work / f"{key}.pt"))
        save(out, done.read_bytes())

    @cached_property
    def _everything(self) -> tuple[Windows, Tensor]:
        pool = ThreadPoolExecutor(min(4, cores()))
        try:
            parts = pool.map(self._cut, self._materials)
            return joined(
                list(tqdm(parts, "features", len(self._materials), leave=False, unit="take", disable=None))
            )
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _cut(self, material: Material) -> tuple[Windows, Tensor]:
        seen_by = self._face_model * (material.face_model == self._face_model)
        heard_by = (self._hearing + self._phones) * material.has_audio
        key = digest(_WINDOWS_VERSION, _identity(material), heard_by, seen_by)
        if not (path := self._work / f"{key}.windows").exists():
            windows, words = cut(material, self._start.hearing, seen_by, self._recogniser)
            store(path, [*windows, words])
        *parts, words = torch.load(path, weights_only=True, mmap=True)
        return Windows(*parts), words

    def _rows(self, chosen: Sequence[Material]) -> Tensor:
        everyone = ((each.path, pause.start) for each in self._materials for pause in each.pauses)
        wanted = {(each.path, pause.start) for each in chosen for pause in each.pauses}
        return torch.tensor([row for row, pause in enumerate(everyone) if pause in wanted], dtype=torch.int64)

    def _made(
        self, name: str, chosen: Sequence[Material], without: Collection[str], checkpoint: Path
    ) -> bytes:
        method = METHODS[name]
        require_labels(chosen, self._materials)
        kept, held, _ = holdout(chosen, self._seed)
        torch.manual_seed(self._seed)
        (windows, words), train = self._everything, self._rows(kept)
        lessons = Lessons(reticence.without_openings(windows, train), words, train, self._rows(held))
        if not (len(lessons.train) and len(lessons.dev)):
            raise InputError("too few of these takes have any speech to set some aside: check them in review")
        knows_obligation = bool(lessons.windows.owed[lessons.train].isfinite().any())
        method = method._replace(
            obligation=method.obligation and knows_obligation and "obligation" not in without
        )
        controller, outputs = None, torch.full((len(lessons.dev), FRAMES, 3), 0.5)
        if method.family != "timeout":
            controller = self._controller(method, lessons, without)
            descent.descend(controller, method, lessons, checkpoint, self._seed)
            outputs = descent.outputs(controller, lessons)

        earliest_s = (
            round(objectives.END_OF_UTTERANCE_S - 0.5 / FRAME_RATE, 3)
            if method.hard_vad
            else _SHORTEST_WAIT_S
        )
        inherited = frozenset() if self._scratch else self._start.settings.people
        sees = controller is not None and controller.design.bottlenecks
        recogniser = self._recogniser if controller and controller.design.phones else None
        settings = Settings(
            MULTIMODAL_FORMAT if sees or recogniser else FORMAT,
            0,
            earliest_s,
            earliest_s if method.family == "rtg" else _NEVER_S,
            self._start.settings.floor_threshold,
            method=name,
            ends="webrtcvad" if method.hard_vad else "nsd",
            horizon_s=(FRAMES - BEFORE) / FRAME_RATE,
            has_obligation=method.obligation,
            start_delay_s=round(statistics.median(each.delay_s for each in chosen), 3),
            people=inherited | {model.fingerprint(key) for each in chosen for key in links(each)},
            face_model=self._face_model * sees,
        )
        dev = objectives.pauses(lessons.windows.rows(lessons.dev), method)
        settings = calibrate(settings, method, outputs, dev)
        if controller and controller.design.gaze:
            unseen = descent.outputs(controller, lessons, camera=False)
            controller.unseen_shift = unseen_shift(settings, method, unseen, dev)
        # One that has learnt from sound is tied to the features that it learnt from.
        hears = controller is not None and controller.design.sound
        return bundle(
            controller,
            settings,
            self._start.hearing.data if hears else None,
            recogniser.data if recogniser else None,
        )

    def _controller(self, method: Method, lessons: Lessons, without: Collection[str]) -> Controller:
        windows, rows = lessons.windows, lessons.train
        sound = windows.has_audio and "sound" not in without
        words = bool(lessons.word_rows.any()) and "words" not in without
        faces = bool(windows.facing[rows].any())
        gaze = faces and "gaze" not in without
        prior = sound and not self._scratch and method.family == "best"
        sees = gaze and bool(windows.bottlenecks.flatten(1).any(1)[rows].any())
        phones = "phones" not in without and bool(windows.phones.flatten(1).any(1)[rows].any())
        opinion = not prior or gaze == faces  # or facing would come in by way of it
        controller = Controller(
            Design(method.recurrent, sound, prior, words, gaze, method.obligation, sees, phones, opinion)
        )

        # It begins at the corpus's own averages, so that a small corpus is not spent on finding them.
        waits = windows.reference[rows] - BEFORE
        silent_frames = torch.fmin(waits, windows.length[rows] - BEFORE).clamp(min=1).sum()
        shares = (
            alpha_for(max(2, float(waits.nanmedian().nan_to_num(FRAME_RATE)))),
            float(windows.owed[rows].nanmean().nan_to_num(0.5)),
            float(waits.isfinite().sum() / (silent_frames if method.family == "rtg" else len(rows))),
        )
        controller.heads.bias.data[: len(shares)] = torch.tensor(shares).logit(
            0.002 if method.family == "rtg" else 0.02
        )
        if (
            self._start.weights
            and not self._scratch
            and self._start.settings.method == "best" == method.family
        ):
            own = controller.state_dict()
            if self._start.settings.face_model != self._face_model:
                own = {name: weights for name, weights in own.items() if not name.startswith("looks.")}
            with np.load(io.BytesIO(self._start.weights), allow_pickle=False) as stored:
                same = {
                    name: torch.from_numpy(stored[name])
                    for name in stored
                    if name in own and stored[name].shape == own[name].shape
                }
            controller.load_state_dict(same, strict=False)
        return controller


def _identity(material: Material) -> object:
    sizes = sorted(
        path.stat().st_size
        for path in material.path.iterdir()
        if path.suffix == ".wav" or path.name in (CUES, JOURNAL)
    )
    found = material.found_faces and material.found_faces.name
    return fingerprint(material), sizes, material.pauses, material.face_model, found
