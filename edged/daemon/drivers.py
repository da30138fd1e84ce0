"""From a reader's settings to its running driver."""

import threading
from collections.abc import Generator

from edged.config.box import ReaderConfig
from edged_drivers.camera.camera import Camera, CameraSettings
from edged_drivers.events import Frame, State, Touch
from edged_drivers.simulated.camera import SimulatedCamera
from edged_drivers.simulated.scanner import SimulatedScanner
from edged_drivers.uru4000.scanner import Scanner, ScannerSettings

Simulator = SimulatedScanner | SimulatedCamera


def simulator_for(reader: ReaderConfig) -> Simulator | None:
    if not reader.simulated:
        return None
    return SimulatedScanner(reader.frame_s) if reader.trait == "finger" else SimulatedCamera()


def events(
    name: str, reader: ReaderConfig, simulator: Simulator | None, stop: threading.Event
) -> Generator[State | Touch | Frame, None, None]:
    settings = reader.device_settings()
    if reader.trait == "finger":
        if "corners" in settings:
            settings["corners"] = tuple(map(tuple, settings["corners"]))
        scanner = simulator if isinstance(simulator, SimulatedScanner) else None
        yield from Scanner(ScannerSettings(**settings), scanner).events(stop)
    elif device := settings.pop("camera", "simulated" if simulator else None):
        camera = simulator if isinstance(simulator, SimulatedCamera) else None
        yield from Camera(CameraSettings(device, **settings), camera).events(stop)
    else:
        fix = f"Run `edged devices`, then `edged reader bind {name} --camera PATH`."
        yield State(False, "unbound", f"no camera is named. {fix}")
