"""This machine's cameras."""

import errno
import fcntl
import os
import re
import struct
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import cv2

from edged_drivers.driver import DeviceFault

VIDIOC_REQBUFS = 0xC0145608
NO_BUFFERS = struct.pack("5I", 0, 1, 1, 0, 0)  # none, for video capture, memory-mapped

_INTERFACE = re.compile(r"(:\d+\.\d+)?-video-index0$")  # what follows the USB device in a by-path name

NOT_A_CAMERA = (
    "not_a_camera",
    "gives no video",
    "Use the name that `edged devices` shows; it ends in index0.",
)
MISSING = ("no_camera", "is not plugged in", "Plug it in, or take its name from `edged devices`.")
DENIED = (
    "no_permission",
    "cannot be opened: permission denied",
    "Install the udev rule with `edged service install`, then plug the camera in again.",
)
FAULTS: dict[int | None, tuple[str, str, str]] = {
    errno.ENOENT: MISSING,
    errno.ENODEV: MISSING,
    errno.ENXIO: MISSING,
    errno.EACCES: DENIED,
    errno.EPERM: DENIED,
    errno.EBUSY: ("busy", "is held by another program", "Stop it; `fuser` on that name shows which."),
}


class Capture(Protocol):
    """What the driver uses of `cv2.VideoCapture`."""

    def set(self, property: int, value: float, /) -> bool: ...

    def get(self, property: int, /) -> float: ...

    def grab(self) -> bool: ...

    def retrieve(self) -> tuple[bool, Any]: ...

    def release(self) -> None: ...


class Backend(Protocol):
    def open(self, device: str) -> Capture:
        """That camera and no other, or a `DeviceFault`."""


def camera_fault(device: str, code: str, what: str, remedy: str) -> DeviceFault:
    return DeviceFault(code, f"the camera {device} {what}", remedy)


def open_fault(device: str, number: int | None) -> DeviceFault:
    """What an errno from opening a camera means."""
    return camera_fault(device, *FAULTS.get(number, NOT_A_CAMERA))


class V4l2:
    def open(self, device: str) -> Capture:
        if re.fullmatch(r"(/dev/video)?\d+", device):
            raise camera_fault(
                device,
                "unstable_name",
                "is named by a number that may pass to another camera",
                "Use the name from `edged devices`.",
            )
        # OpenCV hides why it failed. Asking for no buffers changes nothing, and gets the kernel's reason.
        try:
            descriptor = os.open(device, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)
            try:
                fcntl.ioctl(descriptor, VIDIOC_REQBUFS, NO_BUFFERS)
            finally:
                os.close(descriptor)
        except OSError as error:
            raise open_fault(device, error.errno) from None
        capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
        if not capture.isOpened():
            raise camera_fault(device, *NOT_A_CAMERA)
        return capture


@dataclass(frozen=True)
class PluggedCamera:
    name: str
    node: str  # such as "/dev/video0", for now
    device: str  # the stable name

    @property
    def binding(self) -> str:
        """The line of a reader's configuration that binds it to this camera."""
        return f'camera = "{self.device}"'


def list_cameras(root: Path = Path("/")) -> list[PluggedCamera]:
    """Every USB camera, once. Needs no permission, and disturbs no device."""
    by_id, by_path = (
        {link.resolve(): link for link in sorted((root / "dev/v4l").glob(pattern), reverse=True)}
        for pattern in ("by-id/*-video-index0", "by-path/*usb*-video-index0")
    )
    names = {
        node: "".join(path.read_text(errors="replace").strip() for path in labels)
        for node in by_path
        for labels in [root.glob(f"sys/class/video4linux/{node.name}/name")]
    }
    # One by-id name goes to either of two cameras of a model, which often share a serial number, and to
    # either of the colour and the infrared camera in one USB device.
    sockets = {node: _INTERFACE.sub("", link.name) for node, link in by_path.items()}
    models, devices = Counter(names.values()), Counter(sockets.values())
    sole = {
        node: link
        for node, link in by_id.items()
        if node in names and models[names[node]] == devices[sockets[node]] == 1
    }
    return [
        PluggedCamera(name, str(node), str(sole.get(node, by_path[node])))
        for node, name in sorted(names.items())
    ]
