"""Human level from annotations, and the floor that it gives the ladder."""
