"""Terms; from a table to a model frame; and from a frame and terms to a fit."""
