"""The server, the client and the world that they show to the game."""
