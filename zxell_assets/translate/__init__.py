"""Growing a thin language by translation, after KletterMix (arXiv 2606.03773)."""
