"""A penalised linear model that is cheap to refit as columns are dropped."""
