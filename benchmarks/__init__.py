"""Measurements of speed, memory and selection quality. Run each with `python -m`."""
