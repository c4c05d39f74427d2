"""The engine's parts, for a game with its own networking."""
