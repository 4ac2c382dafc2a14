"""From rows to the design matrix, and from that to one small QR factor."""
