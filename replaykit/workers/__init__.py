"""Other processes and machines to do tasks on."""
