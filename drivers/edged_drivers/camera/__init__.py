"""USB cameras, on the V4L2 capture of OpenCV."""
