"""Generated tables whose right columns are known."""
