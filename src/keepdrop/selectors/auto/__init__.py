"""The selector that finds its own number of columns."""
