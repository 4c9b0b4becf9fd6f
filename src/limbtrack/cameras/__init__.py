"""Several cameras: calibration, triangulation and the skeleton."""
