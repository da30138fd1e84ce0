"""The U.are.U 4000, 4000B and 4500 and their Microsoft relatives, on pyusb."""
