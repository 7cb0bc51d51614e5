"""The picture pass, and encoding."""
