"""Make sessions of recordings and labels that came from elsewhere."""
