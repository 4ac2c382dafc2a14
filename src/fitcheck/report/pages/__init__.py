"""What each command's report says, whatever its format."""
