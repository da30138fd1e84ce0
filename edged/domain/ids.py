"""Ids are random, so that boxes can make them without asking each other."""

import secrets


def new_id(prefix: str) -> str:
    return f"{prefix}{secrets.token_hex(8)}"
