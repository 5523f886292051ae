"""Finding the known messages in a text, despite typos, missing words and cut ends."""
