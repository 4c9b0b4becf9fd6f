"""A built-in scene with exact truth."""
