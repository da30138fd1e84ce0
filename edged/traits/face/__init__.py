"""Faces: found by YuNet, described by directional sub-bands, told apart by a site's own discriminant."""
