"""Drawing a QR code. It needs zxing-cpp and nothing else, so that a small process can afford it."""

MODULE_PX = 8


def drawn(text: str) -> memoryview:
    """Grey, [row, column]: black on white, with the margin that readers need. It may raise ImportError."""
    import zxingcpp

    code = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode)
    return memoryview(zxingcpp.write_barcode_to_image(code, scale=MODULE_PX))  # type: ignore[arg-type]
