"""Seeded random graphs, with the results that LiteRT or ONNX Runtime gives for them."""
