"""Scanner and camera drivers, and the simulated devices that run below them."""
