"""The index in SQL, which finds the documents that a new one is judged against."""
