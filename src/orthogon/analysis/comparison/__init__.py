"""Several models on the same rows: paired, ranked, and the win checked."""
