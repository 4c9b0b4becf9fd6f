"""Files made from a project, a module for each format."""
