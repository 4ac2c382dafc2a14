"""Typed blocks, and running facts about them."""
