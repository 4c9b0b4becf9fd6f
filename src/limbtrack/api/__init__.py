"""The public functions, a module for each job. Every command is a thin call of one."""
