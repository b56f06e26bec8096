"""Each format that a table comes in, to a frame of cells and back."""
