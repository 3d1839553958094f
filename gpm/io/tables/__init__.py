"""Tables: reading, generating, and turning their columns into numbers that compare exactly."""
