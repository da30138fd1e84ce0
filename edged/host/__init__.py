"""The box that edged runs on: systemd, the installer, the clock, files, models and the kernel cache."""
