"""The project folder: its store, and the loop that fills it."""
