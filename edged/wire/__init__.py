"""Message types and ZeroMQ sockets."""
