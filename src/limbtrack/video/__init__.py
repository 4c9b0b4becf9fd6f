"""Reading and writing pictures and sound: the only PyAV code."""
