"""Try models on sessions, and score them. Nothing here needs torch."""
