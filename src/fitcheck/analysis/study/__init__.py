"""What every command that fits shares: from a call and a table to one QR."""
