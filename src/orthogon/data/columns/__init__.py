"""What the cells of a column mean: their type, and the part that the column plays."""
