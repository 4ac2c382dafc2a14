"""The figures of models, and the frozen results that hold them."""
