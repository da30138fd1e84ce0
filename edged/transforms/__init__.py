"""Contourlet and wavelet transforms: arrays in, arrays out."""
