"""One description of each result, which every format renders."""
