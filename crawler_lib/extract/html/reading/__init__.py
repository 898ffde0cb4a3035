"""The first step of extraction: reads an HTML tree into typed blocks, as a browser would show it.

It knows markup, and does not judge what is main text. It visits each node once, at any depth, and never raises.
"""
