"""From changed marks to stored results: what is left to track, and the loop that tracks it."""
