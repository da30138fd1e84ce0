"""What runs on the door's side: the client and its outputs."""
