"""Terms, the streaming QR factor, and everything that is solved from it."""
