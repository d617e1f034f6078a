"""Training in rounds: each machine trains by itself, and a coordinator adds up their deltas.

DiLoCo (arXiv 2311.08105), with Muon inside and quantised deltas as in MuLoCo (arXiv 2505.23725).
"""
