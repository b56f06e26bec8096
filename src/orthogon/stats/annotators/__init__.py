"""Arrays of several people's labels to their error rates."""
