"""A module for each command, of its name, whose `command` is a thin call of the API."""
