"""Models of random inputs: simulating them, summarizing their outputs, and finding which inputs matter."""
