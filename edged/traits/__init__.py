"""Finger, palm and face: frame -> quality -> sample -> template -> scores."""
