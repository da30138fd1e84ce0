"""The part of a pyusb backend that describes a U.are.U."""

from types import SimpleNamespace

import usb.backend

from edged_drivers.simulated.firmware import Unit
from edged_drivers.uru4000.host import PluggedScanner
from edged_drivers.uru4000.protocol import EVENT_ENDPOINT, FRAME_ENDPOINT

ENDPOINTS = ((EVENT_ENDPOINT, 3, 8), (FRAME_ENDPOINT, 2, 0))  # address, transfer type, interval


class Descriptors(usb.backend.IBackend):  # type: ignore[misc]
    def __init__(self, unit: Unit) -> None:
        self.unit = unit

    def get_device_descriptor(self, dev: PluggedScanner) -> SimpleNamespace:
        vendor, product = (int(part, 16) for part in dev.usb_id.split(":"))
        return SimpleNamespace(
            bLength=18,
            bDescriptorType=1,
            bcdUSB=0x0200,
            bDeviceClass=0,
            bDeviceSubClass=0,
            bDeviceProtocol=0,
            bMaxPacketSize0=64,
            idVendor=vendor,
            idProduct=product,
            bcdDevice=self.unit.release,
            iManufacturer=1,
            iProduct=2,
            iSerialNumber=3,
            bNumConfigurations=1,
            bus=dev.bus,
            address=dev.address,
            port_number=None,
            port_numbers=None,
            speed=2,
        )

    def get_configuration_descriptor(self, dev: PluggedScanner, config: int) -> SimpleNamespace:
        return SimpleNamespace(
            bLength=9,
            bDescriptorType=2,
            wTotalLength=32,
            bNumInterfaces=1,
            bConfigurationValue=1,
            iConfiguration=0,
            bmAttributes=0x80,
            bMaxPower=self.unit.current_ma // 2,
            extra_descriptors=[],
        )

    def get_interface_descriptor(
        self, dev: PluggedScanner, intf: int, alt: int, config: int
    ) -> SimpleNamespace:
        if intf or alt:
            raise IndexError("the scanner has one interface, with one setting")
        return SimpleNamespace(
            bLength=9,
            bDescriptorType=4,
            bInterfaceNumber=self.unit.interface,
            bAlternateSetting=0,
            bNumEndpoints=len(ENDPOINTS),
            bInterfaceClass=0xFF,
            bInterfaceSubClass=0xFF,
            bInterfaceProtocol=0xFF,
            iInterface=0,
            extra_descriptors=[],
        )

    def get_endpoint_descriptor(
        self, dev: PluggedScanner, ep: int, intf: int, alt: int, config: int
    ) -> SimpleNamespace:
        address, kind, interval = ENDPOINTS[ep]
        return SimpleNamespace(
            bLength=7,
            bDescriptorType=5,
            bEndpointAddress=address,
            bmAttributes=kind,
            wMaxPacketSize=64,
            bInterval=interval,
            bRefresh=0,
            bSynchAddress=0,
            extra_descriptors=[],
        )

    def get_configuration(self, handle: object) -> int:
        return 1
