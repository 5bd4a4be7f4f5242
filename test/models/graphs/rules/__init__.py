"""The steps that a random graph is made of, for each format.

A rule takes a writer `d` to draw from and an operand `x`, and gives one result or several. It need
not check that its operand fits: a step that NumPy or the reference refuses is drawn again.
"""
