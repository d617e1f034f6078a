"""Training a SentencePiece model, and encoding with it."""
