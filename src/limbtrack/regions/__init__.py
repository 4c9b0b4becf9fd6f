"""The thesis' segmentation stages, as functions of arrays."""
