"""The one judgement of the sensor, made before the belief: is it frozen, or unlike in training?"""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.parts import Source
from anticipation_ros.models.segmenter.projection import Projection

FROZEN_S = 3.0
LASTING_S = 6.0  # The time constant of what is judged over many frames.
_REMEMBERED = 16  # Frames. A stuck driver may go round a few buffers.
NUDGED = 2.0  # A view this far past its limit is only nudged, if its colours keep within theirs.
_GARBLED = 1.6  # A nudge adds no such share of edges.
_BETTER = 0.75  # A correction that leaves this share of the strangeness names the fault.
_EXPOSURE, _LAYOUT, _EDGES, COLOURS = range(4)  # The blocks of an image.
_OTHER_NETWORK = (
    "the features are unlike those in training: are they from another network, or scaled?"
)


class Usual(NamedTuple):
    """What held-out people's frames kept to, beside the projection's limits."""

    colour_limit: float = 0.0  # The strangeness of an image's colours.
    lasting_limit: float = np.inf  # The running mean of the share of features outside their axes.
    least_size: float = 0.0  # That of their root mean square, which lies between these two.
    most_size: float = np.inf
    frozen_s: float = FROZEN_S  # Features of a few values may repeat for long.


class Repeats:
    def __init__(self) -> None:
        self._digests: deque[int] = deque(maxlen=_REMEMBERED)
        self._new_s = 0.0

    def seconds(self, descriptor: Floats, now_s: float) -> float:
        """Return for how long every frame has been one that came before."""
        if (digest := hash(descriptor.tobytes())) not in self._digests:
            self._digests.append(digest)
            self._new_s = now_s
        return now_s - self._new_s


class Lasting:
    """Running means of two things about features. A small fault that lasts is no chance."""

    def __init__(self) -> None:
        self._means, self.seen_s = np.zeros(2), 0.0

    def step(self, vector: Floats, outside: float, elapsed_s: float) -> tuple[float, float]:
        """Return their size, and their share outside the training data's principal axes."""
        log_size = np.log(np.square(vector, dtype=float).mean() + 1e-24) / 2
        self.seen_s += elapsed_s
        rate = min(1.0, elapsed_s / min(self.seen_s, LASTING_S))
        self._means += rate * ((log_size, outside) - self._means)
        return float(np.exp(self._means[0])), float(self._means[1])


class Familiarity:
    """Says of each frame of one session why it is strange, or nothing."""

    def __init__(self, source: Source, projection: Projection, usual: Usual) -> None:
        self._source, self._projection, self._usual = source, projection, usual
        self._lasting = Lasting()
        self._unit_length = False
        self.nudged = False

    def fault(self, descriptor: Floats, strangeness: Floats, elapsed_s: float) -> str:
        past = float((strangeness / self._projection.limits).max())
        if self._source == "images":
            return self._of_image(descriptor, strangeness, past)
        if self._source == "features":
            return self._of_features(descriptor, past, elapsed_s)
        return "the pose is unlike those in training: is it another view?" if past > 1 else ""

    def _of_features(self, vector: Floats, past: float, elapsed_s: float) -> str:
        usual, wild = self._usual, past > 1
        if not vector.any() and usual.least_size:
            return "the features are all zero: has their network failed?"
        # The geometric mean of the two bounds is the usual size.
        length, usual_length = (
            np.square(vector, dtype=float).sum(),
            usual.least_size * usual.most_size * len(vector),
        )
        # One frame may have unit length by chance.
        before, self._unit_length = self._unit_length, bool(abs(length - 1) < 1e-3)
        if before and self._unit_length and usual.least_size and abs(usual_length - 1) > 0.05:
            return "the features have unit length, and had not in training: are they normalised?"
        if wild:  # It says so itself, and must not linger in the running means.
            return _OTHER_NETWORK
        (outside,) = self._projection.bases[0].outside(vector[None])
        size, lasting = self._lasting.step(vector, outside, elapsed_s)
        settled = self._lasting.seen_s >= LASTING_S
        if settled and not usual.least_size <= size <= usual.most_size:
            side = "smaller" if size < usual.least_size else "larger"
            return f"the features are far {side} than in training: are they scaled differently?"
        return _OTHER_NETWORK if settled and lasting > usual.lasting_limit else ""

    def _of_image(self, descriptor: Floats, strangeness: Floats, past: float) -> str:
        from anticipation_ros.models.segmenter import handcrafted as parts  # It imports OpenCV.

        bases, limits = self._projection.bases, self._projection.limits
        colours, layout = descriptor[parts.COLOURS], descriptor[parts.LAYOUT]
        brightness, contrast = descriptor[parts.EXPOSURE] - bases[_EXPOSURE].mean

        def helps(block: int, corrected: Floats) -> bool:
            return bool(bases[block].project(corrected[None])[1][0] < _BETTER * strangeness[block])

        if parts.white_share(colours) > parts.white_share(bases[COLOURS].mean) + 0.6:
            return "the picture is mostly white: is it overexposed?"
        if strangeness[_EXPOSURE] > limits[_EXPOSURE]:
            if brightness > 0 and contrast > -0.5:
                return "the picture is far brighter than in training: is it overexposed?"
            return "the picture is dark or blank: is the light off, or the lens covered?"
        if parts.vivid_share(colours) < 1e-4 < 0.02 < parts.vivid_share(bases[COLOURS].mean):
            return "the picture has no colour: is the camera in grey or infrared mode?"
        if helps(COLOURS, parts.red_for_blue(colours)):
            return "the colours are unlike those in training: are red and blue swapped?"
        if helps(_LAYOUT, parts.upside_down(layout)) and past > 0.6:
            return "the view is unlike that in training: is the camera upside down?"
        edges = (descriptor[parts.EDGES].mean() + 1e-6) / (bases[_EDGES].mean.mean() + 1e-6)
        if edges < 0.25:
            return "the picture is blurred: is the lens out of focus or steamed up?"
        same_colours = strangeness[COLOURS] <= self._usual.colour_limit
        self.nudged = 1 < past <= NUDGED and bool(same_colours and edges < _GARBLED)
        if past > 1 and not self.nudged:
            return "the view is unlike that in training: is it another room, covered or garbled?"
        return ""
