"""Readers turn a file or another library's object into `Raw` pairs. They clean nothing."""
