"""What needs one article: each repair and each detector."""
