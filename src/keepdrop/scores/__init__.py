"""One number per column: plain functions of a table and its target."""
