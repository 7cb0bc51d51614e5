"""Other processes and machines to do tasks on, behind `concurrent.futures.Executor`."""
