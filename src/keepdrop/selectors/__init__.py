"""scikit-learn estimators that keep or drop columns."""
