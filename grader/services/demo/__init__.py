"""A course of simulated students, made through the same services as a real one."""
