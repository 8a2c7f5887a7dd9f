"""The methods that the article and a user's study compare."""
