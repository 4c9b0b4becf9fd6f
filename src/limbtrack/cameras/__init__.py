"""Calibration and triangulation."""
