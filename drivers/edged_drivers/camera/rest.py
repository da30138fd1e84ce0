"""Decoding is most of what an idle camera costs, so a still scene is looked at less often."""

from edged_drivers.camera.glance import Glance
from edged_drivers.events import Frame

STILL_S = 5.0  # longer than anyone holds a hand up
PAUSE_S = 0.2
BURST = 2  # frames in a row, which still show the camera's rate and any blinking


class Rest:
    def __init__(self) -> None:
        self._scene: Glance | None = None
        self._changed_s, self._frames = 0.0, 0

    def pause_s(self, frame: Frame) -> float:
        """How long to wait after this frame before asking for another."""
        glance = Glance.of(frame.pixels)
        if self._scene is None or glance.changed(self._scene):
            self._scene, self._changed_s = glance, frame.taken_s
        self._frames += 1
        return PAUSE_S if frame.taken_s - self._changed_s >= STILL_S and self._frames % BURST == 0 else 0.0
